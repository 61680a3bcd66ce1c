#include "live/record_format.h"

#include <inttypes.h>
#include <limits.h>
#include <openssl/sha.h>
#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/json.h"
#include "base/json_writer.h"
#include "engine/engine.h"

#define RECORD_VERSION 1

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
    if (record->ended)
        json_write_bool(&json, "ended", true);
    json_close_object(&json);
}

static int read_time(const struct json *entry, const char *name, int64_t *time, struct error *err)
{
    const struct json *field = json_get(entry, name);

    *time = 0;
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

int record_parse(struct arena *arena, const char *text, const char **key,
                 struct gang_record *record, struct error *err)
{
    const struct json *entry = json_parse(arena, text, strlen(text), err);
    int64_t version = 0;

    if (!entry)
        return -1;
    if (!json_int(json_get(entry, "version"), &version) || version < 1)
        return error_set(err, "it has no version");
    if (version > RECORD_VERSION)
        return error_set(err, "it has version %" PRId64 ", from a newer Muster", version);
    *key = json_string(json_get(entry, "gang"));
    if (!*key)
        return error_set(err, "it names no gang");
    if (read_count(entry, "admitted", &record->admitted, err) < 0 ||
        read_count(entry, "succeeded", &record->succeeded, err) < 0 ||
        read_count(entry, "failures", &record->failures, err) < 0 ||
        read_time(entry, "queued", &record->queued, err) < 0 ||
        read_time(entry, "started", &record->started, err) < 0 ||
        read_time(entry, "retryAt", &record->retry_at, err) < 0 ||
        read_time(entry, "limit", &record->limit, err) < 0)
        return -1;
    record->ended = json_is_true(json_get(entry, "ended"));
    return 0;
}
