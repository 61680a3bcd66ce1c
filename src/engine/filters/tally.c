#include "engine/filters/tally.h"

#include "base/arena.h"
#include "engine/search/problem.h"
#include "model/cluster.h"
#include "model/ledger.h"

static bool covers_namespace(const struct cluster *cluster, const struct pod_term *term,
                             const char *namespace)
{
    for (size_t i = 0; i < term->namespace_count; i++) {
        if (term->namespaces[i] == namespace)
            return true;
    }
    if (term->namespace_selector.matches_nothing)
        return false;

    const struct labels *labels = map_get(&cluster->namespaces, namespace);

    return selector_matches(&term->namespace_selector, labels ? labels : &(struct labels){0},
                            namespace);
}

bool term_matches(const struct cluster *cluster, const struct pod_term *term, const struct pod *pod)
{
    return selector_matches(&term->selector, &pod->facts.labels, NULL) &&
           covers_namespace(cluster, term, pod->facts.namespace);
}

bool terms_all_match(const struct cluster *cluster, const struct pod_terms *terms,
                     const struct pod *pod)
{
    for (size_t i = 0; i < terms->count; i++) {
        if (!term_matches(cluster, &terms->items[i], pod))
            return false;
    }
    return true;
}

void tally_open(struct tally *tally, struct problem *problem, const struct shape *owner,
                const struct pod_term *term)
{
    const struct request *request = problem->request;
    struct cluster *cluster = problem->ledger->cluster;

    *tally = (struct tally){
        .owner = owner,
        .term = term,
        .grouping = grouping_by_label(&problem->searcher->groupings, cluster, term->topology_key),
        .matches = arena_alloc(problem->arena, request->member_count, sizeof(bool)),
    };
    tally->counts = arena_alloc(problem->arena, tally->grouping->count, sizeof(int));
    for (int member = 0; member < request->member_count; member++) {
        tally->matches[member] = term_matches(cluster, term, request->members[member].pod);
        tally->matches_any |= tally->matches[member];
    }
}

const struct hold *tally_next_hold(struct problem *problem, const struct pod_term *term,
                                   size_t *cursor, int *position)
{
    const struct ledger *ledger = problem->ledger;
    uint64_t digest = selector_digest(&term->selector);

    while (*cursor < ledger->entry_count) {
        const struct entry_digest *entry = &ledger->entries[(*cursor)++];

        if ((entry->labels & digest) != digest)
            continue;
        problem->steps++;
        if (!entry->hold->pod || !term_matches(ledger->cluster, term, entry->hold->pod))
            continue;
        *position = topology_position(problem->topology, entry->hold->node->id);
        if (*position >= 0)
            return entry->hold;
    }
    return NULL;
}

void tally_count_holds(struct tally *tally, struct problem *problem)
{
    size_t cursor = 0;
    int position;

    while (tally_next_hold(problem, tally->term, &cursor, &position))
        tally_add(tally, position, 1);
}

bool tally_add(struct tally *tally, int position, int count)
{
    int group = tally->grouping->group_at[position];

    if (group >= 0)
        tally->counts[group] += count;
    return group >= 0;
}

int tally_at(const struct tally *tally, int position)
{
    int group = tally->grouping->group_at[position];

    return group >= 0 ? tally->counts[group] : -1;
}

bool tally_is_of(const struct tally *tally, const struct problem *problem, int member)
{
    return problem->request->members[member].pod->facts.shape == tally->owner;
}

struct list member_shapes(const struct problem *problem, bool (*has_terms)(const struct shape *))
{
    struct list shapes = {0};

    for (int member = 0; member < problem->request->member_count; member++) {
        const struct shape *shape = problem->request->members[member].pod->facts.shape;

        if (has_terms(shape) && !list_has(&shapes, shape))
            list_add(&shapes, (void *)shape);
    }
    return shapes;
}
