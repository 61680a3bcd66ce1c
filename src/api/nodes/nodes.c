#include "api/nodes/nodes.h"

#include <string.h>

#include "api/devices/slices.h"
#include "api/nodes/nvlinks.h"
#include "api/pods/requests.h"
#include "api/pods/shapes.h"
#include "base/arena.h"
#include "base/json.h"

#define TAINT_PREFIX "node.kubernetes.io/"

enum {
    KUBELET_DEFAULT_PODS = 110,
    IMPLIED_TAINTS_MAX = 3,
};

static struct amounts read_allocatable(const struct reading *reading)
{
    struct parts parts = parts_in(reading, reading->record->arena);
    const struct json *map = field_object(parts.fields, reading->status, "allocatable");

    if (!map)
        map = field_object(parts.fields, reading->status, "capacity");

    struct amounts amounts = amounts_read(&parts, map);

    if (reading->store->mode == STORE_PLAN && !json_get(map, RESOURCE_PODS)) {
        struct amount slots = {parts_intern(&parts, RESOURCE_PODS), KUBELET_DEFAULT_PODS};

        amounts = amounts_add(&parts, &amounts, &(struct amounts){&slots, 1});
    }
    /* No node may have as much as a request that overflowed. */
    for (size_t i = 0; i < amounts.count; i++) {
        if (amounts.items[i].value == INT64_MAX)
            ((struct amount *)amounts.items)[i].value--;
    }
    return amounts;
}

/* Adds a NoSchedule taint, unless the node has it. */
static void imply_taint(const struct reading *reading, struct taint *taints, size_t *count,
                        const char *key)
{
    struct taint taint = {reading_intern(reading, key), reading_intern(reading, ""),
                          EFFECT_NO_SCHEDULE};

    for (size_t i = 0; i < *count; i++) {
        if (taints[i].key == taint.key && taints[i].effect == taint.effect)
            return;
    }
    taints[(*count)++] = taint;
}

static struct taint read_taint(const struct reading *reading, const struct json *one)
{
    struct fields *fields = reading->fields;
    struct taint taint = {
        .key = reading_intern(reading, field_needed(fields, one, "key")),
        .value = reading_intern(reading, value_text(fields, json_get(one, "value"))),
        .effect = effect_read(fields, one),
    };

    field_needed(fields, one, "effect");
    return taint;
}

/* Hints that a node may go, such as a rebalance recommendation, are not among these. */
static bool announces_end(const struct taint *taint)
{
    static const char *const keys[] = {
        "aws-node-termination-handler/spot-itn",
        "aws-node-termination-handler/scheduled-maintenance",
        "aws-node-termination-handler/asg-lifecycle-termination",
        "karpenter.sh/disrupted",
        "cloud.google.com/impending-node-termination",
        "remediator.kubernetes.azure.com/unschedulable",
        "ToBeDeletedByClusterAutoscaler",
        NULL,
    };

    return word_index(taint->key, keys) >= 0;
}

/* A cordon, and a kubelet that is not ready, count before a controller has made taints of them. */
static void read_taints(const struct reading *reading, struct node_facts *facts)
{
    struct fields *fields = reading->fields;
    const struct json *given = field_objects(fields, reading->spec, "taints");
    const struct json *ready = reading_condition(reading, "Ready");
    struct taint *taints =
        arena_alloc(fields->scratch, json_count(given) + IMPLIED_TAINTS_MAX, sizeof(*taints));
    size_t count = 0;

    for (const struct json *one = json_first(given); one; one = json_next(one)) {
        taints[count] = read_taint(reading, one);
        facts->unreachable |= strcmp(taints[count].key, TAINT_PREFIX "unreachable") == 0;
        if (announces_end(&taints[count]))
            facts->ending = taints[count].key;
        /* That one is for other schedulers. */
        count += strcmp(taints[count].key, TAINT_HELD) != 0;
    }
    if (field_bool(fields, reading->spec, "unschedulable"))
        imply_taint(reading, taints, &count, TAINT_PREFIX "unschedulable");
    if (strcmp(value_text(fields, json_get(ready, "status")), "Unknown") == 0) {
        facts->unreachable = true;
        imply_taint(reading, taints, &count, TAINT_PREFIX "unreachable");
    } else if (ready && !reading_is(reading, "Ready")) {
        imply_taint(reading, taints, &count, TAINT_PREFIX "not-ready");
    }
    if (fields->failed)
        imply_taint(reading, taints, &count, NOTE_PREFIX "unreadable");
    facts->taints = arena_copy(reading->record->arena, taints, count, sizeof(*taints));
    facts->taint_count = count;
}

static bool read_node(const struct reading *reading)
{
    struct node_facts *facts = &((struct node_record *)reading->record)->facts;
    struct label hostname = {"kubernetes.io/hostname", reading->record->name};

    facts->labels = labels_read(reading, &hostname, reading->store->mode == STORE_PLAN);
    facts->allocatable = read_allocatable(reading);
    ((struct node_record *)reading->record)->offered = facts->allocatable;
    facts->nvlinks = nvlinks_read(reading);
    read_taints(reading, facts);
    ((struct node_record *)reading->record)->marks = marks_read(reading);
    return true;
}

/* A heartbeat is not matched against the HyperNodes again. */
static void inherit_node(struct record *record, struct record *old)
{
    struct node_record *node = (struct node_record *)record;
    const struct node_record *before = (struct node_record *)old;

    node->matched = before->matched && labels_equal(&node->facts.labels, &before->facts.labels);
    node->hypernode = before->hypernode;
}

static void derive_node(struct store *store, struct record *record)
{
    struct node_record *node = (struct node_record *)record;

    stocks_count(store, record, &node->offered, &node->facts);
    levels_place(store, node);
    if (node->marks.held_by || node->marks.tainted)
        map_put(&store->marked_nodes, record->name, node);
}

static void forget_node(struct store *store, struct record *record)
{
    map_remove(&store->marked_nodes, record->name);
    if (record_find(store, KIND_NODE, NULL, record->name))
        return;
    cluster_remove_node(store->cluster, record->name);
    store->levels.moved = true;
}

const struct record_type node_type = {
    .size = sizeof(struct node_record),
    .read = read_node,
    .inherit = inherit_node,
    .derive = derive_node,
    .forget = forget_node,
};
