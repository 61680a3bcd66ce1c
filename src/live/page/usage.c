#include "live/page/usage.h"

#include <stdlib.h>
#include <string.h>

#include "api/pods/requests.h"
#include "base/alloc.h"
#include "base/json_writer.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "kube/alarm.h"
#include "live/live.h"
#include "live/term.h"
#include "model/cluster.h"
#include "model/ledger.h"
#include "report/phrases.h"

#define FIRST_INTERVAL (5 * SECOND)

enum {
    SAMPLES_MAX = 272
};

struct sample {
    int64_t time;
    int64_t used;
    int64_t total;
};

struct usage_log {
    const struct replica *replica;
    struct alarm alarm;
    int64_t interval;
    struct sample samples[SAMPLES_MAX];
    size_t count;
};

static void add_column(struct sample *sample, const struct cluster *cluster,
                       const struct column *column)
{
    for (size_t id = 0; id < cluster->nodes.count; id++) {
        const struct node *node = cluster->nodes.items[id];
        int64_t has =
            node && node->present ? amounts_get(&node->facts.allocatable, column->resource) : 0;

        if (has > 0) {
            sample->total = add_saturating(sample->total, has);
            sample->used = add_saturating(sample->used, has - max64(column->free[id], 0));
        }
    }
}

static struct sample measure(const struct replica *replica)
{
    const struct list *columns = &replica->cluster->ledger->columns;
    struct sample sample = {.time = replica->io->wall(replica->io)};

    for (size_t i = 0; i < columns->count; i++) {
        const struct column *column = columns->items[i];

        if (requests_accelerator(&(struct amounts){&(struct amount){column->resource, 1}, 1}))
            add_column(&sample, replica->cluster, column);
    }
    return sample;
}

static void make_room(struct usage_log *log)
{
    if (log->interval * SAMPLES_MAX >= DAY) {
        memmove(log->samples, log->samples + 1, --log->count * sizeof(*log->samples));
        return;
    }
    log->count /= 2;
    log->interval *= 2;
    for (size_t i = 0; i < log->count; i++)
        log->samples[i] = log->samples[2 * i + 1];
}

static void take_sample(void *context)
{
    struct usage_log *log = context;
    struct sample sample = measure(log->replica);

    if (log->count == SAMPLES_MAX)
        make_room(log);
    if (sample.total > 0)
        log->samples[log->count++] = sample;
    alarm_set(&log->alarm, log->interval);
}

struct usage_log *usage_log_create(struct live *live)
{
    struct usage_log *log = xcalloc(1, sizeof(*log));

    log->replica = live_replica(live);
    log->interval = FIRST_INTERVAL;
    log->alarm = (struct alarm){.io = log->replica->io, .ring = take_sample, .context = log};
    alarm_set(&log->alarm, log->interval);
    return log;
}

void usage_log_destroy(struct usage_log *log)
{
    alarm_stop(&log->alarm);
    free(log);
}

static void write_sample(struct json_writer *json, struct sample sample)
{
    json_open_object(json, NULL);
    phrase_write_time(json, "time", sample.time);
    json_write_int(json, "used", sample.used);
    json_write_int(json, "total", sample.total);
    json_close_object(json);
}

void usage_log_write(const struct usage_log *log, struct json_writer *json)
{
    json_open_array(json, "usage");
    for (size_t i = 0; i < log->count; i++)
        write_sample(json, log->samples[i]);
    write_sample(json, measure(log->replica));
    json_close_array(json);
}
