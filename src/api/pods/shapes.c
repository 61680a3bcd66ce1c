#include "api/pods/shapes.h"

#include <string.h>

#include "api/devices/uses.h"
#include "api/pods/requests.h"
#include "base/arena.h"
#include "base/json.h"
#include "model/cluster.h"

enum taint_effect effect_read(struct fields *fields, const struct json *object)
{
    static const char *const effects[] = {"NoSchedule", "PreferNoSchedule", "NoExecute", NULL};

    return (enum taint_effect)(EFFECT_NO_SCHEDULE +
                               field_word(fields, object, "effect", effects, -1));
}

static struct toleration read_toleration(const struct parts *parts, const struct json *one)
{
    static const char *const operators[] = {"Equal", "Exists", "Gt", "Lt", NULL};
    static const enum match matches[] = {MATCH_IN, MATCH_EXISTS, MATCH_GREATER, MATCH_LESS};
    struct fields *fields = parts->fields;
    struct toleration toleration = {
        .key = parts_intern(parts, field_text(fields, one, "key")),
        .match = matches[field_word(fields, one, "operator", operators, 0)],
        .value = parts_intern(parts, field_text(fields, one, "value")),
        .effect = effect_read(fields, one),
    };

    if (!toleration.key && toleration.match != MATCH_EXISTS)
        fields_fail(fields, one, "a toleration without a key needs the operator Exists");
    return toleration;
}

static void read_tolerations(const struct parts *parts, const struct json *array,
                             struct node_rules *rules)
{
    struct toleration *items = arena_alloc(parts->arena, json_count(array), sizeof(*items));

    for (const struct json *one = json_first(array); one; one = json_next(one))
        items[rules->toleration_count++] = read_toleration(parts, one);
    rules->tolerations = items;
}

static void read_preferences(const struct parts *parts, const struct json *array,
                             struct node_rules *rules)
{
    struct node_preference *items = arena_alloc(parts->arena, json_count(array), sizeof(*items));

    for (const struct json *one = json_first(array); one; one = json_next(one)) {
        items[rules->preference_count++] = (struct node_preference){
            .selector = node_term_read(parts, field_object(parts->fields, one, "preference")),
            .weight = field_int(parts->fields, one, "weight", 1, 100, 1),
        };
    }
    rules->preferences = items;
}

const struct node_rules *node_rules_read(const struct reading *reading, const struct json *spec,
                                         struct arena *owner)
{
    struct fields *fields = reading->fields;
    struct parts parts = parts_in(reading, arena_create());
    const struct json *labels = field_object(fields, spec, "nodeSelector");
    const struct json *affinity =
        field_object(fields, field_object(fields, spec, "affinity"), "nodeAffinity");
    const struct json *required = field_object(fields, affinity, KEY_REQUIRED);
    struct node_choice *choices = arena_alloc(parts.arena, 2, sizeof(*choices));
    struct node_rules rules = {.choices = choices};

    if (json_first(labels))
        choices[rules.choice_count++] = node_labels_read(&parts, labels, "node selector");
    if (required)
        choices[rules.choice_count++] = node_choice_read(&parts, required, "node affinity");
    read_tolerations(&parts, field_objects(fields, spec, "tolerations"), &rules);
    read_preferences(&parts, field_objects(fields, affinity, KEY_PREFERRED), &rules);
    return node_rules_intern(&reading->store->cluster->shapes, owner, parts.arena, &rules);
}

static void add_host_ports(const struct parts *parts, const struct json *container,
                           bool host_network, struct list *found)
{
    static const char *const protocols[] = {"TCP", "UDP", "SCTP", NULL};
    struct fields *fields = parts->fields;
    const struct json *ports = field_objects(fields, container, "ports");

    for (const struct json *one = json_first(ports); one; one = json_next(one)) {
        int number = field_int(fields, one, "hostPort", 0, UINT16_MAX, 0);

        if (number == 0 && host_network)
            number = field_int(fields, one, "containerPort", 0, UINT16_MAX, 0);
        if (number == 0)
            continue;

        const char *address = field_text(fields, one, "hostIP");
        int protocol = field_word(fields, one, "protocol", protocols, 0);
        struct host_port port = {.protocol = parts_intern(parts, protocols[protocol]),
                                 .port = number};

        if (address && strcmp(address, "0.0.0.0") != 0)
            port.address = parts_intern(parts, address);
        list_add(found, arena_copy(fields->scratch, &port, 1, sizeof(port)));
    }
}

