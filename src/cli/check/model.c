/* What Muster would make of the jobs and nodes that the cluster has now. */
#include "cli/check/inspection.h"

#include "base/arena.h"
#include "base/text.h"
#include "model/cluster.h"
#include "model/topology.h"

#define SEE_THE_PLAN "muster plan --live names each."

/* How many gangs are named. */
enum {
    NAMED_MAX = 10
};

static const char *why_invalid(const struct gang *gang)
{
    if (gang->facts.obstacle.reason == REASON_INVALID)
        return gang->facts.obstacle.message;
    for (size_t i = 0; i < gang->pods.count; i++) {
        const struct obstacle *own = &((const struct pod *)gang->pods.items[i])->facts.obstacle;

        if (own->reason == REASON_INVALID)
            return own->message;
    }
    return NULL;
}

static void report_invalid(struct inspection *inspection, struct list *gangs)
{
    struct arena *arena = inspection->arena;

    list_sort(gangs, gang_compare_names);
    for (size_t i = 0; i < gangs->count && i < NAMED_MAX; i++) {
        const struct gang *gang = gangs->items[i];

        inspection_add(
            inspection, GRAVITY_OBSTACLE,
            arena_printf(arena, "Muster would bind no pod of %s/%s: %s.", gang->facts.namespace,
                         gang->facts.name, why_invalid(gang)),
            "Change its manifest, or let it finish first; pods that run are left alone.");
    }
    if (gangs->count > NAMED_MAX)
        inspection_add(inspection, GRAVITY_OBSTACLE,
                       arena_printf(arena, "Nor any of %zu more.", gangs->count - NAMED_MAX),
                       SEE_THE_PLAN);
}

static void inspect_gangs(struct inspection *inspection, const struct list *gangs)
{
    struct list invalid = {0};
    int warned = 0;

    for (size_t i = 0; i < gangs->count; i++) {
        struct gang *gang = gangs->items[i];

        if (gang->facts.closed)
            continue;
        if (why_invalid(gang))
            list_add(&invalid, gang);
        warned += gang->facts.warning_count > 0;
    }
    report_invalid(inspection, &invalid);
    if (warned > 0)
        inspection_add(inspection, GRAVITY_NOTE,
                       arena_printf(inspection->arena,
                                    "Muster would not honour some settings of %d gang%s.", warned,
                                    plural(warned)),
                       SEE_THE_PLAN);
    list_free(&invalid);
}

void inspect_model(struct inspection *inspection, struct cluster *cluster)
{
    const struct topology *topology = cluster_topology(cluster);

    inspect_gangs(inspection, &cluster->gangs);
    if (topology->node_count > 1 && topology->node_level == CLUSTER_LEVEL + 1)
        inspection_add(inspection, GRAVITY_NOTE,
                       "No node has a label that Muster takes for a zone, spine, rack or NVLink "
                       "domain, so it cannot keep a gang close.",
                       "Label them with muster.dev/rack, or name your labels in topology.levels.");
}
