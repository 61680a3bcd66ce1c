#include "live/stored/profile.h"

#include <stdlib.h>
#include <string.h>

#include "api/take_over.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/error.h"
#include "base/json.h"
#include "base/log.h"
#include "live/objects.h"
#include "live/term.h"
#include "live/writer.h"

#define PROFILE_VERSION "1"

struct publisher {
    struct term *term;
    struct write write;
    char *body;   /* The whole ConfigMap, which serves as a merge patch too. */
    bool changed; /* Since it was last sent. */
    bool absent;
};

/* Returns the words of a text, which single spaces part. */
static const char **split(struct arena *arena, const char *text, size_t *count)
{
    char *rest = arena_strdup(arena, text ? text : "");
    const char **words = arena_alloc(arena, strlen(rest), sizeof(*words));

    *count = 0;
    while (rest && *rest)
        words[(*count)++] = strsep(&rest, " ");
    return words;
}

static int read_systems(struct arena *arena, const struct json *text, unsigned *set,
                        struct error *err)
{
    size_t count = 0;
    const char **names = split(arena, json_string(text), &count);

    for (size_t i = 0; i < count; i++) {
        if (take_over_parse(names[i], set, err) < 0)
            return -1;
    }
    return 0;
}

int profile_read(struct arena *arena, const struct json *data, struct profile *profile,
                 struct error *err)
{
    const char *version = json_string(json_get(data, "version"));
    struct profile read = {.config = json_string(json_get(data, "config.yaml"))};

    if (!version || strcmp(version, PROFILE_VERSION) != 0)
        return error_set(err, "its version is not " PROFILE_VERSION);
    read.scheduler_names =
        split(arena, json_string(json_get(data, "schedulerNames")), &read.scheduler_name_count);
    if (read_systems(arena, json_get(data, "takeOver"), &read.take_over, err) < 0 ||
        read_systems(arena, json_get(data, "takeOverInForce"), &read.in_force, err) < 0)
        return -1;
    *profile = read;
    return 0;
}

static void write_words(struct json_writer *json, const char *key, const char *const *words,
                        size_t count)
{
    struct buffer text = {0};

    for (size_t i = 0; i < count; i++)
        buffer_printf(&text, "%s%s", i ? " " : "", words[i]);
    json_write_string(json, key, buffer_text(&text));
    buffer_free(&text);
}

static void write_systems(struct json_writer *json, const char *key, unsigned set)
{
    const char *names[SYSTEM_COUNT] = {0};
    size_t count = 0;

    for (size_t i = 0; i < SYSTEM_COUNT; i++) {
        if (set & systems[i].bit)
            names[count++] = systems[i].name;
    }
    write_words(json, key, names, count);
}

static void write_config_map(struct buffer *out, const struct profile *profile)
{
    struct json_writer json = {.out = out};

    json_open_object(&json, NULL);
    json_write_string(&json, "apiVersion", "v1");
    json_write_string(&json, "kind", "ConfigMap");
    json_open_object(&json, "metadata");
    json_write_string(&json, "name", PROFILE_CONFIG_MAP);
    json_close_object(&json);
    json_open_object(&json, "data");
    json_write_string(&json, "version", PROFILE_VERSION);
    write_words(&json, "schedulerNames", profile->scheduler_names, profile->scheduler_name_count);
    write_systems(&json, "takeOver", profile->take_over);
    write_systems(&json, "takeOverInForce", profile->in_force);
    json_write_string(&json, "config.yaml", profile->config ? profile->config : "");
    json_close_object(&json);
    json_close_object(&json);
}

static bool compose(void *context, struct arena *arena, struct request *request)
{
    struct publisher *publisher = context;
    struct object_ref ref = {
        .kind = &kinds[KIND_CONFIG_MAP],
        .namespace = publisher->term->replica.namespace,
        .name = publisher->absent ? NULL : PROFILE_CONFIG_MAP,
    };

    publisher->changed = false;
    *request = ref_request(&ref, publisher->absent ? REQUEST_CREATE : REQUEST_MERGE_PATCH, NULL,
                           arena_strdup(arena, publisher->body));
    return true;
}

static void on_reply(void *context, const struct reply *reply)
{
    struct publisher *publisher = context;
    struct writer *writer = publisher->term->writer;
    bool is_to_be_made = !publisher->absent && reply->status == STATUS_NOT_FOUND;

    publisher->absent = is_to_be_made;
    if (reply->transient || reply->status == STATUS_CONFLICT)
        writer_retry(writer, &publisher->write, reply->retry_after);
    else if (is_to_be_made || publisher->changed)
        writer_add(writer, &publisher->write);
    else if (reply->outcome != REPLY_DONE)
        log_write(publisher->term->replica.log, LOG_WARNING, "cannot publish the leader's profile",
                  "error", reply->message, NULL);
}

struct publisher *publisher_create(struct term *term)
{
    struct publisher *publisher = xcalloc(1, sizeof(*publisher));

    publisher->term = term;
    publisher->write = (struct write){
        .lane = LANE_GANG, .compose = compose, .answered = on_reply, .context = publisher};
    return publisher;
}

void publisher_destroy(struct publisher *publisher)
{
    write_cancel(&publisher->write);
    free(publisher->body);
    free(publisher);
}

void publisher_post(struct publisher *publisher, const struct profile *profile)
{
    struct buffer body = {0};

    write_config_map(&body, profile);
    text_replace(&publisher->body, buffer_text(&body));
    buffer_free(&body);
    publisher->changed = true;
    if (!publisher->term->dry_run)
        writer_add(publisher->term->writer, &publisher->write);
}
