#include "live/stored/record_format.h"

#include <inttypes.h>
#include <limits.h>
#include <openssl/sha.h>
#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/json.h"
#include "base/json_writer.h"
#include "model/labels.h"

#define RECORD_VERSION 2

/* Of SHA-256: enough that no tenant can name a gang so as to share another's entry. */
#define NAME_BYTES 16

const char *record_entry_name(struct arena *arena, const char *key)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];
    struct buffer name = {0};

    SHA256((const unsigned char *)key, strlen(key), digest);
    for (size_t i = 0; i < NAME_BYTES; i++)
        buffer_printf(&name, "%02x", digest[i]);
    return buffer_finish(&name, arena);
}

/* No gang's key has a space. */
const char *figure_entry_name(struct arena *arena, const char *key)
{
    return record_entry_name(arena, arena_printf(arena, "figure %s", key));
}

size_t record_entry_shard(const char *name)
{
    return (size_t)(name[0] <= '9' ? name[0] - '0' : name[0] - 'a' + 10);
}

const char *record_shard_name(struct arena *arena, size_t shard)
{
    return arena_printf(arena, "muster-records-%zx", shard);
}

static void write_field(struct json_writer *json, const char *name, int64_t value)
{
    if (value)
        json_write_int(json, name, value);
}

static void write_flag(struct json_writer *json, const char *name, bool value)
{
    if (value)
        json_write_bool(json, name, true);
}

void record_write(struct buffer *out, const char *key, const struct gang_record *record)
{
    struct json_writer json = {.out = out};

    json_open_object(&json, NULL);
    json_write_int(&json, "version", RECORD_VERSION);
    json_write_string(&json, "gang", key);
    write_field(&json, "admitted", record->admitted);
    write_field(&json, "succeeded", record->succeeded);
    write_field(&json, "failures", record->failures);
    write_field(&json, "queued", record->queued);
    write_field(&json, "started", record->started);
    write_field(&json, "retryAt", record->retry_at);
    write_field(&json, "limit", record->limit);
    write_flag(&json, "ended", record->ended);
    write_field(&json, "granted", record->granted);
    write_field(&json, "claimed", record->claimed);
    write_field(&json, "asked", record->asked);
    write_field(&json, "evicted", record->evicted);
    if (record->stopping)
        json_write_string(&json, "stopping", cause_name(record->cause));
    write_flag(&json, "reclaimed", record->reclaimed);
    write_flag(&json, "ownsRoom", record->owns_room);
    write_flag(&json, "preemptible", record->preemptible);
    write_flag(&json, "movable", record->movable);
    if (record->queue)
        json_write_string(&json, "queue", record->queue);
    json_close_object(&json);
}

/* The value is text, since a JSON number keeps only 53 bits. */
void figure_write(struct buffer *out, const char *key, const struct figure *figure)
{
    struct json_writer json = {.out = out};
    struct buffer value = {0};

    buffer_printf(&value, "%" PRId64, figure->value);
    json_open_object(&json, NULL);
    json_write_int(&json, "version", RECORD_VERSION);
    json_write_string(&json, "figure", key);
    json_write_string(&json, "value", buffer_text(&value));
    write_field(&json, "time", figure->time);
    json_close_object(&json);
    buffer_free(&value);
}

static int read_time(const struct json *entry, const char *name, int64_t *time, struct error *err)
{
    const struct json *field = json_get(entry, name);

    if (field && (!json_int(field, time) || *time < 0))
        return error_set(err, "%s is not a whole number of zero or more", name);
    return 0;
}

static int read_count(const struct json *entry, const char *name, int *count, struct error *err)
{
    int64_t value = 0;

    if (read_time(entry, name, &value, err) < 0)
        return -1;
    if (value > INT_MAX / 2)
        return error_set(err, "%s is too large", name);
    *count = (int)value;
    return 0;
}

/* A cause that a later Muster adds is taken for a rollback: the pods go all the same. */
static enum cause cause_named(const char *name)
{
    for (enum cause cause = 0; name && cause <= CAUSE_DRAIN; cause++) {
        if (strcmp(name, cause_name(cause)) == 0)
            return cause;
    }
    return CAUSE_ROLLBACK;
}

static int read_record(const struct json *entry, struct gang_record *record, struct error *err)
{
    if (read_count(entry, "admitted", &record->admitted, err) < 0 ||
        read_count(entry, "succeeded", &record->succeeded, err) < 0 ||
        read_count(entry, "failures", &record->failures, err) < 0 ||
        read_time(entry, "queued", &record->queued, err) < 0 ||
        read_time(entry, "started", &record->started, err) < 0 ||
        read_time(entry, "retryAt", &record->retry_at, err) < 0 ||
        read_time(entry, "limit", &record->limit, err) < 0 ||
        read_time(entry, "granted", &record->granted, err) < 0 ||
        read_time(entry, "claimed", &record->claimed, err) < 0 ||
        read_time(entry, "asked", &record->asked, err) < 0 ||
        read_time(entry, "evicted", &record->evicted, err) < 0)
        return -1;
    record->ended = json_is_true(json_get(entry, "ended"));
    record->stopping = json_get(entry, "stopping");
    record->cause = cause_named(json_string(json_get(entry, "stopping")));
    record->reclaimed = json_is_true(json_get(entry, "reclaimed"));
    record->owns_room = json_is_true(json_get(entry, "ownsRoom"));
    record->preemptible = json_is_true(json_get(entry, "preemptible"));
    record->movable = json_is_true(json_get(entry, "movable"));
    record->queue = json_string(json_get(entry, "queue"));
    return 0;
}

static int read_figure(const struct json *entry, struct figure *figure, struct error *err)
{
    if (!label_number(json_string(json_get(entry, "value")), &figure->value))
        return error_set(err, "value is not a whole number in quotes");
    return read_time(entry, "time", &figure->time, err);
}

int record_parse(struct arena *arena, const char *text, struct record_entry *parsed,
                 struct error *err)
{
    const struct json *entry = json_parse(arena, text, strlen(text), err);
    const char *figure = json_string(json_get(entry, "figure"));
    int64_t version = 0;

    if (!entry)
        return -1;
    if (!json_int(json_get(entry, "version"), &version) || version < 1)
        return error_set(err, "it has no version");
    if (version > RECORD_VERSION)
        return error_set(err, "it has version %" PRId64 ", from a newer Muster", version);
    *parsed = (struct record_entry){
        .key = figure ? figure : json_string(json_get(entry, "gang")),
        .is_figure = figure,
    };
    if (!parsed->key)
        return error_set(err, "it names no gang");
    return figure ? read_figure(entry, &parsed->figure, err)
                  : read_record(entry, &parsed->record, err);
}

void record_restore(struct engine *engine, const struct record_entry *entry)
{
    if (entry->is_figure)
        engine_restore_figure(engine, entry->key, entry->figure);
    else
        engine_restore(engine, entry->key, &entry->record);
}
