/* Keeps a gang inside the domain that it is pinned to, and off the nodes that it shuns. */
#include "base/arena.h"
#include "base/buffer.h"
#include "base/text.h"
#include "engine/search/problem.h"

static struct filter *open_filter(struct problem *problem)
{
    const struct request *request = problem->request;
    bool shuns = request->shunned && request->shunned->count;

    if (request->layout.pin_level == NO_LEVEL && !shuns)
        return NULL;
    return arena_copy(problem->arena, &(struct filter){.narrows = true}, 1, sizeof(struct filter));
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
    return request->shunned && list_has(request->shunned, topology->nodes[position]) ? 0
                                                                                     : SLOTS_MAX;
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
