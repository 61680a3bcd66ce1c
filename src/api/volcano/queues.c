#include "api/volcano/queues.h"

#include <limits.h>
#include <string.h>

#include "api/pods/requests.h"
#include "api/pods/shapes.h"
#include "api/take_over.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/intern.h"
#include "base/json.h"
#include "base/number.h"
#include "model/cluster.h"

#define ANNOTATION_IDLE_CAP NOTE_PREFIX "max-idle-gpus"
#define ANNOTATION_HIERARCHY "volcano.sh/hierarchy"
#define LABEL_NODE_GROUP "volcano.sh/nodegroup-name"

enum {
    WEIGHT_MAX = 65535,
    ANCESTORS_MAX = 32, /* Parents may form a cycle. */
    NODE_GROUP_APPEAL = 100,
};

const char *const group_phases[GROUP_PHASE_COUNT] = {"pending", "inqueue", "running", "unknown",
                                                     "completed"};

static bool is_root(const struct record *record)
{
    return strcmp(record->name, QUEUE_ROOT) == 0;
}

/* A zero is an amount like any other here, which `struct amounts` would leave out. */
static int64_t amount_given(const struct json *map, const struct amounts *amounts,
                            const char *resource)
{
    return json_get(map, resource) ? amounts_get(amounts, resource) : QUOTA_UNSET;
}

static bool has_quota(const struct queue_facts *facts, const char *resource)
{
    for (size_t i = 0; i < facts->quota_count; i++) {
        if (facts->quotas[i].resource == resource)
            return true;
    }
    return false;
}

/* In the root's `deserved` and `guarantee`, Volcano keeps the sums of the other Queues'. */
static void read_quotas(const struct reading *reading, struct queue_facts *facts)
{
    struct fields *fields = reading->fields;
    struct parts parts = parts_in(reading, reading->record->arena);
    const struct json *shares = is_root(reading->record) ? NULL : reading->spec;
    const struct json *maps[] = {
        field_object(fields, reading->spec, "capability"),
        field_object(fields, shares, "deserved"),
        field_object(fields, field_object(fields, shares, "guarantee"), "resource"),
    };
    struct amounts amounts[ARRAY_LEN(maps)];
    size_t most = 0;

    for (size_t i = 0; i < ARRAY_LEN(maps); i++) {
        amounts[i] = amounts_read(&parts, maps[i]);
        most += json_count(maps[i]);
    }

    struct quota *quotas = arena_alloc(parts.arena, most, sizeof(*quotas));

    facts->quotas = quotas;
    for (size_t i = 0; i < ARRAY_LEN(maps) && !fields->failed; i++) {
        for (const struct json *one = json_first(maps[i]); one; one = json_next(one)) {
            struct quota quota = quota_unset(NULL, parts_intern(&parts, json_key(one)));

            quota.ceiling = amount_given(maps[0], &amounts[0], quota.resource);
            quota.deserved = amount_given(maps[1], &amounts[1], quota.resource);
            quota.guarantee = amount_given(maps[2], &amounts[2], quota.resource);
            if (!has_quota(facts, quota.resource))
                quotas[facts->quota_count++] = quota;
        }
    }
}

static struct selector node_groups(const struct parts *parts, const struct json *names,
                                   enum match match)
{
    struct requirement requirement = {
        .key = parts_intern(parts, LABEL_NODE_GROUP),
        .match = match,
        .values = texts_read(parts, names),
        .value_count = json_count(names),
    };

    return (struct selector){
        .items = arena_copy(parts->arena, &requirement, 1, sizeof(requirement)), .count = 1};
}

static const struct node_rules *read_affinity(const struct reading *reading)
{
    static const struct {
        const char *key;
        enum match match;
    } sides[] = {{"nodeGroupAffinity", MATCH_IN}, {"nodeGroupAntiAffinity", MATCH_NOT_IN}};
    struct fields *fields = reading->fields;
    const struct json *affinity = field_object(fields, reading->spec, "affinity");

    if (!json_first(affinity))
        return NULL;

    struct parts parts = parts_in(reading, arena_create());
    struct selector *terms = arena_alloc(parts.arena, ARRAY_LEN(sides), sizeof(*terms));
    struct node_choice *choices = arena_alloc(parts.arena, ARRAY_LEN(sides), sizeof(*choices));
    struct node_preference *wishes = arena_alloc(parts.arena, ARRAY_LEN(sides), sizeof(*wishes));
    struct node_rules rules = {.choices = choices, .preferences = wishes};

    for (size_t i = 0; i < ARRAY_LEN(sides); i++) {
        const struct json *side = field_object(fields, affinity, sides[i].key);
        const struct json *required = field_array(fields, side, KEY_REQUIRED);
        const struct json *preferred = field_array(fields, side, KEY_PREFERRED);

        terms[i] = node_groups(&parts, required, sides[i].match);
        if (json_first(required))
            choices[rules.choice_count++] = (struct node_choice){
                .what = "queue's node groups", .terms = &terms[i], .term_count = 1};
        if (json_first(preferred))
            wishes[rules.preference_count++] = (struct node_preference){
                node_groups(&parts, preferred, sides[i].match), NODE_GROUP_APPEAL};
    }
    return node_rules_intern(&reading->store->cluster->shapes, reading->record->arena, parts.arena,
                             &rules);
}

