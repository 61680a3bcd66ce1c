#include "cli/inputs.h"

#include <errno.h>
#include <fts.h>
#include <stdio.h>
#include <string.h>

#include "api/config.h"
#include "api/store.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/list.h"

#define STANDARD_INPUT "standard input"

enum {
    FILE_MAX_MIB = 2000
};

static int read_stream(FILE *stream, const char *name, struct buffer *text, struct error *err)
{
    char piece[1 << 16];

    for (size_t length; (length = fread(piece, 1, sizeof(piece), stream)) > 0;) {
        if ((text->length + length) >> 20 >= FILE_MAX_MIB)
            return error_set(err, "%s: it is larger than %d MiB", name, FILE_MAX_MIB);
        buffer_add_bytes(text, piece, length);
    }
    return ferror(stream) ? error_set(err, "%s: %s", name, strerror(errno)) : 0;
}

static int read_path(const char *path, struct buffer *text, struct error *err)
{
    if (strcmp(path, "-") == 0)
        return read_stream(stdin, STANDARD_INPUT, text, err);

    FILE *stream = fopen(path, "rb");

    if (!stream)
        return error_set(err, "%s: %s", path, strerror(errno));

    int rc = read_stream(stream, path, text, err);

    (void)fclose(stream);
    return rc;
}

static int load_file(struct store *store, const char *path, struct error *err)
{
    struct buffer text = {0};
    int rc = read_path(path, &text, err);

    if (rc == 0) {
        rc = store_load(store, strcmp(path, "-") == 0 ? STANDARD_INPUT : path, buffer_text(&text),
                        text.length, err);
    }
    buffer_free(&text);
    return rc;
}

static bool is_manifest(const char *name)
{
    const char *ending = strrchr(name, '.');

    return ending && (strcasecmp(ending, ".yaml") == 0 || strcasecmp(ending, ".yml") == 0 ||
                      strcasecmp(ending, ".json") == 0);
}

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
    return strverscmp((*a)->fts_name, (*b)->fts_name);
}

/* Returns how many files it loaded, or -1. What the user named is read whatever it is called. */
static int load_entry(struct store *store, FTS *walk, FTSENT *entry, struct error *err)
{
    bool is_named = entry->fts_level == FTS_ROOTLEVEL;

    if (!is_named && entry->fts_name[0] == '.')
        return fts_set(walk, entry, FTS_SKIP);
    if (entry->fts_info == FTS_DNR)
        return error_set(err, "%s: %s", entry->fts_path, strerror(entry->fts_errno));
    if (entry->fts_info == FTS_D || entry->fts_info == FTS_DP || entry->fts_info == FTS_DC)
        return 0;
    if (!is_named && !is_manifest(entry->fts_name))
        return 0;
    return load_file(store, entry->fts_path, err) < 0 ? -1 : 1;
}

static int load_path(struct store *store, char *path, struct error *err)
{
    if (strcmp(path, "-") == 0)
        return load_file(store, path, err);

    FTS *walk = fts_open((char *[]){path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, compare_entries);
    int files = 0;
    int loaded = 0;

    if (!walk)
        return error_set(err, "\"%s\": %s", path, strerror(errno));
    for (FTSENT *entry; loaded >= 0 && (entry = fts_read(walk)); files += loaded)
        loaded = load_entry(store, walk, entry, err);
    (void)fts_close(walk);
    if (loaded < 0)
        return -1;
    return files ? 0 : error_set(err, "%s: the folder has no .yaml, .yml or .json file", path);
}

int inputs_load(struct store *store, const struct list *paths, struct error *err)
{
    for (size_t i = 0; i < paths->count; i++) {
        if (load_path(store, paths->items[i], err) < 0)
            return -1;
    }
    return 0;
}

int inputs_read_config(struct arena *arena, const char *path, struct config *config,
                       struct error *err)
{
    struct buffer text = {0};

    *config = config_default();
    if (!path)
        return 0;

    int rc = read_path(path, &text, err);

    if (rc == 0)
        rc = config_parse(arena, path, buffer_text(&text), text.length, config, err);
    buffer_free(&text);
    return rc;
}
