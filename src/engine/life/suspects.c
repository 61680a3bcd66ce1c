#include "engine/life/suspects.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/timestamp.h"
#include "engine/state.h"
#include "model/cluster.h"

enum {
    REFUSALS_TO_AVOID = 3,
    SUSPICION_MINUTES = 10, /* From the latest refusal. */
};

/* The map's order, which is that of insertion, is kept the order of `until`. */
struct suspect {
    struct node *node;
    int refusals;
    int64_t until;
};

void suspects_blame(struct engine *engine, const struct pod *pod)
{
    if (pod->facts.started + SUSPICION_MINUTES * MINUTE <= engine->now)
        return;

    struct suspect *suspect = map_remove(&engine->suspects, pod->node->name);

    if (!suspect) {
        suspect = xcalloc(1, sizeof(*suspect));
        suspect->node = cluster_hold_node(engine->cluster, pod->node->name);
    }
    map_put(&engine->suspects, pod->node->name, suspect);
    suspect->until = engine->now + SUSPICION_MINUTES * MINUTE;
    if (++suspect->refusals != REFUSALS_TO_AVOID)
        return;
    cluster_avoid_node(engine->cluster, suspect->node, true);
    engine_act(engine,
               (struct action){
                   .kind = ACTION_AVOIDING,
                   .node = suspect->node,
                   .message = arena_printf(
                       engine->arena,
                       "the kubelet of node %s refused %d pods, so it gets no more for %d minutes",
                       suspect->node->name, REFUSALS_TO_AVOID, SUSPICION_MINUTES),
               });
}

int64_t suspects_next_time(const struct engine *engine)
{
    const struct map_entry *first = map_first(&engine->suspects);

    return first ? ((const struct suspect *)map_value(first))->until : TIME_NEVER;
}

static void acquit_first(struct engine *engine)
{
    struct suspect *suspect = map_value(map_first(&engine->suspects));

    map_remove(&engine->suspects, suspect->node->name);
    if (suspect->node->avoided)
        cluster_avoid_node(engine->cluster, suspect->node, false);
    cluster_drop_node(engine->cluster, suspect->node);
    free(suspect);
}

void suspects_expire(struct engine *engine)
{
    while (suspects_next_time(engine) <= engine->now)
        acquit_first(engine);
}

void suspects_clear(struct engine *engine)
{
    while (map_first(&engine->suspects))
        acquit_first(engine);
}
