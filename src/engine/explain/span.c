#include "engine/explain/span.h"

#include <stdlib.h>

#include "base/arena.h"
#include "base/number.h"
#include "base/text.h"
#include "engine/devices/span.h"
#include "engine/filters/together.h"
#include "model/cluster.h"
#include "model/ledger.h"

static bool has_place(const struct topology *topology, const struct pod *pod)
{
    return pod->hold && pod->hold->kind != HOLD_TERMINATING &&
           topology_position(topology, pod->hold->node->id) >= 0;
}

static int compare_domains(const void *first, const void *second, void *context)
{
    const int *domain_at = context;
    int a = *(const int *)first;
    int b = *(const int *)second;

    return domain_at[a] != domain_at[b] ? compare64(domain_at[a], domain_at[b]) : compare64(a, b);
}

static void count_domains(struct span *span, int level, int *positions, int count)
{
    int kept = 0;

    qsort_r(positions, count, sizeof(int), compare_domains,
            (void *)span->topology->levels[level].domain_at);
    for (int i = 0; i < count; i++) {
        if (kept == 0 ||
            !together_at_level(span->topology, level, positions[kept - 1], positions[i]))
            positions[kept++] = positions[i];
    }
    span->counts[level] = kept;
    span->firsts[level] = positions;
}

struct span span_measure(struct cluster *cluster, const struct gang *gang, struct arena *arena)
{
    struct span span = {.topology = cluster_topology(cluster)};
    int *positions = arena_alloc(arena, gang->pods.count, sizeof(int));
    int count = 0;
    bool by_accelerators = false;

    for (size_t i = 0; i < gang->pods.count; i++) {
        const struct pod *pod = gang->pods.items[i];

        span.pods += has_place(span.topology, pod);
        by_accelerators |= has_place(span.topology, pod) && pod->facts.shape->accelerator;
    }
    for (size_t i = 0; i < gang->pods.count; i++) {
        const struct pod *pod = gang->pods.items[i];

        if (has_place(span.topology, pod) && (pod->facts.shape->accelerator || !by_accelerators))
            positions[count++] = topology_position(span.topology, pod->hold->node->id);
    }
    for (int level = 0; level < span.topology->level_count; level++) {
        count_domains(&span, level, arena_copy(arena, positions, count, sizeof(int)), count);
        if (span.counts[level] == 1)
            span.within = level;
    }
    for (int link = 0; link < LINK_COUNT; link++)
        span.links[link] = devices_span(cluster->ledger, gang, (enum link_level)link);
    return span;
}

const char *span_within(const struct span *span)
{
    for (int link = 0; link < LINK_COUNT; link++) {
        if (span->links[link] == 1)
            return link_name((enum link_level)link);
    }
    return span->topology->levels[span->within].name;
}

const char *span_summary(struct cluster *cluster, const struct gang *gang, struct arena *arena)
{
    struct span span = span_measure(cluster, gang, arena);
    const struct topology *topology = span.topology;
    int nodes = span.counts[topology->node_level];

    if (span.pods == 0)
        return "none of its pods is on a node";
    if (span.within == CLUSTER_LEVEL)
        return arena_printf(arena, "%d pods on %d nodes", span.pods, nodes);
    return arena_printf(arena, "%d pod%s %s %s %s", span.pods, plural(span.pods),
                        nodes == 1 ? "on" : "in", topology->levels[span.within].name,
                        topology_domain(topology, span.within, span.firsts[span.within][0])->name);
}
