#include "api/nodes/reservations.h"

#include <limits.h>

#include "api/selectors.h"
#include "base/json.h"
#include "base/timestamp.h"
#include "model/cluster.h"

#define DRAIN_BEFORE_DEFAULT DAY

/* With any one field misspelt, a booking of two nodes for a team could close the whole cluster. */
static void check_spec(const struct reading *reading)
{
    static const char *const known[] = {
        "start",      "duration",    "nodes", "nodeSelector", "topologyRequired",
        "namespaces", "drainBefore", NULL,
    };

    if (!reading->spec)
        fields_fail(reading->fields, reading->object, "spec is missing");
    for (const struct json *one = json_first(reading->spec); one; one = json_next(one)) {
        if (word_index(json_key(one), known) < 0)
            fields_fail(reading->fields, one,
                        "unknown field; the fields are start, duration, nodes, nodeSelector, "
                        "topologyRequired, namespaces and drainBefore");
    }
}

static void read_times(struct fields *fields, const struct json *spec, struct window_facts *facts)
{
    field_needed(fields, spec, "start");
    field_needed(fields, spec, "duration");
    facts->start = field_time(fields, spec, "start", 0);
    facts->end = facts->start + field_duration(fields, spec, "duration", 0);
    facts->drain_before = field_duration(fields, spec, "drainBefore", DRAIN_BEFORE_DEFAULT);
    if (facts->end == facts->start)
        fields_fail(fields, json_get(spec, "duration"), "must be longer than zero");
}

/* It is a map of labels, as a pod's is, or else a LabelSelector. */
static struct selector read_node_selector(const struct parts *parts, const struct json *spec)
{
    const struct json *given = field_object(parts->fields, spec, "nodeSelector");

    if (json_get(given, "matchLabels") || json_get(given, "matchExpressions"))
        return label_selector_read(parts, given);
    return node_labels_read(parts, given, "node selector").terms[0];
}

static bool read_reservation(const struct reading *reading)
{
    struct reservation_record *reservation = (struct reservation_record *)reading->record;
    struct window_facts *facts = &reservation->facts;
    struct parts parts = parts_in(reading, reading->record->arena);
    struct fields *fields = reading->fields;
    const struct json *namespaces = field_array(fields, reading->spec, "namespaces");
    const struct json *held = field_array(fields, reading->status, "nodes");

    check_spec(reading);
    read_times(fields, reading->spec, facts);
    facts->selector = read_node_selector(&parts, reading->spec);
    facts->node_count = field_int(fields, reading->spec, "nodes", 1, INT_MAX, 0);
    facts->required = parts_intern(&parts, field_text(fields, reading->spec, "topologyRequired"));
    facts->namespaces = texts_read(&parts, namespaces);
    facts->namespace_count = json_count(namespaces);
    facts->held = texts_read(&parts, held);
    facts->held_count = json_count(held);
    reservation->phase =
        reading_copy(reading, value_text(fields, json_get(reading->status, "phase")));
    reservation->message =
        reading_copy(reading, value_text(fields, json_get(reading->status, "message")));
    return true;
}

static void derive_reservation(struct store *store, struct record *record)
{
    struct reservation_record *reservation = (struct reservation_record *)record;

    reservation->facts.problem = record->fault;
    cluster_put_window(store->cluster, record->name, &reservation->facts);
}

static void forget_reservation(struct store *store, struct record *record)
{
    if (!record_find(store, KIND_RESERVATION, NULL, record->name))
        cluster_remove_window(store->cluster, record->name);
}

const struct record_type reservation_type = {
    .size = sizeof(struct reservation_record),
    .read = read_reservation,
    .derive = derive_reservation,
    .forget = forget_reservation,
};
