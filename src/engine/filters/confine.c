/* Keeps a gang inside the domain that it is pinned to, and off the nodes that it shuns. */
#include "base/arena.h"
#include "base/buffer.h"
#include "base/text.h"
#include "engine/search/problem.h"

struct confine {
    struct filter filter;
    bool *is_shunned; /* By position. */
};

static struct filter *open_filter(struct problem *problem)
{
    const struct request *request = problem->request;
    size_t shunned = request->shunned ? request->shunned->count : 0;

    if (request->layout.pin_level == NO_LEVEL && shunned == 0)
        return NULL;

    struct confine *confine = arena_alloc(problem->arena, 1, sizeof(*confine));

    confine->filter.narrows = true;
    confine->is_shunned = arena_alloc(problem->arena, problem->topology->node_count, sizeof(bool));
    for (size_t i = 0; i < shunned; i++) {
        const struct node *node = request->shunned->items[i];
        int position = topology_position(problem->topology, node->id);

        if (position >= 0)
            confine->is_shunned[position] = true;
    }
    return &confine->filter;
}

static int allow(const struct filter *filter, int member, int position)
{
    const struct topology *topology = filter->problem->topology;
    const struct request *request = filter->problem->request;
    int level = request->layout.pin_level;

    (void)member;
    if (level != NO_LEVEL && text_compare(topology_domain(topology, level, position)->name,
                                          request->layout.pin_domain) != 0)
        return 0;
    return ((const struct confine *)filter)->is_shunned[position] ? 0 : SLOTS_MAX;
}

static void describe(const struct filter *filter, struct buffer *out)
{
    const struct list *shunned = filter->problem->request->shunned;

    if (shunned && shunned->count) {
        buffer_printf(out, "keeping off node %s, which refused it",
                      ((const struct node *)shunned->items[0])->name);
    }
}

const struct filter_type confine_filter = {
    .open = open_filter,
    .limit = allow,
    .allow = allow,
    .describe = describe,
};
