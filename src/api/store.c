/* How objects enter and leave the store. What follows from them is in sync.c. */
#include "api/store.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "api/config.h"
#include "api/record.h"
#include "api/runs.h"
#include "api/take_over.h"
#include "base/advice.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/json.h"
#include "model/cluster.h"

enum {
    NAME_LENGTH_MAX = 253
};

struct store *store_create(struct cluster *cluster, enum store_mode mode, int64_t now)
{
    struct store *store = xcalloc(1, sizeof(*store));

    store->cluster = cluster;
    store->strings = cluster->strings;
    store->mode = mode;
    store->now = now;
    store->scratch = arena_create();
    store->take_over = mode == STORE_PLAN ? TAKE_OVER_ALL : 0;
    store->protected_priority = settings_default().preemption.protected_priority;
    store->levels.stale = true;
    list_add(&store->own_names, xstrdup("muster"));
    return store;
}

static void forget_own_names(struct store *store)
{
    while (store->own_names.count)
        free(list_pop(&store->own_names));
}

void store_destroy(struct store *store)
{
    if (!store)
        return;
    for (size_t id = 0; id < KIND_COUNT; id++) {
        store_mark(store, &kinds[id]);
        store_sweep(store, &kinds[id]);
    }
    store_sync(store);
    runs_destroy(store);
    levels_free(&store->levels);
    forget_own_names(store);
    map_clear(&store->skipped_by_name, NULL);
    while (store->skipped.count)
        free(list_pop(&store->skipped));
    while (store->remarks.count)
        free(list_pop(&store->remarks));

    struct list *lists[] = {
        &store->own_names,     &store->rivals,      &store->suspended, &store->expanded,
        &store->skipped,       &store->stale,       &store->retired,   &store->stale_statuses,
        &store->stale_groups,  &store->unpublished, &store->old_gangs, &store->old_arenas,
        &store->stale_tenants, &store->remarks,
    };

    for (size_t i = 0; i < ARRAY_LEN(lists); i++)
        list_free(lists[i]);
    arena_destroy(store->configured);
    arena_destroy(store->scratch);
    free(store);
}

void store_configure(struct store *store, const struct config *config)
{
    if (store->configured)
        list_add(&store->old_arenas, store->configured);
    store->configured = arena_create();
    store->provisioning_class = arena_strdup(store->configured, config->provisioning_class);
    store->all_gpu_jobs = config->all_gpu_jobs;
    store->defaults = notes_from_config(store->strings, store->configured, config);
    store->protected_priority = config->settings.preemption.protected_priority;
    store->all_groups_stale = true;
    levels_configure(&store->levels, store->configured, config);
    kueue_configure(store, config);
}

static bool has_own_names(const struct store *store, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count && count == store->own_names.count; i++) {
        if (strcmp(names[i], store->own_names.items[i]) != 0)
            return false;
    }
    return count == store->own_names.count;
}

void store_serve(struct store *store, const char *const *names, size_t count, unsigned take_over)
{
    if (take_over == store->take_over && has_own_names(store, names, count))
        return;
    store->take_over = take_over;
    forget_own_names(store);
    for (size_t i = 0; i < count; i++)
        list_add(&store->own_names, xstrdup(names[i]));
    store->links_stale = true;
    store->all_groups_stale = true;
    kueue_outdate(store);
}

void store_observe(struct store *store, store_observer *observer, void *context)
{
    store->observer = observer;
    store->observer_context = context;
}

static const char *read_name(struct fields *fields, const struct json *metadata, const char *key)
{
    const char *name = field_text(fields, metadata, key);
    size_t length = name ? strlen(name) : 0;

    if (length > NAME_LENGTH_MAX)
        fields_fail(fields, json_get(metadata, key), "is longer than %d bytes", NAME_LENGTH_MAX);
    else if (name && (strchr(name, '/') || template_marks(name, length)))
        fields_fail(fields, json_get(metadata, key), "\"%s\" is not a name", name);
    return name;
}

static void read_identity(const struct reading *reading)
{
    struct record *record = reading->record;
    struct fields *fields = reading->fields;
    const struct json *metadata = reading->metadata;
    int64_t sequence = ++reading->store->sequence;
    const char *name = read_name(fields, metadata, "name");
    const char *prefix = name ? NULL : read_name(fields, metadata, "generateName");

    if (prefix)
        name = arena_printf(fields->scratch, "%s%" PRId64, prefix, sequence);
    if (!name)
        fields_fail(fields, metadata ? metadata : reading->object, "%s is missing",
                    metadata ? "name" : "metadata.name");
    record->name = reading_copy(reading, name ? name : "");
    if (record->kind->namespaced) {
        const char *namespace = read_name(fields, metadata, "namespace");

        record->namespace = reading_intern(reading, namespace ? namespace : "default");
    }
    record->uid = reading_copy(reading, value_text(fields, json_get(metadata, "uid")));
    record->version =
        reading_copy(reading, value_text(fields, json_get(metadata, "resourceVersion")));
    record->served = reading->store->tables[record->kind->id].served;
    record->created = field_time(fields, metadata, "creationTimestamp", reading->store->now);
    record->gone_by = field_time(fields, metadata, "deletionTimestamp", 0);
    if (!json_get(metadata, "creationTimestamp") && reading->store->mode == STORE_PLAN)
        record->sequence = sequence;
}

