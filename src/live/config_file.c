#include "live/config_file.h"

#include <stdlib.h>
#include <string.h>

#include "api/config.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/log.h"
#include "base/timestamp.h"
#include "kube/alarm.h"
#include "live/live.h"
#include "report/metrics.h"

#define READ_INTERVAL (2 * SECOND)

/* A change counts once it has stood for this long. An editor first empties the file, and an empty
 * config is a good one that is not paused. */
#define SETTLE_TIME 250

struct config_file {
    struct io *io;
    const char *path;
    struct arena *arena; /* Of `config`. */
    struct config config;
    struct buffer text; /* What the last read gave: the content, or the error. */
    bool unreadable;
    bool changed; /* It has not been acted on. */
    struct alarm alarm;
    struct live *live;
    const struct log *log;
};

/* Returns whether the file differs from the last read. */
static bool read_again(struct config_file *file)
{
    struct buffer text = {0};
    struct error err;

    file->unreadable = file->io->read_file(file->io, file->path, &text, &err) < 0;
    if (file->unreadable) {
        buffer_clear(&text);
        buffer_add(&text, err.message);
    }

    bool differs = text.length != file->text.length ||
                   memcmp(buffer_text(&text), buffer_text(&file->text), text.length) != 0;

    buffer_free(&file->text);
    file->text = text;
    return differs;
}

static int parse(struct config_file *file, struct error *err)
{
    const char *text = buffer_text(&file->text);

    if (file->unreadable)
        return error_set(err, "%s", text);

    struct arena *arena = arena_create();
    struct config config = config_default();

    if (config_parse(arena, file->path, text, file->text.length, &config, err) < 0) {
        arena_destroy(arena);
        return -1;
    }
    arena_destroy(file->arena);
    file->arena = arena;
    file->config = config;
    return 0;
}

static void apply(struct config_file *file)
{
    uint64_t *counters = live_metrics(file->live)->counters;
    struct error err;

    if (parse(file, &err) < 0) {
        log_write(file->log, LOG_ERROR, "keeping the old config", "error", err.message, NULL);
        counters[COUNT_CONFIGS_REFUSED]++;
        return;
    }
    log_write(file->log, LOG_INFO, "reloaded the config", "file", file->path, NULL);
    counters[COUNT_CONFIGS_LOADED]++;
    live_configure(file->live, &file->config);
}

static void on_alarm(void *context)
{
    struct config_file *file = context;
    bool differs = read_again(file);

    if (file->changed && !differs)
        apply(file);
    file->changed = differs;
    alarm_set(&file->alarm, differs ? SETTLE_TIME : READ_INTERVAL);
}

struct config_file *config_file_open(struct io *io, const char *path, struct error *err)
{
    struct config_file *file = xcalloc(1, sizeof(*file));

    file->io = io;
    file->path = path;
    file->config = config_default();
    file->alarm = (struct alarm){.io = io, .ring = on_alarm, .context = file};
    if (!path)
        return file;
    read_again(file);
    if (parse(file, err) < 0) {
        config_file_close(file);
        return NULL;
    }
    return file;
}

void config_file_close(struct config_file *file)
{
    if (!file)
        return;
    alarm_stop(&file->alarm);
    buffer_free(&file->text);
    arena_destroy(file->arena);
    free(file);
}

const struct config *config_file_config(const struct config_file *file)
{
    return &file->config;
}

void config_file_follow(struct config_file *file, struct live *live, const struct log *log)
{
    file->live = live;
    file->log = log;
    if (file->path)
        alarm_set(&file->alarm, READ_INTERVAL);
}
