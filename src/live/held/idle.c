#include "live/held/idle.h"

#include "api/pods/requests.h"
#include "base/arena.h"
#include "base/number.h"
#include "live/held/held.h"
#include "live/status/statuses.h"
#include "live/term.h"
#include "model/cluster.h"
#include "model/ledger.h"
#include "report/metrics.h"

/* Counts what is bound to a gang that does not run. Returns the fewest accelerators that one of its
 * pods waits for, or INT64_MAX. */
static int64_t count_gang(const struct term *term, const struct gang *gang, struct census *census)
{
    int64_t *idle = census->idle_gpus;
    int64_t short_since = engine_run_times(term->engine, gang).short_since;
    enum gang_state state = engine_state(gang);
    bool in_line = reason_is_of_the_cluster(statuses_reason(term->statuses, gang));
    int64_t least = INT64_MAX;

    if (state != GANG_WAITING && state != GANG_BINDING)
        return least;
    for (size_t i = 0; i < gang->pods.count; i++) {
        const struct pod *pod = gang->pods.items[i];
        int64_t gpus = pod_gpus(pod);

        if (pod_is_active(pod) && short_since)
            census->longest_shortfall = max64(census->longest_shortfall, census->now - short_since);
        if (pod_is_active(pod))
            idle[IDLE_STRANDED] = add_saturating(idle[IDLE_STRANDED], gpus);
        else if (in_line && gpus > 0 && pod_is_unbound(pod))
            least = min64(least, gpus);
    }
    return least;
}

static void count_node(const struct ledger *ledger, const struct node *node,
                       const struct held_node *held, int64_t least_asked, struct census *census)
{
    int64_t *idle = census->idle_gpus;
    const char *accelerator = requests_accelerator(&node->facts.allocatable);
    int64_t left = accelerator ? max64(ledger_free(ledger, node, accelerator), 0) : 0;
    int64_t gpus = accelerator ? amounts_get(&node->facts.allocatable, accelerator) : 0;

    census->gpus = add_saturating(census->gpus, gpus);
    census->used_gpus = add_saturating(census->used_gpus, max64(gpus - left, 0));
    if (held)
        idle[IDLE_HELD] = add_saturating(idle[IDLE_HELD], min64(left, held->gpus));
    else if (least_asked != INT64_MAX && left < least_asked)
        idle[IDLE_FRAGMENTED] = add_saturating(idle[IDLE_FRAGMENTED], left);
}

void idle_count(const struct term *term, struct census *census)
{
    const struct cluster *cluster = term->replica.cluster;
    struct arena *arena = arena_create();
    struct map held = held_nodes(term, arena);
    int64_t least = INT64_MAX;

    for (size_t i = 0; i < cluster->gangs.count; i++)
        least = min64(least, count_gang(term, cluster->gangs.items[i], census));
    for (size_t i = 0; i < cluster->nodes.count; i++) {
        const struct node *node = cluster->nodes.items[i];

        if (node && node->present)
            count_node(cluster->ledger, node, map_get(&held, node->name), least, census);
    }
    map_clear(&held, NULL);
    arena_destroy(arena);
}