static int64_t read_idle_cap(const struct reading *reading)
{
    const char *text = field_text(reading->fields, reading->annotations, ANNOTATION_IDLE_CAP);
    struct note note = {.value = text, .syntax = SYNTAX_NUMBER};
    int64_t cap = QUOTA_UNSET;
    struct error err;

    if (text && note_parse(&note, &cap, &err) < 0)
        fields_fail(reading->fields, json_get(reading->annotations, ANNOTATION_IDLE_CAP), "%s",
                    err.message);
    return cap;
}

static void warn_of_others(struct queue_record *queue, const struct json *object, const char *path,
                           const char *const *honoured)
{
    for (const struct json *one = json_first(object); one; one = json_next(one)) {
        if (word_index(json_key(one), honoured) < 0)
            findings_warn(&queue->findings, "%s.%.100s of its queue %s is not honoured", path,
                          json_key(one), queue->record.name);
    }
}

static void check_spec(const struct reading *reading, struct queue_record *queue)
{
    static const char *const spec[] = {"weight",   "deserved", "capability",      "guarantee",
                                       "priority", "parent",   "dequeueStrategy", "reclaimable",
                                       "affinity", NULL};
    static const char *const guarantee[] = {"resource", NULL};
    static const char *const affinity[] = {"nodeGroupAffinity", "nodeGroupAntiAffinity", NULL};

    queue->findings.arena = reading->record->arena;
    warn_of_others(queue, reading->spec, "spec", spec);
    warn_of_others(queue, json_get(reading->spec, "guarantee"), "spec.guarantee", guarantee);
    warn_of_others(queue, json_get(reading->spec, "affinity"), "spec.affinity", affinity);
    if (json_get(reading->annotations, ANNOTATION_HIERARCHY))
        findings_warn(&queue->findings,
                      ANNOTATION_HIERARCHY " of its queue %s is not honoured, nor are its weights; "
                                           "use spec.parent and spec.weight",
                      queue->record.name);
}

static void read_status(const struct reading *reading, struct queue_status *status)
{
    static const char *const states[] = {"Open", "Closing", "Closed", "Unknown", NULL};
    struct fields *fields = reading->fields;
    struct parts parts = parts_in(reading, reading->record->arena);
    int state = field_word(fields, reading->status, "state", states, -1);

    status->state = state < 0 ? "" : states[state];
    status->message =
        reading_copy(reading, value_text(fields, json_get(reading->status, "message")));
    for (size_t i = 0; i < GROUP_PHASE_COUNT; i++)
        status->groups[i] = field_int(fields, reading->status, group_phases[i], 0, INT_MAX, 0);
    status->allocated = amounts_read(&parts, field_object(fields, reading->status, "allocated"));
}

static const char *bearing_of(const struct reading *reading, const struct queue_record *queue)
{
    struct buffer text = {0};

    buffer_add_key_of(&text, queue->facts.parent);
    buffer_add_key_of(&text, queue->rules);
    for (const struct finding *one = queue->findings.warnings; one; one = one->next)
        buffer_add(&text, one->text);
    return buffer_finish(&text, reading->record->arena);
}

static struct queue_facts facts_named(struct strings *strings, struct arena *arena,
                                      const char *name)
{
    struct queue_facts facts = queue_facts_default();

    facts.name = intern(strings, arena, name);
    facts.title = intern(strings, arena, arena_printf(arena, "queue %s", name));
    return facts;
}

static bool read_queue(const struct reading *reading)
{
    static const char *const strategies[] = {"traverse", "fifo", NULL};
    struct queue_record *queue = (struct queue_record *)reading->record;
    struct queue_facts *facts = &queue->facts;
    struct fields *fields = reading->fields;
    const char *parent = field_text(fields, reading->spec, "parent");

    *facts = facts_named(reading->store->strings, queue->record.arena, queue->record.name);
    if (parent && strcmp(parent, QUEUE_ROOT) != 0)
        facts->parent = reading_intern(reading, parent);
    facts->weight *= max64(field_int(fields, reading->spec, "weight", 0, WEIGHT_MAX, 1), 1);
    facts->priority = field_int(fields, reading->spec, "priority", 0, INT_MAX, 0);
    facts->strict = field_word(fields, reading->spec, "dequeueStrategy", strategies, 0) == 1;
    /* Volcano makes the root unreclaimable, and means nothing by it for the others. */
    if (json_get(reading->spec, "reclaimable") && !is_root(&queue->record))
        facts->reclaimable = field_bool(fields, reading->spec, "reclaimable");
    facts->idle_cap = read_idle_cap(reading);
    read_quotas(reading, facts);
    read_status(reading, &queue->status);
    if (queue->record.gone_by || strncmp(queue->status.state, "Clos", strlen("Clos")) == 0)
        facts->state = QUEUE_CLOSED;
    queue->rules = read_affinity(reading);
    check_spec(reading, queue);
    queue->bearing = bearing_of(reading, queue);
    if (!is_root(&queue->record))
        tie_add(reading, KIND_VOLCANO_QUEUE, QUEUE_ROOT);
    return true;
}

