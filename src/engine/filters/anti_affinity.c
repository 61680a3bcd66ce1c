/* Required pod anti-affinity, both ways: a member keeps away from the pods that its terms match,
 * and from the pods whose terms match it. */
#include "base/arena.h"
#include "base/buffer.h"
#include "engine/filters/tally.h"
#include "engine/search/problem.h"
#include "model/ledger.h"
#include "model/pod.h"

struct rule {
    struct rule *next;
    struct tally matched; /* Pods that the term matches; counted only for a member's own term. */
    struct tally owners;  /* Pods that have the term. */
    const struct pod *example; /* A held pod that has it, or NULL. */
};

struct anti_affinity {
    struct filter filter;
    struct rule *rules;
};

static bool has_terms(const struct shape *shape)
{
    return shape->anti_affinity.count > 0;
}

static bool matches_a_member(const struct problem *problem, const struct pod_term *term)
{
    uint64_t digest = selector_digest(&term->selector);

    for (int member = 0; member < problem->request->member_count; member++) {
        const struct pod *pod = problem->request->members[member].pod;

        if ((pod->facts.labels.digest & digest) == digest &&
            term_matches(problem->ledger->cluster, term, pod))
            return true;
    }
    return false;
}

static struct rule *add_rule(struct problem *problem, struct rule *next, const struct shape *shape,
                             const struct pod_term *term)
{
    struct rule *rule = arena_alloc(problem->arena, 1, sizeof(*rule));

    rule->next = next;
    tally_open(&rule->matched, problem, shape, term);
    rule->owners = rule->matched;
    rule->owners.counts = arena_alloc(problem->arena, rule->matched.grouping->count, sizeof(int));
    return rule;
}

/* Counts a held pod. The first in a domain makes that domain's nodes exceptions. */
static void count_held(struct problem *problem, struct tally *tally, int position)
{
    if (tally_at(tally, position) == 0) {
        int at = position;

        do {
            list_add(&problem->exceptions, problem->topology->nodes[at]);
            at = tally->grouping->next_at[at];
        } while (at != position);
    }
    tally_add(tally, position, 1);
}

static void count_matched(struct problem *problem, struct rule *rule)
{
    size_t cursor = 0;
    int position;

    while (tally_next_hold(problem, rule->matched.term, &cursor, &position))
        count_held(problem, &rule->matched, position);
}

static void count_owners(struct problem *problem, struct rule *rules)
{
    const struct ledger *ledger = problem->ledger;

    for (size_t i = 0; i < ledger->entry_count; i++) {
        const struct hold *hold = ledger->entries[i].hold;

        for (struct rule *rule = rules; rule && has_terms(hold->shape); rule = rule->next) {
            int position = topology_position(problem->topology, hold->node->id);

            if (rule->owners.owner == hold->shape && position >= 0) {
                count_held(problem, &rule->owners, position);
                rule->example = hold->pod;
            }
        }
    }
    problem->steps += (int64_t)ledger->entry_count;
}

static struct filter *open_filter(struct problem *problem)
{
    const struct list *guards = &problem->ledger->guards;
    struct list own = member_shapes(problem, has_terms);
    struct rule *rules = NULL;
    bool any_held = false;

    for (size_t i = 0; i < guards->count; i++) {
        const struct shape *shape = ((const struct guard *)guards->items[i])->shape;

        for (size_t j = 0; j < shape->anti_affinity.count; j++) {
            if (!matches_a_member(problem, &shape->anti_affinity.items[j]))
                continue;
            any_held = true;
            if (!list_has(&own, shape))
                rules = add_rule(problem, rules, shape, &shape->anti_affinity.items[j]);
        }
    }
    for (size_t i = 0; i < own.count; i++) {
        const struct shape *shape = own.items[i];

        for (size_t j = 0; j < shape->anti_affinity.count; j++) {
            rules = add_rule(problem, rules, shape, &shape->anti_affinity.items[j]);
            count_matched(problem, rules);
        }
    }
    list_free(&own);
    if (!rules)
        return NULL;
    if (any_held)
        count_owners(problem, rules);

    struct anti_affinity made = {.filter = {.particular = true}, .rules = rules};

    for (const struct rule *rule = rules; rule; rule = rule->next)
        made.filter.narrows |= rule->matched.grouping->has_gaps;
    return arena_copy(problem->arena, &made, 1, sizeof(made));
}

static struct rule *rules_of(const struct filter *filter)
{
    return ((const struct anti_affinity *)filter)->rules;
}

static bool alike(const struct filter *filter, int a, int b)
{
    for (const struct rule *rule = rules_of(filter); rule; rule = rule->next) {
        if (rule->matched.matches[a] != rule->matched.matches[b])
            return false;
    }
    return true;
}

static int usual_limit(const struct filter *filter, int member)
{
    for (const struct rule *rule = rules_of(filter); rule; rule = rule->next) {
        if (rule->matched.matches[member] && tally_is_of(&rule->matched, filter->problem, member))
            return 1;
    }
    return SLOTS_MAX;
}

static int allow(const struct filter *filter, int member, int position)
{
    int most = SLOTS_MAX;

    for (const struct rule *rule = rules_of(filter); rule; rule = rule->next) {
        bool owns = tally_is_of(&rule->matched, filter->problem, member);
        bool matches = rule->matched.matches[member];
        int matched = tally_at(&rule->matched, position);

        if ((owns && matched > 0) || (matches && tally_at(&rule->owners, position) > 0))
            return 0;
        if (owns && matches && matched == 0)
            most = 1;
    }
    return most;
}

static void count_pods(struct filter *filter, int member, int position, int count)
{
    for (struct rule *rule = rules_of(filter); rule; rule = rule->next) {
        if (rule->matched.matches[member])
            tally_add(&rule->matched, position, count);
        if (tally_is_of(&rule->owners, filter->problem, member))
            tally_add(&rule->owners, position, count);
    }
}

static bool has_room(const struct filter *filter, int member, int count, struct supply supply)
{
    for (const struct rule *rule = rules_of(filter); rule; rule = rule->next) {
        if (!rule->matched.matches[member] || !tally_is_of(&rule->matched, filter->problem, member))
            continue;

        int unbounded = grouping_sum(rule->matched.grouping, supply);

        if (unbounded + rule->matched.grouping->supplied_count < count)
            return false;
    }
    return true;
}

/* Returns a held pod that the rule's term, which is a member's, keeps it away from; or NULL. */
static const struct pod *find_avoided(struct problem *problem, const struct rule *rule)
{
    size_t cursor = 0;
    int position;

    for (const struct hold *hold;
         (hold = tally_next_hold(problem, rule->matched.term, &cursor, &position));) {
        if (tally_at(&rule->matched, position) > 0)
            return hold->pod;
    }
    return NULL;
}

static void describe(const struct filter *filter, struct buffer *out)
{
    for (const struct rule *rule = rules_of(filter); rule; rule = rule->next) {
        const struct pod *pod = rule->example ? rule->example : find_avoided(filter->problem, rule);

        if (pod) {
            buffer_printf(out, "%s pod %s/%s over %s",
                          rule->example ? "the anti-affinity of" : "anti-affinity to",
                          pod->facts.namespace, pod->facts.name, rule->matched.term->topology_key);
            return;
        }
    }
    buffer_printf(out, "pod anti-affinity over %s", rules_of(filter)->matched.term->topology_key);
}

const struct filter_type anti_affinity_filter = {
    .open = open_filter,
    .alike = alike,
    .limit = allow,
    .usual_limit = usual_limit,
    .allow = allow,
    .count = count_pods,
    .has_room = has_room,
    .describe = describe,
};
