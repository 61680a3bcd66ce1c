#include "engine/search/refine.h"

#include "engine/devices/slots.h"
#include "engine/search/problem.h"
#include "model/cluster.h"
#include "model/ledger.h"

/* Beyond so many, fewer domains are not looked for one by one. */
enum {
    DOMAINS_MAX = 16
};

struct refiner {
    struct searcher *searcher;
    struct request request; /* With the nearness that has been reached. */
    struct outcome best;
    plain_search *again;
    struct arena *arena;
};

/* Goes by runs of equal pods on one node, so for unlike pods it may say yes too soon. */
static bool best_has(const struct refiner *refiner, struct nearness nearness)
{
    const struct request *request = &refiner->request;
    struct node *const *nodes = refiner->best.answer.nodes;
    struct asker asker = {.gang = request->gang, .access = request->access, .nearness = nearness};

    for (int first = 0, end = 0; first < request->member_count; first = end) {
        const struct shape *shape = request->members[first].pod->facts.shape;

        while (end < request->member_count && nodes[end] == nodes[first] &&
               request->members[end].pod->facts.shape == shape)
            end++;
        if (devices_slots(refiner->searcher->ledger, shape, nodes[first], asker) < end - first)
            return false;
    }
    return true;
}

static bool find_with(struct refiner *refiner, struct nearness nearness)
{
    struct request request = refiner->request;

    request.layout.nearness = nearness;

    struct outcome found = refiner->again(refiner->searcher, &request, refiner->arena);
    int64_t steps = refiner->best.answer.steps + found.answer.steps;
    bool is_better =
        found.answer.verdict == VERDICT_FITS && cost_compare(&found.cost, &refiner->best.cost) <= 0;

    if (is_better) {
        found.answer.surplus = refiner->best.answer.surplus;
        refiner->best = found;
    }
    refiner->best.answer.steps = steps;
    return is_better;
}

static int most_options(const struct request *request)
{
    int64_t most = 1;

    for (int member = 0; member < request->member_count; member++) {
        const struct shape *shape = request->members[member].pod->facts.shape;

        for (size_t i = 0; i < shape->claim_count; i++) {
            for (int j = 0; j < shape->claims[i]->request_count; j++)
                most = max64(most, shape->claims[i]->requests[j].option_count);
        }
    }
    return (int)most;
}

static void refine_options(struct refiner *refiner)
{
    struct nearness nearness = refiner->request.layout.nearness;
    int most = most_options(&refiner->request);

    for (nearness.options = 1; nearness.options < most; nearness.options++) {
        if (best_has(refiner, nearness) || find_with(refiner, nearness)) {
            refiner->request.layout.nearness = nearness;
            return;
        }
    }
}

static void refine_domains(struct refiner *refiner, enum link_level link)
{
    struct nearness nearness = refiner->request.layout.nearness;

    nearness.link = link;
    nearness.most = 1;
    while (nearness.most <= DOMAINS_MAX && !best_has(refiner, nearness))
        nearness.most++;
    for (nearness.most--; nearness.most > 0; nearness.most--) {
        if (!best_has(refiner, nearness) && !find_with(refiner, nearness))
            return;
    }
}

struct answer refine(struct searcher *searcher, const struct request *request, struct outcome found,
                     plain_search *again, struct arena *arena)
{
    struct refiner refiner = {searcher, *request, found, again, arena};
    bool has_links = searcher->ledger->cluster->devices.linked_nodes > 0;

    refine_options(&refiner);
    if (request->layout.nearness.most == 0 && (has_links || request->layout.prefers_roots))
        refine_domains(&refiner, request->layout.prefers_roots ? LINK_PCIE : LINK_NVLINK);
    return refiner.best.answer;
}
