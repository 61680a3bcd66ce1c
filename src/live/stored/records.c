#include "live/stored/records.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/error.h"
#include "base/json.h"
#include "base/log.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "engine/engine.h"
#include "kube/alarm.h"
#include "live/objects.h"
#include "live/stored/record_format.h"
#include "live/term.h"
#include "live/writer.h"
#include "model/cluster.h"
#include "report/metrics.h"

#define GATHER_TIME SECOND
#define FLUSH_TIMEOUT (2 * SECOND)

struct change {
    uint64_t revision;
    char *text; /* NULL removes the entry. */
};

struct shard {
    struct records *records;
    struct write write;
    struct object_ref ref;
    bool loaded;
    char *version;      /* Empty if there is no such ConfigMap, and NULL if that is to be read. */
    struct map changes; /* By entry name, until they are saved. */
    uint64_t sent;      /* The request in flight holds every change up to this revision. */
    uint64_t awaited;   /* A flush waits for those up to this one; or 0. */
};

struct records {
    struct term *term;
    struct arena *arena;
    struct shard shards[RECORD_SHARDS];
    size_t loaded_count;
    struct map unreadable; /* A set of entry names. */
    char *problem;
    uint64_t revision;
    struct alarm gather;
    struct alarm flush;
    io_tick *flushed;
    void *flush_context;
};

static void free_change(void *value)
{
    struct change *change = value;

    if (change)
        free(change->text);
    free(change);
}

/* A gang whose record is lost may have started with a lower minimum, or had members that succeeded
 * and were deleted. It is taken to be whole as it stands, unless a pod that waits was there before
 * any had started, which shows that the gang never was. */
static void presume_whole(struct term *term, const struct gang *gang)
{
    struct gang_record record = {.started = TIME_NEVER};
    int64_t waiting_since = TIME_NEVER;

    for (size_t i = 0; i < gang->pods.count; i++) {
        const struct pod *pod = gang->pods.items[i];

        if (pod_is_unbound(pod)) {
            waiting_since = min64(waiting_since, pod->facts.created);
        } else if (pod_is_active(pod)) {
            record.started = min64(record.started, pod->facts.started);
            record.admitted++;
        }
    }
    if (waiting_since > record.started)
        engine_restore(term->engine, gang->facts.key, &record);
}

static void finish_loading(struct records *records)
{
    const struct list *gangs = &records->term->replica.cluster->gangs;
    struct arena *arena = arena_create();

    for (size_t i = 0; map_count(&records->unreadable) > 0 && i < gangs->count; i++) {
        const struct gang *gang = gangs->items[i];

        if (map_remove(&records->unreadable, record_entry_name(arena, gang->facts.key)))
            presume_whole(records->term, gang);
    }
    arena_destroy(arena);
    text_replace(&records->problem, NULL);
    term_wake(records->term);
}

static void restore_entry(struct shard *shard, struct arena *arena, const struct json *entry)
{
    struct term *term = shard->records->term;
    const char *text = json_string(entry);
    struct record_entry parsed;
    struct error err;

    if (record_parse(arena, text ? text : "", &parsed, &err) == 0) {
        record_restore(term->engine, &parsed);
        return;
    }
    log_write(term->replica.log, LOG_ERROR, "cannot read a record", "configmap", shard->ref.name,
              "entry", json_key(entry), "error", err.message, NULL);
    term->replica.metrics->counters[COUNT_RECORDS_UNREADABLE]++;
    map_put(&shard->records->unreadable, json_key(entry), shard);
}

static void load(struct shard *shard, struct arena *arena, const struct json *object)
{
    for (const struct json *entry = json_first(json_get(object, "data")); entry;
         entry = json_next(entry))
        restore_entry(shard, arena, entry);
    shard->loaded = true;
    if (++shard->records->loaded_count == RECORD_SHARDS)
        finish_loading(shard->records);
}

static bool is_flushed(const struct records *records)
{
    for (size_t i = 0; i < RECORD_SHARDS; i++) {
        if (records->shards[i].awaited)
            return false;
    }
    return true;
}

static void forget_saved(struct shard *shard)
{
    struct records *records = shard->records;
    struct map_entry *next = NULL;

    for (struct map_entry *entry = map_first(&shard->changes); entry; entry = next) {
        next = map_next(entry);
        if (((struct change *)map_value(entry))->revision <= shard->sent)
            free_change(map_remove(&shard->changes, map_key(entry)));
    }
    if (shard->awaited <= shard->sent)
        shard->awaited = 0;
    if (shard->awaited)
        writer_add(records->term->writer, &shard->write);
    else if (map_count(&shard->changes) > 0)
        alarm_set_sooner(&records->gather, GATHER_TIME);
    if (alarm_is_set(&records->flush) && is_flushed(records))
        alarm_set(&records->flush, 0);
}

static void on_failure(struct shard *shard, const struct reply *reply)
{
    struct records *records = shard->records;

    if (!shard->loaded)
        text_replace(&records->problem, reply->message);
    else
        records->term->replica.metrics->counters[COUNT_RECORD_SAVES_FAILED]++;
    if (reply->status == STATUS_CONFLICT || reply->status == STATUS_NOT_FOUND)
        text_replace(&shard->version, NULL);
    writer_retry(records->term->writer, &shard->write, reply->retry_after);
}

