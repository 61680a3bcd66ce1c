#include "live/held/intruders.h"

#include "api/store.h"
#include "base/arena.h"
#include "base/log.h"
#include "base/number.h"
#include "engine/engine.h"
#include "live/held/held.h"
#include "live/status/events.h"
#include "live/term.h"
#include "model/cluster.h"
#include "model/ledger.h"
#include "report/metrics.h"

/* What was held on one node. */
struct stake {
    const char *holder;
    int64_t spare; /* The accelerators that were not. */
    int64_t from;
};

/* Returns the pods of other schedulers that would be in the way on a node. */
static struct list rivals_on(const struct cluster *cluster, const struct node *node, int64_t from)
{
    const struct list *holds = &cluster->ledger->accounts[node->id].holds;
    struct list pods = {0};

    for (size_t i = 0; i < holds->count; i++) {
        const struct pod *pod = ((const struct hold *)holds->items[i])->pod;

        if (pod && !pod->facts.evictable && pod_gpus(pod) > 0 &&
            !(pod->facts.ends_by && pod->facts.ends_by <= from))
            list_add(&pods, (void *)pod);
    }
    return pods;
}

static void report(struct term *term, struct arena *arena, const struct pod *pod,
                   const char *holder)
{
    const struct pod_facts *facts = &pod->facts;
    const char *scheduler = store_pod_scheduler(pod);
    struct object_ref node = {&kinds[KIND_NODE], NULL, facts->node, facts->node, "", NULL};

    term->replica.metrics->counters[COUNT_INTRUDERS]++;
    log_write(term->replica.log, LOG_WARNING, "another scheduler took held GPUs", "namespace",
              facts->namespace, "pod", facts->name, "node", facts->node, "scheduler", scheduler,
              "heldFor", holder, NULL);
    events_add(term->events, &node, EVENT_WARNING, "HeldGPUsTaken",
               arena_printf(arena, "the pod %s/%s of %s took GPUs that were held for %s",
                            facts->namespace, facts->name, scheduler, holder));
}

static void check_node(struct intruders *intruders, struct term *term, const struct node *node,
                       const struct stake *stake)
{
    struct list pods = rivals_on(term->replica.cluster, node, stake->from);
    int64_t taken = 0;

    for (size_t i = 0; i < pods.count; i++)
        taken = add_saturating(taken, pod_gpus(pods.items[i]));
    for (size_t i = 0; i < pods.count && taken > stake->spare; i++) {
        const struct pod *pod = pods.items[i];

        if (!map_get(&intruders->pods, pod->facts.uid))
            report(term, intruders->arena, pod, stake->holder);
    }
    list_free(&pods);
}

static const char *holder_of(struct arena *arena, const struct term *term,
                             const struct held_node *held)
{
    const struct gang *gang = engine_reservation(term->engine).gang;

    if (held->window)
        return arena_printf(arena, "the reservation %s", held->window->name);
    return arena_printf(arena, "the gang %s/%s", gang->facts.namespace, gang->facts.name);
}

static void remember(struct intruders *intruders, const struct term *term,
                     const struct held_node *held)
{
    struct stake *stake = arena_alloc(intruders->arena, 1, sizeof(*stake));
    struct list pods = rivals_on(term->replica.cluster, held->node, 0);

    *stake = (struct stake){
        .holder = holder_of(intruders->arena, term, held),
        .spare = node_gpus(held->node) - held->gpus,
        .from = held->from,
    };
    map_put(&intruders->held, held->node->name, stake);
    for (size_t i = 0; i < pods.count; i++)
        map_put(&intruders->pods, ((const struct pod *)pods.items[i])->facts.uid, stake);
    list_free(&pods);
}

/* It goes by the last look, since the engine may have left a node to its intruder already. */
void intruders_review(struct intruders *intruders, struct term *term, const struct map *held)
{
    for (struct map_entry *entry = map_first(&intruders->held); entry; entry = map_next(entry)) {
        const struct node *node = cluster_find_node(term->replica.cluster, map_key(entry));

        if (node)
            check_node(intruders, term, node, map_value(entry));
    }
    intruders_clear(intruders);
    intruders->arena = arena_create();
    for (struct map_entry *entry = map_first(held); entry; entry = map_next(entry))
        remember(intruders, term, map_value(entry));
}

void intruders_clear(struct intruders *intruders)
{
    map_clear(&intruders->held, NULL);
    map_clear(&intruders->pods, NULL);
    arena_destroy(intruders->arena);
    intruders->arena = NULL;
}