static void read_host_ports(const struct parts *parts, const struct json *spec, struct shape *shape)
{
    struct fields *fields = parts->fields;
    bool host_network = field_bool(fields, spec, "hostNetwork");
    const struct json *one = json_first(field_array(fields, spec, "initContainers"));
    struct list found = {0};

    for (; one; one = json_next(one)) {
        if (container_is_sidecar(fields, one))
            add_host_ports(parts, one, host_network, &found);
    }
    for (one = json_first(field_array(fields, spec, "containers")); one; one = json_next(one))
        add_host_ports(parts, one, host_network, &found);

    struct host_port *ports = arena_alloc(parts->arena, found.count, sizeof(*ports));

    for (size_t i = 0; i < found.count; i++)
        ports[i] = *(const struct host_port *)found.items[i];
    shape->ports = ports;
    shape->port_count = found.count;
    list_free(&found);
}

const struct shape *shape_read(const struct reading *reading, const struct labels *labels,
                               const struct sizes *sizes)
{
    struct parts parts = parts_in(reading, arena_create());
    struct shape shape = {.requests =
                              sizes_sum(&parts, sizes, SIDE_REQUESTS, &(struct amounts){0})};

    shape.accelerator = requests_accelerator(&shape.requests);
    shape.rules = node_rules_read(reading, reading->spec, parts.arena);
    read_host_ports(&parts, reading->spec, &shape);
    affinity_read(&parts, reading, labels, &shape);
    device_templates_read(&parts, reading, &shape);
    return shape_intern(&reading->store->cluster->shapes, reading->record->arena, parts.arena,
                        &shape);
}

const struct shape *shape_resize(struct store *store, struct arena *owner, const struct shape *base,
                                 const struct sizes *sizes, const struct amounts *defaults)
{
    struct fields fields = {.scratch = store->scratch};
    struct parts parts = {&fields, store->strings, arena_create()};
    struct shape shape = *base;

    sharing_lend(&base->sharing, parts.arena);
    shape.requests = sizes_sum(&parts, sizes, SIDE_REQUESTS, defaults);
    shape.accelerator = requests_accelerator(&shape.requests);
    return shape_intern(&store->cluster->shapes, owner, parts.arena, &shape);
}

static void *join(struct arena *arena, const void *first, size_t first_count, const void *second,
                  size_t second_count, size_t size)
{
    char *items = arena_alloc(arena, first_count + second_count, size);

    if (first_count)
        memcpy(items, first, first_count * size);
    if (second_count)
        memcpy(items + first_count * size, second, second_count * size);
    return items;
}

/* The result borrows from both, so it keeps both. */
static const struct node_rules *join_rules(struct shapes *table, struct arena *owner,
                                           const struct node_rules *base,
                                           const struct node_rules *more)
{
    struct arena *arena = arena_create();
    struct node_rules rules = *base;

    sharing_lend(&base->sharing, arena);
    sharing_lend(&more->sharing, arena);
    rules.choices = join(arena, base->choices, base->choice_count, more->choices,
                         more->choice_count, sizeof(*rules.choices));
    rules.choice_count += more->choice_count;
    rules.tolerations = join(arena, base->tolerations, base->toleration_count, more->tolerations,
                             more->toleration_count, sizeof(*rules.tolerations));
    rules.toleration_count += more->toleration_count;
    rules.preferences = join(arena, base->preferences, base->preference_count, more->preferences,
                             more->preference_count, sizeof(*rules.preferences));
    rules.preference_count += more->preference_count;
    return node_rules_intern(table, owner, arena, &rules);
}

const struct shape *shape_extend(struct store *store, struct arena *owner, const struct shape *base,
                                 const struct node_rules *more, const struct amounts *overhead)
{
    struct shapes *table = &store->cluster->shapes;
    struct parts parts = {.strings = store->strings, .arena = arena_create()};
    struct shape shape = *base;

    sharing_lend(&base->sharing, parts.arena);
    shape.rules = join_rules(table, parts.arena, base->rules, more);
    shape.requests = amounts_add(&parts, &base->requests, overhead);
    return shape_intern(table, owner, parts.arena, &shape);
}
