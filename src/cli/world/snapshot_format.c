#include "cli/world/snapshot_format.h"

#include <inttypes.h>
#include <string.h>

#include "api/kinds.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/documents.h"
#include "base/error.h"
#include "base/json.h"
#include "base/json_writer.h"
#include "base/list.h"
#include "base/map.h"
#include "base/timestamp.h"
#include "cli/version.h"
#include "cli/world/scrub.h"
#include "cli/world/survey.h"

#define SNAPSHOT_VERSION 1
#define HEADER_GROUP "muster.dev/"
#define HEADER_KIND "Snapshot"

/* A file is looked into only if so many of its first bytes hold the header's kind. */
enum {
    HEADER_REACH = 4096
};

void snapshot_begin(struct buffer *out, int64_t time)
{
    struct json_writer json = {.out = out};
    struct buffer text = {0};

    timestamp_write(&text, time);
    buffer_add(out, "{\"apiVersion\":\"v1\",\"kind\":\"List\",\"items\":[\n");
    json_open_object(&json, NULL);
    json_write_string(&json, "apiVersion", HEADER_GROUP "v1alpha1");
    json_write_string(&json, "kind", HEADER_KIND);
    json_write_int(&json, "version", SNAPSHOT_VERSION);
    json_write_string(&json, "time", buffer_text(&text));
    json_write_string(&json, "takenBy", "muster " MUSTER_VERSION);
    json_close_object(&json);
    buffer_free(&text);
}

void snapshot_add(struct buffer *out, const struct kind *kind, const char *version,
                  const struct json *object)
{
    struct json_writer json = {.out = out};
    struct buffer api_version = {0};

    buffer_printf(&api_version, "%s%s%s", kind->group, *kind->group ? "/" : "", version);
    buffer_add(out, ",\n");
    json_open_object(&json, NULL);
    json_write_string(&json, "apiVersion", buffer_text(&api_version));
    json_write_string(&json, "kind", kind->name);
    scrub_write_members(&json, object);
    json_close_object(&json);
    buffer_free(&api_version);
}

void snapshot_end(struct buffer *out)
{
    buffer_add(out, "\n]}\n");
}

static bool is_header(const struct document *document)
{
    return strcmp(document->kind, HEADER_KIND) == 0 &&
           strncmp(document->api_version, HEADER_GROUP, strlen(HEADER_GROUP)) == 0;
}

static int read_header(const struct json *header, int64_t *time, struct error *err)
{
    const char *text = json_string(json_get(header, "time"));
    int64_t version = 0;

    if (!json_int(json_get(header, "version"), &version) || version < 1)
        return error_set(err, "the snapshot has no version");
    if (version > SNAPSHOT_VERSION)
        return error_set(err,
                         "the snapshot has version %" PRId64
                         ", from a newer Muster; this one reads version %d",
                         version, SNAPSHOT_VERSION);
    if (timestamp_parse(text ? text : "", time, err) < 0)
        return error_wrap(err, "the snapshot's time");
    return 0;
}

struct recognition {
    int answer;
    int64_t time;
};

/* It always stops the reading, since only the first object counts. */
static int look_at_first(void *context, const struct document *document, struct error *err)
{
    struct recognition *recognition = context;

    if (is_header(document))
        recognition->answer = read_header(document->root, &recognition->time, err) < 0 ? -1 : 1;
    return -1;
}

/* Without its zeros, this holds of UTF-16 too, which is how PowerShell saves a program's output. */
static bool names_header(const char *text, size_t length)
{
    char start[HEADER_REACH + 1] = "";
    size_t count = 0;

    for (size_t i = 0; i < length && i < HEADER_REACH; i++) {
        if (text[i])
            start[count++] = text[i];
    }
    return strstr(start, HEADER_KIND) != NULL;
}

int snapshot_recognize(const char *text, size_t length, int64_t *time, struct error *err)
{
    struct recognition recognition = {0};

    if (names_header(text, length))
        (void)documents_read(text, length, look_at_first, &recognition, err);
    *time = recognition.time;
    return recognition.answer;
}

struct replay {
    const struct surveyor *surveyor;
    size_t count;
    struct map unknown; /* The warnings that were given. */
};

static void warn_of_kind(struct replay *replay, const struct document *document)
{
    struct buffer warning = {0};

    buffer_printf(&warning, "the snapshot holds a %s (%s), which this Muster does not read",
                  document->kind, document->api_version);
    if (!map_put(&replay->unknown, buffer_text(&warning), replay))
        list_add(replay->surveyor->warnings, buffer_finish(&warning, replay->surveyor->arena));
    buffer_free(&warning);
}

static int replay_object(void *context, const struct document *document, struct error *err)
{
    struct replay *replay = context;
    const struct kind *kind = kind_find(document->api_version, document->kind);
    const char *name = json_string(json_at(document->root, "metadata.name"));
    const char *slash = strchr(document->api_version, '/');

    if (replay->count++ == 0)
        return 0;
    if (is_header(document))
        return error_set(err, "line %d: a second snapshot begins here; give one at a time",
                         document_line(document, NULL));
    if (!name || !*name)
        return error_set(err, "line %d: this %s has no metadata.name",
                         document_line(document, NULL), document->kind);
    if (kind && kind_has_version(kind, document->api_version) &&
        (survey_lists(kind) || kind->id == KIND_CONFIG_MAP))
        replay->surveyor->take(replay->surveyor->context, kind,
                               slash ? slash + 1 : document->api_version, document->root);
    else
        warn_of_kind(replay, document);
    return 0;
}

int snapshot_replay(const char *text, size_t length, const struct surveyor *surveyor,
                    struct error *err)
{
    struct replay replay = {.surveyor = surveyor};
    int rc = documents_read(text, length, replay_object, &replay, err);

    map_clear(&replay.unknown, NULL);
    return rc;
}
