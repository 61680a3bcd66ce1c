#include "support/fleet.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/intern.h"
#include "base/timestamp.h"
#include "model/ledger.h"

struct fleet *fleet_create(void)
{
    static const struct level_name levels[] = {
        {.name = "zone"}, {.name = "spine"}, {.name = "rack"}};
    struct fleet *fleet = xcalloc(1, sizeof(*fleet));

    fleet->arena = arena_create();
    fleet->cluster = cluster_create();
    fleet->settings = settings_default();
    fleet->now = 20000 * DAY;
    cluster_set_levels(fleet->cluster, levels, ARRAY_LEN(levels));
    return fleet;
}

void fleet_destroy(struct fleet *fleet)
{
    struct cluster *cluster = fleet->cluster;

    engine_destroy(fleet->engine);
    while (fleet->pods.count)
        cluster_remove_pod(cluster, list_pop(&fleet->pods));
    while (cluster->gangs.count)
        cluster_remove_gang(cluster, cluster->gangs.items[cluster->gangs.count - 1]);
    while (map_first(&cluster->windows))
        cluster_remove_window(
            cluster, ((const struct window *)map_value(map_first(&cluster->windows)))->name);
    map_clear(&fleet->records, NULL);
    map_clear(&fleet->figures, NULL);
    map_clear(&cluster->queues, free);
    map_clear(&cluster->flavors, free);
    list_free(&fleet->pods);
    arena_destroy(fleet->arena);
    cluster_destroy(cluster);
    free(fleet);
}

int fleet_set_up(void **state)
{
    *state = fleet_create();
    return 0;
}

int fleet_tear_down(void **state)
{
    fleet_destroy(*state);
    return 0;
}

const char *fleet_text(struct fleet *fleet, const char *text)
{
    return intern(fleet->cluster->strings, fleet->arena, text);
}

static struct amounts amounts_of(struct fleet *fleet, int gpus, int cpus, int pods)
{
    struct amount *items = arena_alloc(fleet->arena, 3, sizeof(*items));
    size_t count = 0;

    if (cpus)
        items[count++] = (struct amount){fleet_text(fleet, RESOURCE_CPU), cpus * INT64_C(1000)};
    if (gpus)
        items[count++] = (struct amount){fleet_text(fleet, FLEET_GPU), gpus};
    items[count++] = (struct amount){fleet_text(fleet, RESOURCE_PODS), pods};
    return (struct amounts){items, count};
}

void fleet_node(struct fleet *fleet, struct node_spec spec)
{
    struct label labels[] = {{FLEET_HOST, spec.name}, {FLEET_ZONE, spec.zone}};
    struct taint taint = {fleet_text(fleet, spec.taint.key), fleet_text(fleet, ""),
                          spec.taint.effect};
    struct node_facts facts = {
        .labels = labels_make(fleet->cluster->strings, fleet->arena, labels, spec.zone ? 2 : 1),
        .allocatable = amounts_of(fleet, spec.gpus, spec.cpus ? spec.cpus : 128, 110),
        .taints = arena_copy(fleet->arena, &taint, 1, sizeof(taint)),
        .taint_count = taint.key ? 1 : 0,
        .places = {{.name = fleet_text(fleet, spec.zone)},
                   {.name = fleet_text(fleet, spec.spine)},
                   {.name = fleet_text(fleet, spec.rack)}},
        .clique = fleet_text(fleet, spec.clique),
        .unreachable = spec.unreachable,
    };

    cluster_put_node(fleet->cluster, spec.name, &facts);
}

void fleet_nodes(struct fleet *fleet, const char *layout)
{
    int rack = 0;
    int spine = 0;

    for (int count = 0; *layout; count++) {
        char *end;

        for (; *layout && strchr(" |/", *layout); layout++) {
            rack += *layout != ' ';
            spine += *layout == '/';
        }
        fleet_node(fleet, (struct node_spec){
                              .name = arena_printf(fleet->arena, "n%d", count),
                              .gpus = (int)strtol(layout, &end, 10),
                              .spine = arena_printf(fleet->arena, "s%d", spine),
                              .rack = arena_printf(fleet->arena, "r%d", rack),
                          });
        layout = end;
    }
}

const struct shape *fleet_shape(struct fleet *fleet, int gpus, int cpus, struct shape draft)
{
    struct shapes *table = &fleet->cluster->shapes;

    draft.requests = amounts_of(fleet, gpus, cpus, 1);
    draft.accelerator = gpus ? fleet_text(fleet, FLEET_GPU) : NULL;
    draft.rules = node_rules_intern(table, fleet->arena, arena_create(),
                                    draft.rules ? draft.rules : &(struct node_rules){0});
    return shape_intern(table, fleet->arena, arena_create(), &draft);
}