/* Puts `record` under the name of `named`, or with NULL removes what is there. */
static void replace(struct store *store, const struct record *named, struct record *record)
{
    struct table *table = &store->tables[named->kind->id];
    struct buffer key = {0};

    record_write_key(&key, named->namespace, named->name);

    struct record *old = record ? map_put(&table->records, buffer_text(&key), record)
                                : map_remove(&table->records, buffer_text(&key));

    buffer_free(&key);
    if (store->observer && (old || record))
        store->observer(store->observer_context, old, record);
    if (named->kind->type->announce)
        named->kind->type->announce(store);
    if (old && record && record->kind->type->inherit)
        record->kind->type->inherit(record, old);
    if (old)
        record_retire(store, old);
    if (record) {
        record->listing = table->listing;
        record_touch(store, record);
    }
}

static int report_fault(const struct reading *reading, struct error *err)
{
    const struct record *record = reading->record;

    fields_report(reading->fields, reading->object, err);
    if (!*record->name)
        return error_wrap(err, "%s", record->kind->name);
    return error_wrap(err, "%s %.253s%s%.253s", record->kind->name,
                      record->namespace ? record->namespace : "", record->namespace ? "/" : "",
                      record->name);
}

int store_read(struct store *store, const struct kind *kind, const struct json *object,
               const struct json **culprit, struct error *err)
{
    struct fields fields = {.scratch = store->scratch};
    struct record *record = record_create(kind);
    struct reading reading = {.store = store, .record = record, .fields = &fields};

    reading = reading_of(&reading, object);
    read_identity(&reading);

    bool worth_keeping = kind->type->read(&reading);
    bool refused = !*record->name || (fields.failed && store->mode == STORE_PLAN);
    int rc = fields.failed ? report_fault(&reading, err) : 0;

    if (fields.failed)
        record->fault = arena_strdup(record->arena, err->message);
    if (!refused)
        replace(store, record, worth_keeping ? record : NULL);
    if (refused || !worth_keeping)
        arena_destroy(record->arena);
    *culprit = fields.culprit;
    arena_reset(store->scratch);
    return rc;
}

struct record *store_preview(struct store *store, const struct kind *kind,
                             const struct json *object, struct arena *owner)
{
    struct fields fields = {.scratch = owner};
    struct record *record = record_create(kind);
    struct reading reading = {.store = store, .record = record, .fields = &fields};
    struct error err;

    arena_adopt(owner, record->arena);
    record->retired = true; /* Those who follow its ties pass it over. */
    reading = reading_of(&reading, object);
    read_identity(&reading);
    kind->type->read(&reading);
    if (fields.failed && fields_report(&fields, object, &err) < 0)
        record->fault = arena_strdup(record->arena, err.message);
    return record;
}

static struct record *find_named(struct store *store, const struct kind *kind,
                                 const struct json *object)
{
    const char *given = json_string(json_at(object, "metadata.namespace"));
    const char *namespace = given && *given ? given : "default";
    const char *name = json_string(json_at(object, "metadata.name"));

    return name ? record_find(store, kind->id, kind->namespaced ? namespace : NULL, name) : NULL;
}

/* A new list mostly shows objects again, and those need not be read. */
static bool is_listed_again(struct store *store, const struct kind *kind, const struct json *object)
{
    const struct table *table = &store->tables[kind->id];
    struct record *known = table->is_listing ? find_named(store, kind, object) : NULL;
    const char *version = known ? json_string(json_at(object, "metadata.resourceVersion")) : NULL;
    const char *uid = known ? json_string(json_at(object, "metadata.uid")) : NULL;

    if (!version || !uid || known->served != table->served ||
        strcmp(version, known->version) != 0 || strcmp(uid, known->uid) != 0)
        return false;
    known->listing = table->listing;
    return true;
}

int store_put(struct store *store, const struct kind *kind, const struct json *object,
              struct error *err)
{
    const struct json *culprit = NULL;

    if (is_listed_again(store, kind, object))
        return 0;
    return store_read(store, kind, object, &culprit, err);
}

int store_put_served(struct store *store, const struct kind *kind, const struct json *object,
                     struct error *err)
{
    enum store_mode mode = store->mode;

    store->mode = STORE_LIVE;

    int rc = store_put(store, kind, object, err);

    store->mode = mode;
    return rc;
}

void store_delete(struct store *store, const struct kind *kind, const struct json *object)
{
    const struct record *record = find_named(store, kind, object);

    if (record)
        replace(store, record, NULL);
}

void store_mark(struct store *store, const struct kind *kind)
{
    store->tables[kind->id].listing++;
    store->tables[kind->id].is_listing = true;
}

void store_sweep(struct store *store, const struct kind *kind)
{
    struct table *table = &store->tables[kind->id];
    struct map_entry *entry = map_first(&table->records);

    while (entry) {
        const struct record *record = map_value(entry);

        entry = map_next(entry);
        if (record->listing != table->listing)
            replace(store, record, NULL);
    }
    table->is_listing = false;
}

void store_set_absent(struct store *store, const struct kind *kind, bool is_absent)
{
    bool changes = store->tables[kind->id].is_absent != is_absent;

    store->all_groups_stale |= changes;
    store->links_stale |= changes && store->tables[kind->id].dependents.head;
    store->tables[kind->id].is_absent = is_absent;
    if (changes && kind->id == KIND_KUEUE_WORKLOAD)
        kueue_outdate(store);
}

void store_set_served(struct store *store, const struct kind *kind, const char *version)
{
    store->tables[kind->id].served = version;
}

const char *store_served(const struct store *store, const struct kind *kind)
{
    const char *version = store->tables[kind->id].served;

    return version ? version : kind->versions[0];
}

bool store_is_absent(const struct store *store, const struct kind *kind)
{
    return store->tables[kind->id].is_absent;
}

size_t store_count(const struct store *store, const struct kind *kind)
{
    return map_count(&store->tables[kind->id].records);
}
