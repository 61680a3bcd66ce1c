#include "cli/world/inputs.h"

#include <errno.h>
#include <fts.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/config.h"
#include "api/store.h"
#include "base/alloc.h"
#include "base/error.h"
#include "base/list.h"

#define STANDARD_INPUT "standard input"

enum {
    FILE_MAX_MIB = 2000
};

const char *inputs_name(const char *path)
{
    return strcmp(path, "-") == 0 ? STANDARD_INPUT : path;
}

static int read_stream(FILE *stream, const char *name, int most_mib, struct buffer *text,
                       struct error *err)
{
    char piece[1 << 16];

    for (size_t length; (length = fread(piece, 1, sizeof(piece), stream)) > 0;) {
        if ((text->length + length) >> 20 >= (size_t)most_mib)
            return error_set(err, "%s: it is larger than %d MiB", name, most_mib);
        buffer_add_bytes(text, piece, length);
    }
    return ferror(stream) ? error_set(err, "%s: %s", name, strerror(errno)) : 0;
}

int inputs_read_file(const char *path, int most_mib, struct buffer *text, struct error *err)
{
    if (strcmp(path, "-") == 0)
        return read_stream(stdin, STANDARD_INPUT, most_mib, text, err);

    FILE *stream = fopen(path, "rb");

    if (!stream)
        return error_set(err, "%s: %s", path, strerror(errno));

    int rc = read_stream(stream, path, most_mib, text, err);

    (void)fclose(stream);
    return rc;
}

static int add_file(struct list *files, const char *path, struct error *err)
{
    struct input *file = xcalloc(1, sizeof(*file));

    file->name = xstrdup(inputs_name(path));
    list_add(files, file);
    return inputs_read_file(path, FILE_MAX_MIB, &file->text, err);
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

/* Returns how many files it added, or -1. What the user named is read whatever it is called. */
static int add_entry(struct list *files, FTS *walk, FTSENT *entry, struct error *err)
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
    return add_file(files, entry->fts_path, err) < 0 ? -1 : 1;
}

static int add_path(struct list *files, char *path, struct error *err)
{
    if (strcmp(path, "-") == 0)
        return add_file(files, path, err);

    FTS *walk = fts_open((char *[]){path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, compare_entries);
    int count = 0;
    int added = 0;

    if (!walk)
        return error_set(err, "\"%s\": %s", path, strerror(errno));
    for (FTSENT *entry; added >= 0 && (entry = fts_read(walk)); count += added)
        added = add_entry(files, walk, entry, err);
    (void)fts_close(walk);
    if (added < 0)
        return -1;
    return count ? 0 : error_set(err, "%s: the folder has no .yaml, .yml or .json file", path);
}

int inputs_read(struct list *files, const struct list *paths, struct error *err)
{
    for (size_t i = 0; i < paths->count; i++) {
        if (add_path(files, paths->items[i], err) < 0)
            return -1;
    }
    return 0;
}

void inputs_free(struct list *files)
{
    for (struct input *file = list_pop(files); file; file = list_pop(files)) {
        buffer_free(&file->text);
        free(file->name);
        free(file);
    }
    list_free(files);
}

int input_load(struct store *store, struct input *file, struct error *err)
{
    int rc = store_load(store, file->name, buffer_text(&file->text), file->text.length, err);

    buffer_free(&file->text);
    return rc;
}

int inputs_load(struct store *store, const struct list *paths, struct error *err)
{
    struct list files = {0};
    int rc = inputs_read(&files, paths, err);

    for (size_t i = 0; rc == 0 && i < files.count; i++)
        rc = input_load(store, files.items[i], err);
    inputs_free(&files);
    return rc;
}

int inputs_read_config(struct arena *arena, const char *path, struct config *config,
                       struct error *err)
{
    struct buffer text = {0};

    *config = config_default();
    if (!path)
        return 0;

    int rc = inputs_read_file(path, FILE_MAX_MIB, &text, err);

    if (rc == 0)
        rc = config_parse(arena, path, buffer_text(&text), text.length, config, err);
    buffer_free(&text);
    return rc;
}