static struct queue_record *find_queue(const struct store *store, const char *name)
{
    return record_find(store, KIND_VOLCANO_QUEUE, NULL, name);
}

/* A Queue's status changes with every gang, which must not cost a look at all of them. */
static void inherit_queue(struct record *record, struct record *old)
{
    struct queue_record *queue = (struct queue_record *)record;
    struct queue_record *before = (struct queue_record *)old;

    if (strcmp(queue->bearing, before->bearing) != 0)
        return;
    queue->heeded = before->heeded;
    before->heeded = false;
}

static void derive_queue(struct store *store, struct record *record)
{
    struct queue_record *queue = (struct queue_record *)record;
    struct arena *arena = record_renew(store, record);
    struct queue_facts facts = queue->facts;

    facts.problem = intern(store->strings, arena, record->fault);
    if (!facts.parent && !is_root(record) && find_queue(store, QUEUE_ROOT))
        facts.parent = intern(store->strings, arena, QUEUE_ROOT);
    cluster_put_queue(store->cluster, record->name, &facts);
    store->all_groups_stale |= !queue->heeded;
    queue->heeded = true;
    /* The default queue is under the root, whether or not it has an object. */
    if (is_root(record) && !find_queue(store, QUEUE_DEFAULT)) {
        facts = facts_named(store->strings, arena, QUEUE_DEFAULT);
        facts.parent = queue->facts.name;
        cluster_put_queue(store->cluster, QUEUE_DEFAULT, &facts);
    }
}

static void forget_queue(struct store *store, struct record *record)
{
    struct queue_record *root = find_queue(store, QUEUE_ROOT);

    store->all_groups_stale |= ((struct queue_record *)record)->heeded;
    if (find_queue(store, record->name))
        return;
    cluster_remove_queue(store->cluster, record->name);
    if (root)
        record_touch(store, &root->record);
    else if (!find_queue(store, QUEUE_DEFAULT))
        cluster_remove_queue(store->cluster, QUEUE_DEFAULT);
}

const struct record_type queue_type = {
    .size = sizeof(struct queue_record),
    .read = read_queue,
    .inherit = inherit_queue,
    .derive = derive_queue,
    .forget = forget_queue,
};

static const struct queue_record *parent_of(const struct store *store,
                                            const struct queue_record *queue)
{
    if (is_root(&queue->record))
        return NULL;
    return find_queue(store, queue->facts.parent ? queue->facts.parent : QUEUE_ROOT);
}

static void pass_warnings_on(const struct store *store, const struct queue_record *queue,
                             struct findings *findings)
{
    for (int depth = 0; queue && depth < ANCESTORS_MAX; depth++) {
        for (const struct finding *one = queue->findings.warnings; one; one = one->next)
            findings_warn(findings, "%s", one->text);
        queue = parent_of(store, queue);
    }
}

const char *queue_join(const struct store *store, const char *name, struct findings *findings)
{
    const struct queue_record *queue = find_queue(store, name);
    bool is_absent = store_is_absent(store, &kinds[KIND_VOLCANO_QUEUE]);

    pass_warnings_on(store, queue, findings);
    if (strcmp(name, QUEUE_DEFAULT) == 0)
        return NULL;
    if (queue || (!is_absent && (store->take_over & TAKE_OVER_VOLCANO)))
        return intern(store->strings, findings->arena, name);
    findings_warn(findings, "it waits in the default queue, since %s \"%.100s\"",
                  is_absent ? "the cluster lacks Volcano's CRD for the Queue" : "there is no Queue",
                  name);
    return NULL;
}

const struct node_rules *queue_node_rules(const struct store *store, const char *key)
{
    const struct queue_record *queue = find_queue(store, key ? key : QUEUE_DEFAULT);

    if (!queue && !key)
        queue = find_queue(store, QUEUE_ROOT);
    for (int depth = 0; queue && !queue->rules && depth < ANCESTORS_MAX; depth++)
        queue = parent_of(store, queue);
    return queue ? queue->rules : NULL;
}
