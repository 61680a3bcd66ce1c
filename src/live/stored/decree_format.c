#include "live/stored/decree_format.h"

#include <inttypes.h>
#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/fields.h"
#include "base/json.h"
#include "base/json_writer.h"
#include "live/stored/record_format.h"

#define DECREE_VERSION 1

static const char *const kind_names[DECREE_KIND_COUNT + 1] = {
    [DECREE_HOLD] = "hold",
    [DECREE_REQUEUE] = "requeue",
    [DECREE_EXTEND] = "extend",
};

const char *decree_entry_name(struct arena *arena, const struct decree *decree)
{
    return arena_printf(arena, "%s.%s", kind_names[decree->kind],
                        record_entry_name(arena, decree->gang));
}

const char *decree_entry_text(struct arena *arena, const struct decree *decree)
{
    struct buffer text = {0};
    struct json_writer json = {.out = &text};

    json_open_object(&json, NULL);
    json_write_int(&json, "version", DECREE_VERSION);
    json_write_string(&json, "decree", kind_names[decree->kind]);
    json_write_string(&json, "gang", decree->gang);
    json_write_string(&json, "note", decree->note);
    if (decree->limit)
        json_write_int(&json, "limit", decree->limit);
    json_open_array(&json, "pods");
    for (size_t i = 0; i < decree->pod_count; i++)
        json_write_string(&json, NULL, decree->pods[i]);
    json_close_array(&json);
    json_close_object(&json);
    return buffer_finish(&text, arena);
}

static int read_pods(struct arena *arena, const struct json *pods, struct decree *decree,
                     struct error *err)
{
    const char **uids = arena_alloc(arena, json_count(pods), sizeof(*uids));

    decree->pods = uids;
    for (const struct json *pod = json_first(pods); pod; pod = json_next(pod)) {
        const char *uid = json_string(pod);

        if (!uid || !*uid)
            return error_set(err, "one of its pods is not a UID");
        uids[decree->pod_count++] = uid;
    }
    return 0;
}

static int read_entry(struct arena *arena, const char *text, struct decree *decree,
                      struct error *err)
{
    const struct json *entry = json_parse(arena, text, strlen(text), err);
    const char *kind = json_string(json_get(entry, "decree"));
    const char *note = json_string(json_get(entry, "note"));
    int index = kind ? word_index(kind, kind_names) : -1;
    int64_t version = 0;

    if (!entry)
        return -1;
    if (!json_int(json_get(entry, "version"), &version) || version < 1)
        return error_set(err, "it has no version");
    if (version > DECREE_VERSION)
        return error_set(err, "it has version %" PRId64 ", from a newer Muster", version);
    if (index < 0)
        return error_set(err, "its decree is not hold, requeue or extend");
    *decree = (struct decree){
        .kind = (enum decree_kind)index,
        .gang = json_string(json_get(entry, "gang")),
        .note = note ? note : "by an operator",
    };
    if (!decree->gang)
        return error_set(err, "it names no gang");
    if (decree->kind == DECREE_EXTEND &&
        (!json_int(json_get(entry, "limit"), &decree->limit) || decree->limit <= 0))
        return error_set(err, "its limit is not a whole number above zero");
    return read_pods(arena, json_get(entry, "pods"), decree, err);
}

struct decree_book decree_book_read(struct arena *arena, const struct json *data)
{
    size_t size = json_type(data) == JSON_OBJECT ? json_count(data) : 0;
    struct decree_book book = {
        .decrees = arena_alloc(arena, size, sizeof(*book.decrees)),
        .names = arena_alloc(arena, size, sizeof(*book.names)),
        .faults = arena_alloc(arena, size, sizeof(*book.faults)),
    };
    struct error err;

    for (const struct json *entry = json_first(data); size && entry; entry = json_next(entry)) {
        const char *text = json_string(entry);

        if (read_entry(arena, text ? text : "", &book.decrees[book.count], &err) == 0)
            book.names[book.count++] = arena_strdup(arena, json_key(entry));
        else
            book.faults[book.fault_count++] =
                arena_printf(arena, "the entry %s of the ConfigMap " DECREES_CONFIG_MAP ": %s",
                             json_key(entry), err.message);
    }
    return book;
}
