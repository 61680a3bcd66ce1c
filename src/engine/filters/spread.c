/* Topology spread constraints.
 *
 * kube-scheduler lets a pod raise its domain to at most `maxSkew` above the emptiest one. Placing
 * pods lowest domain first always gets as far as any order can, so it is enough to check the end:
 * the emptiest domain must come within `maxSkew` of the highest count that a pod was placed at.
 * That frees the search to fill one node at a time. */
#include "base/arena.h"
#include "base/buffer.h"
#include "engine/filters/tally.h"
#include "engine/search/problem.h"
#include "model/ledger.h"
#include "model/pod.h"

struct rule {
    struct rule *next;
    const struct spread_rule *spread;
    struct tally tally;
    bool *eligible; /* By position. */
    int *domains;   /* The groups that have an eligible node. */
    int domain_count;
    int lowest;   /* The emptiest domain's count at the start. */
    int ceiling;  /* No pod can be placed at a higher count than this. */
    int unplaced; /* Members that match, and have no node yet. */
    int *peaks;   /* A stack: after each step of its own pods, the highest count so far. */
    int depth;
};

struct spread {
    struct filter filter;
    struct rule *rules;
};

static bool has_terms(const struct shape *shape)
{
    return shape->spread_count > 0;
}

static bool is_eligible(const struct node *node, const struct shape *shape,
                        const struct spread_rule *spread)
{
    for (size_t i = 0; i < shape->spread_count; i++) {
        if (!labels_get(&node->facts.labels, shape->spreads[i].term.topology_key))
            return false;
    }
    for (size_t i = 0; spread->honours_affinity && i < shape->rules->choice_count; i++) {
        const struct node_choice *choice = &shape->rules->choices[i];

        if (!choice->of_volume && !node_meets_choice(node, choice))
            return false;
    }
    return !spread->honours_taints || !node_untolerated_taint(node, shape->rules);
}

static bool any_shape(const struct shape *shape)
{
    (void)shape;
    return true;
}

/* Finds the eligible nodes and domains, and returns for each group the most members it holds. */
static int *survey(struct problem *problem, struct rule *rule)
{
    const struct grouping *grouping = rule->tally.grouping;
    struct list shapes = member_shapes(problem, any_shape);
    int *capacities = arena_alloc(problem->arena, grouping->count, sizeof(int));
    bool *listed = arena_alloc(problem->arena, grouping->count, sizeof(bool));

    for (int position = 0; position < problem->topology->node_count; position++) {
        const struct node *node = problem->topology->nodes[position];
        int group = grouping->group_at[position];

        rule->eligible[position] = is_eligible(node, rule->tally.owner, rule->spread);
        if (!rule->eligible[position])
            continue;
        if (!listed[group])
            rule->domains[rule->domain_count++] = group;
        listed[group] = true;
        for (size_t i = 0; i < shapes.count && capacities[group] < rule->unplaced; i++)
            capacities[group] += fit_slots(problem->ledger, shapes.items[i], node, problem->asker);
    }
    problem->steps += problem->topology->node_count;
    list_free(&shapes);
    return capacities;
}

/* Returns whether the unplaced members could raise every domain to `height`. */
static bool can_reach(const struct rule *rule, int height, const int *capacities)
{
    int64_t needed = 0;

    if (rule->domain_count < rule->spread->min_domains || rule->domain_count == 0)
        return height <= 0;
    for (int i = 0; height > rule->lowest && i < rule->domain_count; i++) {
        int lack = height - rule->tally.counts[rule->domains[i]];

        needed += max64(0, lack);
        if (needed > rule->unplaced || (capacities && lack > capacities[rule->domains[i]]))
            return false;
    }
    return true;
}

static void count_holds(struct problem *problem, struct rule *rule)
{
    const struct selector *selector = &rule->spread->term.selector;
    size_t cursor = 0;
    int position;

    for (const struct hold *hold;
         selector->count &&
         (hold = tally_next_hold(problem, rule->tally.term, &cursor, &position));) {
        if (hold->kind != HOLD_TERMINATING && rule->eligible[position])
            tally_add(&rule->tally, position, 1);
    }
    rule->lowest = rule->domain_count ? INT32_MAX : 0;
    for (int i = 0; i < rule->domain_count; i++)
        rule->lowest = (int)min64(rule->lowest, rule->tally.counts[rule->domains[i]]);
}