const struct shape *fleet_gpus(struct fleet *fleet, int gpus)
{
    return fleet_shape(fleet, gpus, 1, (struct shape){0});
}

static const char *const *one_text(struct fleet *fleet, const char *text)
{
    const char *interned = fleet_text(fleet, text);

    return arena_copy(fleet->arena, &interned, 1, sizeof(interned));
}

struct pod_term fleet_term(struct fleet *fleet, const char *name, const char *topology_key)
{
    struct requirement of_gang = {
        .key = fleet_text(fleet, "gang"),
        .values = one_text(fleet, name),
        .value_count = 1,
    };

    return (struct pod_term){
        .selector = {.items = arena_copy(fleet->arena, &of_gang, 1, sizeof(of_gang)), .count = 1},
        .namespaces = one_text(fleet, "default"),
        .namespace_count = 1,
        .namespace_selector.matches_nothing = true,
        .topology_key = fleet_text(fleet, topology_key),
    };
}

struct gang *fleet_gang(struct fleet *fleet, const char *name, int minimum, struct gang_rules rules)
{
    struct gang_facts facts = {
        .key = arena_strdup(fleet->arena, name),
        .namespace = "default",
        .name = arena_strdup(fleet->arena, name),
        .created = ++fleet->now,
        .minimum = minimum,
        .rules = rules,
    };

    return cluster_add_gang(fleet->cluster, &facts);
}

static int free_index(const struct gang *gang, int from)
{
    for (size_t i = 0; i < gang->pods.count; i++) {
        if (((const struct pod *)gang->pods.items[i])->facts.rank.pod_index == from)
            return free_index(gang, from + 1);
    }
    return from;
}

struct pod *fleet_pods(struct fleet *fleet, struct gang *gang, int count, const struct shape *shape)
{
    struct label label = {"gang", gang->facts.name};
    struct pod_facts facts = {
        .namespace = fleet_text(fleet, "default"),
        .uid = "",
        .labels = labels_make(fleet->cluster->strings, fleet->arena, &label, 1),
        .shape = shape,
        .gang = gang,
        .rank.pod_index = -1,
        .created = fleet->now,
        .started = fleet->now,
        .evictable = true,
        .controlled = true,
    };

    for (int i = 0; i < count; i++) {
        facts.rank.pod_index = free_index(gang, facts.rank.pod_index + 1);
        facts.name = arena_printf(fleet->arena, "%s-%d", gang->facts.name, facts.rank.pod_index);
        list_add(&fleet->pods, cluster_add_pod(fleet->cluster, &facts));
    }
    return count ? fleet->pods.items[fleet->pods.count - count] : NULL;
}

struct gang *fleet_job(struct fleet *fleet, const char *name, int count, int gpus)
{
    struct gang *gang = fleet_gang(fleet, name, count, (struct gang_rules){0});

    fleet_pods(fleet, gang, count, fleet_gpus(fleet, gpus));
    return gang;
}

void fleet_set_timing(struct fleet *fleet, struct gang *gang, struct gang_timing timing)
{
    struct gang_facts facts = gang->facts;

    facts.timing = timing;
    cluster_update_gang(fleet->cluster, gang, &facts);
}

struct pod *fleet_pod(const struct fleet *fleet, const char *name)
{
    for (size_t i = 0; i < fleet->pods.count; i++) {
        struct pod *pod = fleet->pods.items[i];

        if (strcmp(pod->facts.name, name) == 0)
            return pod;
    }
    return NULL;
}

void fleet_run(struct fleet *fleet, struct pod *pod, const char *node)
{
    struct pod_facts facts = pod->facts;

    facts.node = arena_strdup(fleet->arena, node);
    facts.phase = POD_RUNNING;
    facts.started = fleet->now;
    cluster_update_pod(fleet->cluster, pod, &facts);
}

void fleet_set_phase(struct fleet *fleet, struct pod *pod, enum pod_phase phase)
{
    struct pod_facts facts = pod->facts;

    facts.phase = phase;
    cluster_update_pod(fleet->cluster, pod, &facts);
}

void fleet_terminate(struct fleet *fleet, struct pod *pod, int64_t grace)
{
    struct pod_facts facts = pod->facts;

    facts.gone_by = fleet->now + grace;
    cluster_update_pod(fleet->cluster, pod, &facts);
}

void fleet_delete(struct fleet *fleet, struct pod *pod)
{
    list_remove(&fleet->pods, pod);
    cluster_remove_pod(fleet->cluster, pod);
}

void fleet_delete_gang(struct fleet *fleet, struct gang *gang)
{
    while (gang->pods.count)
        fleet_delete(fleet, gang->pods.items[0]);
    cluster_remove_gang(fleet->cluster, gang);
}
