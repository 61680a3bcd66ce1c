/* What the readers of Kueue's kinds share, and the kinds that are only looked up. */
#include "api/kueue/objects.h"

#include <limits.h>
#include <string.h>

#include "api/config.h"
#include "api/kueue/validation.h"
#include "api/take_over.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/intern.h"
#include "base/json.h"
#include "base/json_build.h"

bool kueue_is_served(const struct store *store)
{
    return (store->take_over & TAKE_OVER_KUEUE) &&
           (store->mode == STORE_PLAN || !store_is_absent(store, &kinds[KIND_KUEUE_WORKLOAD]));
}

bool kueue_selects_namespaces(const struct store *store)
{
    const struct map *queues = &store->tables[KIND_CLUSTER_QUEUE].records;

    for (struct map_entry *entry = map_first(queues); entry; entry = map_next(entry)) {
        if (((const struct pool_record *)map_value(entry))->namespaces.count > 0)
            return true;
    }
    return false;
}

void kueue_outdate(struct store *store)
{
    store->links_stale |= store->take_over & TAKE_OVER_KUEUE;
    record_touch_all(store, KIND_CLUSTER_QUEUE);
    record_touch_all(store, KIND_COHORT);
    store->levels.stale |= store_count(store, &kinds[KIND_KUEUE_TOPOLOGY]) > 0;
}

void kueue_configure(struct store *store, const struct config *config)
{
    size_t count = config->unmetered_count;
    const char **unmetered = arena_alloc(store->configured, count, sizeof(*unmetered));

    for (size_t i = 0; i < count; i++)
        unmetered[i] = intern(store->strings, store->configured, config->unmetered[i]);
    store->kueue.unmetered = unmetered;
    store->kueue.unmetered_count = count;
    store->kueue.fair_sharing = config->fair_sharing;
    kueue_outdate(store);
}

static void list_warnings(const struct kueue_record *kueue, struct arena *arena,
                          struct list *warnings)
{
    const struct pool_record *pool = (const struct pool_record *)kueue;

    for (const struct finding *one = kueue->findings.warnings; one; one = one->next)
        list_add(warnings, arena_strdup(arena, one->text));
    if (kueue->record.kind->id == KIND_CLUSTER_QUEUE && pool->problem)
        list_add(warnings, arena_printf(arena, "ClusterQueue %s admits nothing: %s",
                                        kueue->record.name, pool->problem));
}

void kueue_list_warnings(const struct store *store, struct arena *arena, struct list *warnings)
{
    for (size_t id = 0; id < KIND_COUNT && kueue_is_served(store); id++) {
        const struct map_entry *entry = map_first(&store->tables[id].records);

        for (; entry && kueue_record_of(map_value(entry)); entry = map_next(entry))
            list_warnings(map_value(entry), arena, warnings);
    }
}

const struct kueue_record *kueue_record_of(const struct record *record)
{
    bool is_kueues = record && strcmp(record->kind->group, KUEUE_GROUP) == 0;

    return is_kueues ? (const struct kueue_record *)record : NULL;
}

const char *reading_keep_json(const struct reading *reading, const struct json *value)
{
    return value ? json_pack(reading->record->arena, value) : "{}";
}

int reading_finalizer(const struct reading *reading, const char *name)
{
    const struct json *all = field_array(reading->fields, reading->metadata, "finalizers");
    int index = 0;

    for (const struct json *one = json_first(all); one; one = json_next(one), index++) {
        if (strcmp(value_text(reading->fields, one), name) == 0)
            return index;
    }
    return -1;
}

void kueue_record_read(const struct reading *reading, const char *const *known)
{
    struct kueue_record *kueue = (struct kueue_record *)reading->record;
    const struct record *record = reading->record;

    kueue_validate(record->kind, reading->object, reading->fields);
    kueue->spec =
        reading_keep_json(reading, record->kind->id == KIND_KUEUE_WORKLOAD ? NULL : reading->spec);
    kueue->status = reading_keep_json(reading, reading->status);
    kueue->generation = field_int(reading->fields, reading->metadata, "generation", 0, INT_MAX, 0);
    kueue->finalizer = reading_finalizer(reading, FINALIZER_IN_USE);
    kueue->active = reading_is(reading, "Active");
    kueue->findings.arena = record->arena;
    for (const struct json *one = json_first(reading->spec); one; one = json_next(one)) {
        if (word_index(json_key(one), known) < 0)
            findings_warn(&kueue->findings, "spec.%.100s of %s %s is not honoured", json_key(one),
                          record->kind->name, record->name);
    }
}

void kueue_record_inherit(struct record *record, struct record *old)
{
    struct kueue_record *kueue = (struct kueue_record *)record;
    struct kueue_record *before = (struct kueue_record *)old;

    if (strcmp(kueue->spec, before->spec) != 0)
        return;
    kueue->heeded = before->heeded;
    before->heeded = false;
}

void kueue_record_derive(struct store *store, struct record *record)
{
    struct kueue_record *kueue = (struct kueue_record *)record;

    store->all_groups_stale |= !kueue->heeded;
    kueue->heeded = true;
}

void kueue_record_forget(struct store *store, struct record *record)
{
    store->all_groups_stale |= ((struct kueue_record *)record)->heeded;
}

enum stop_policy stop_policy_read(const struct reading *reading)
{
    static const char *const policies[] = {"None", "Hold", "HoldAndDrain", NULL};

    return (enum stop_policy)field_word(reading->fields, reading->spec, "stopPolicy", policies,
                                        STOP_NONE);
}

static bool read_local_queue(const struct reading *reading)
{
    static const char *const known[] = {"clusterQueue", "stopPolicy", NULL};
    struct local_queue_record *queue = (struct local_queue_record *)reading->record;

    kueue_record_read(reading, known);
    queue->cluster_queue =
        reading_copy(reading, value_text(reading->fields, json_get(reading->spec, "clusterQueue")));
    queue->stop = stop_policy_read(reading);
    tie_add(reading, KIND_CLUSTER_QUEUE, queue->cluster_queue);
    return true;
}

/* In a plan, the LocalQueue "default" takes jobs as the webhook would have it. */
static void announce_local_queue(struct store *store)
{
    store->links_stale |= store->mode == STORE_PLAN;
}

const struct record_type local_queue_type = {
    .size = sizeof(struct local_queue_record),
    .read = read_local_queue,
    .announce = announce_local_queue,
    .inherit = kueue_record_inherit,
    .derive = kueue_record_derive,
    .forget = kueue_record_forget,
};

/* In files, a check that has no status yet is taken to work. */
static bool read_admission_check(const struct reading *reading)
{
    static const char *const known[] = {"controllerName", "parameters", "retryDelayMinutes", NULL};
    struct kueue_record *check = (struct kueue_record *)reading->record;

    kueue_record_read(reading, known);
    check->active |= reading->store->mode == STORE_PLAN && !reading->status;
    return true;
}

const struct record_type admission_check_type = {
    .size = sizeof(struct kueue_record),
    .read = read_admission_check,
};

static bool read_workload_class(const struct reading *reading)
{
    struct workload_class_record *class = (struct workload_class_record *)reading->record;

    kueue_record_read(reading, (const char *const[]){NULL});
    class->value = field_int(reading->fields, reading->object, "value", INT_MIN, INT_MAX, 0);
    return true;
}

const struct record_type workload_class_type = {
    .size = sizeof(struct workload_class_record),
    .read = read_workload_class,
    .derive = kueue_record_derive,
    .forget = kueue_record_forget,
};