static struct rule *open_rule(struct problem *problem, const struct shape *shape,
                              const struct spread_rule *spread)
{
    struct rule *rule = arena_alloc(problem->arena, 1, sizeof(*rule));
    int members = problem->request->member_count;
    int height = 0;

    rule->spread = spread;
    tally_open(&rule->tally, problem, shape, &spread->term);
    rule->eligible = arena_alloc(problem->arena, problem->topology->node_count, sizeof(bool));
    rule->domains = arena_alloc(problem->arena, rule->tally.grouping->count, sizeof(int));
    rule->peaks = arena_alloc(problem->arena, members + 1, sizeof(int));
    for (int member = 0; member < members; member++) {
        rule->tally.matches[member] &= spread->term.selector.count > 0;
        rule->unplaced += rule->tally.matches[member];
    }

    const int *capacities = survey(problem, rule);

    count_holds(problem, rule);
    while (can_reach(rule, height + 1, capacities))
        height++;
    rule->ceiling = (int)min64((int64_t)height + spread->max_skew, INT32_MAX);
    return rule;
}

static struct filter *open_filter(struct problem *problem)
{
    struct list shapes = member_shapes(problem, has_terms);
    struct spread made = {.filter = {.narrows = true, .particular = true}};

    for (size_t i = 0; i < shapes.count; i++) {
        const struct shape *shape = shapes.items[i];

        for (size_t j = 0; j < shape->spread_count; j++) {
            struct rule *rule = open_rule(problem, shape, &shape->spreads[j]);

            rule->next = made.rules;
            made.rules = rule;
        }
    }
    list_free(&shapes);
    return made.rules ? arena_copy(problem->arena, &made, 1, sizeof(made)) : NULL;
}

static struct rule *rules_of(const struct filter *filter)
{
    return ((const struct spread *)filter)->rules;
}

static bool alike(const struct filter *filter, int a, int b)
{
    for (const struct rule *rule = rules_of(filter); rule; rule = rule->next) {
        if (rule->tally.matches[a] != rule->tally.matches[b])
            return false;
    }
    return true;
}

static int headroom(const struct rule *rule, int member, int count_there)
{
    if (count_there < 0 || count_there > rule->ceiling)
        return 0;
    return rule->tally.matches[member] ? (int)min64(rule->ceiling - count_there, SLOTS_MAX)
                                       : SLOTS_MAX;
}

static int allow(const struct filter *filter, int member, int position)
{
    int64_t most = SLOTS_MAX;

    for (const struct rule *rule = rules_of(filter); rule; rule = rule->next) {
        if (tally_is_of(&rule->tally, filter->problem, member))
            most = min64(most, headroom(rule, member, tally_at(&rule->tally, position)));
    }
    return (int)most;
}

static void count_pods(struct filter *filter, int member, int position, int count)
{
    for (struct rule *rule = rules_of(filter); rule; rule = rule->next) {
        if (rule->tally.matches[member]) {
            rule->unplaced -= count;
            tally_add(&rule->tally, position, rule->eligible[position] ? count : 0);
        }
        if (!tally_is_of(&rule->tally, filter->problem, member))
            continue;
        if (count > 0) {
            rule->peaks[rule->depth + 1] =
                (int)max64(rule->peaks[rule->depth], tally_at(&rule->tally, position));
        }
        rule->depth += count > 0 ? 1 : -1;
    }
}

static bool viable(struct filter *filter)
{
    for (const struct rule *rule = rules_of(filter); rule; rule = rule->next) {
        int height = rule->peaks[rule->depth] - rule->spread->max_skew;

        filter->problem->steps += height > rule->lowest ? rule->domain_count / 64 : 0;
        if (!can_reach(rule, height, NULL))
            return false;
    }
    return true;
}

static bool has_room(const struct filter *filter, int member, int count, struct supply supply)
{
    for (const struct rule *rule = rules_of(filter); rule; rule = rule->next) {
        struct grouping *grouping = rule->tally.grouping;
        int64_t total = 0;

        if (!tally_is_of(&rule->tally, filter->problem, member))
            continue;
        grouping_sum(grouping, supply);
        for (int i = 0; i < grouping->supplied_count; i++) {
            int group = grouping->supplied[i];

            total +=
                min64(grouping->sums[group], headroom(rule, member, rule->tally.counts[group]));
        }
        if (total < count)
            return false;
    }
    return true;
}

static void describe(const struct filter *filter, struct buffer *out)
{
    const struct spread_rule *spread = rules_of(filter)->spread;

    buffer_printf(out, "topology spread over %s with maxSkew %d", spread->term.topology_key,
                  spread->max_skew);
}

const struct filter_type spread_filter = {
    .open = open_filter,
    .alike = alike,
    .limit = allow,
    .allow = allow,
    .count = count_pods,
    .viable = viable,
    .has_room = has_room,
    .describe = describe,
};
