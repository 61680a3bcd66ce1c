#include "engine/ranks.h"

#include "base/arena.h"
#include "base/number.h"
#include "model/ledger.h"
#include "model/pod.h"
#include "model/topology.h"

/* Returns whether a pod is among the ranks of the gang whose first pod is `first`. */
static bool has_rank(const struct pod *pod, const struct pod *first)
{
    if (!roster_exists(pod) && pod->facts.phase != POD_SUCCEEDED)
        return false;
    if (first->facts.subgroup)
        return pod->facts.subgroup;
    return pod->facts.shape->accelerator || !first->facts.shape->accelerator;
}

int ranks_list(struct demand *demand, const struct list *all, struct arena *arena)
{
    const struct gang *gang = demand->request.gang;
    struct list pods = {
        .items = arena_copy(arena, all->items, all->count, sizeof(void *)),
        .count = all->count,
    };
    struct member *anchors = arena_alloc(arena, pods.count, sizeof(*anchors));
    int size =
        demand->request.layout.segment_level == NO_LEVEL ? 0 : gang->facts.rules.segment_size;
    int rank = 0;
    int subgroup = 0;

    list_sort(&pods, pod_compare_rank);
    demand->ready = arena_alloc(arena, pods.count, sizeof(*demand->ready));
    demand->request.anchors = anchors;
    for (size_t i = 0; i < pods.count; i++) {
        struct pod *pod = pods.items[i];
        const struct pod *previous = pods.items[i ? i - 1 : 0];
        bool is_ranked = has_rank(pod, pods.items[0]);
        struct member member = {.pod = pod, .segment = -1};

        subgroup += pod->facts.subgroup != previous->facts.subgroup;
        if (is_ranked && size)
            member.segment = pod->facts.subgroup ? subgroup : rank / size;
        rank += is_ranked;
        if (roster_has_node(pod)) {
            member.node = pod->hold->node;
            anchors[demand->request.anchor_count++] = member;
        } else if (roster_is_choosable(pod)) {
            demand->ready[demand->ready_count++] = member;
        }
    }
    return rank;
}

int ranks_in_whole_segments(const struct demand *demand, int need)
{
    int size = demand->request.layout.segment_size;
    int ranked = 0;
    int placed = 0;

    while (ranked < demand->ready_count && demand->ready[ranked].segment >= 0)
        ranked++;

    int count = (int)max64(0, need - (demand->ready_count - ranked));

    for (size_t i = 0; i < demand->role_count; i++) {
        for (int at = 0, lack = demand->roles[i].count; at < ranked && lack > 0; at++) {
            lack -= demand->ready[at].pod->facts.role == demand->roles[i].role;
            count = (int)max64(
                count, demand->ready[at].pod->facts.role == demand->roles[i].role ? at + 1 : 0);
        }
    }
    for (int i = 0; i < demand->request.anchor_count; i++)
        placed += demand->request.anchors[i].segment >= 0;
    /* Replacements only fill the gaps in segments that have begun. */
    if (placed % size != 0 && count <= ranked)
        return (int)min64(count + (size - (placed + count) % size) % size, ranked);
    return count + (size - count % size) % size;
}

struct obstacle ranks_check_segments(const struct demand *demand, const struct gang *gang,
                                     int ranked, struct arena *arena)
{
    int size = gang->facts.rules.segment_size;
    int members = demand->ready_count + demand->request.anchor_count;
    int unranked = (int)max64(0, members - ranked);
    int wanted = ranks_in_whole_segments(demand, demand->need);

    if (ranked % size != 0 && (gang->facts.minimum - unranked) % size != 0) {
        return (struct obstacle){REASON_INVALID,
                                 arena_printf(arena,
                                              "its %d ranks do not divide into segments of \"%d\"",
                                              ranked, size)};
    }
    if (wanted > demand->ready_count || (wanted > 0 && demand->ready[wanted - 1].segment < 0)) {
        return (struct obstacle){
            REASON_WAITING_FOR_PODS,
            arena_printf(arena, "it has too few pods for a whole segment of %d", size)};
    }
    return (struct obstacle){0};
}