static void on_reply(void *context, const struct reply *reply)
{
    struct shard *shard = context;
    struct arena *arena = arena_create();
    struct error err;
    const struct json *object =
        reply->outcome == REPLY_DONE ? json_parse(arena, reply->body, reply->length, &err) : NULL;
    const char *version = json_string(json_at(object, "metadata.resourceVersion"));
    bool reading = !shard->version;

    if (reading && reply->status == STATUS_NOT_FOUND)
        version = "";
    if (version)
        text_replace(&shard->version, version);
    if (!version)
        on_failure(shard, reply);
    else if (!reading)
        forget_saved(shard);
    else if (!shard->loaded)
        load(shard, arena, object);
    else
        writer_continue(shard->records->term->writer, &shard->write);
    arena_destroy(arena);
}

/* Returns a merge patch, or for a ConfigMap that is not there, the whole of it. */
static const char *changes_as_json(const struct shard *shard, struct arena *arena)
{
    struct buffer body = {0};
    struct json_writer json = {.out = &body};
    struct object_ref ref = shard->ref;

    ref.version = shard->version;
    json_open_object(&json, NULL);
    json_write_string(&json, "apiVersion", "v1");
    json_write_string(&json, "kind", "ConfigMap");
    ref_open_metadata(&json, &ref);
    json_write_string(&json, "name", ref.name);
    json_close_object(&json);
    json_open_object(&json, "data");
    for (struct map_entry *entry = map_first(&shard->changes); entry; entry = map_next(entry)) {
        const struct change *change = map_value(entry);

        if (change->text || shard->version[0])
            json_write_string(&json, map_key(entry), change->text);
    }
    json_close_object(&json);
    json_close_object(&json);
    return buffer_finish(&body, arena);
}

static bool compose(void *context, struct arena *arena, struct request *request)
{
    struct shard *shard = context;

    if (!shard->version) {
        *request = ref_request(&shard->ref, REQUEST_GET, NULL, NULL);
        return true;
    }
    shard->sent = shard->records->revision;
    *request = ref_request(&shard->ref, REQUEST_MERGE_PATCH, NULL, changes_as_json(shard, arena));
    if (!shard->version[0]) {
        request->verb = REQUEST_CREATE;
        request->name = NULL;
    }
    return true;
}

static void save_changed(void *context)
{
    struct records *records = context;

    for (size_t i = 0; i < RECORD_SHARDS; i++) {
        if (map_count(&records->shards[i].changes) > 0)
            writer_add(records->term->writer, &records->shards[i].write);
    }
}

static void end_flush(void *context)
{
    struct records *records = context;
    io_tick *done = records->flushed;

    if (!is_flushed(records))
        log_write(records->term->replica.log, LOG_WARNING,
                  "going on, though the records are not saved yet", NULL);
    records->flushed = NULL;
    if (done)
        done(records->flush_context);
}

struct records *records_create(struct term *term)
{
    struct records *records = xcalloc(1, sizeof(*records));
    struct io *io = term->replica.io;

    records->term = term;
    records->arena = arena_create();
    records->gather = (struct alarm){.io = io, .ring = save_changed, .context = records};
    records->flush = (struct alarm){.io = io, .ring = end_flush, .context = records};
    for (size_t i = 0; i < RECORD_SHARDS; i++) {
        struct shard *shard = &records->shards[i];

        shard->records = records;
        shard->ref = (struct object_ref){
            .kind = &kinds[KIND_CONFIG_MAP],
            .namespace = term->replica.namespace,
            .name = record_shard_name(records->arena, i),
            .uid = "",
        };
        shard->write = (struct write){
            .lane = LANE_STOP, .compose = compose, .answered = on_reply, .context = shard};
        writer_add(term->writer, &shard->write);
    }
    return records;
}

void records_destroy(struct records *records)
{
    for (size_t i = 0; i < RECORD_SHARDS; i++) {
        write_cancel(&records->shards[i].write);
        map_clear(&records->shards[i].changes, free_change);
        free(records->shards[i].version);
    }
    alarm_stop(&records->gather);
    alarm_stop(&records->flush);
    map_clear(&records->unreadable, NULL);
    arena_destroy(records->arena);
    free(records->problem);
    free(records);
}

bool records_are_loaded(const struct records *records)
{
    return records->loaded_count == RECORD_SHARDS;
}

const char *records_problem(const struct records *records)
{
    return records->problem;
}

/* Takes over `text`. With none, the entry is removed. */
static void change_entry(struct records *records, const char *name, struct buffer *text)
{
    struct change *change = xcalloc(1, sizeof(*change));

    change->text = text->length ? xstrdup(buffer_text(text)) : NULL;
    change->revision = ++records->revision;
    buffer_free(text);
    free_change(map_put(&records->shards[record_entry_shard(name)].changes, name, change));
    alarm_set_sooner(&records->gather, GATHER_TIME);
}

void records_save(struct records *records, const char *key, const struct gang_record *record)
{
    struct arena *arena = arena_create();
    struct buffer text = {0};

    if (record)
        record_write(&text, key, record);
    change_entry(records, record_entry_name(arena, key), &text);
    arena_destroy(arena);
}

void records_save_figure(struct records *records, const char *key, const struct figure *figure)
{
    struct arena *arena = arena_create();
    struct buffer text = {0};

    if (figure)
        figure_write(&text, key, figure);
    change_entry(records, figure_entry_name(arena, key), &text);
    arena_destroy(arena);
}

void records_flush(struct records *records, io_tick *done, void *context)
{
    for (size_t i = 0; i < RECORD_SHARDS; i++) {
        struct shard *shard = &records->shards[i];

        if (map_count(&shard->changes) > 0)
            shard->awaited = records->revision;
    }
    if (done) {
        records->flushed = done;
        records->flush_context = context;
    }
    save_changed(records);
    alarm_set_sooner(&records->flush, is_flushed(records) ? 0 : FLUSH_TIMEOUT);
}
