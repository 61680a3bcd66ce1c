/* Required pod affinity. A pod helps only if it matches all of a shape's terms. The first of a
 * group that wants to be beside itself may go anywhere that has the keys. */
#include "base/arena.h"
#include "base/buffer.h"
#include "engine/filters/tally.h"
#include "engine/search/problem.h"
#include "model/ledger.h"
#include "model/pod.h"

/* One shape's terms. */
struct rule {
    const struct shape *shape;
    struct tally *tallies;
    bool *helps;   /* By member. */
    int helpers;   /* Placed pods that help, on a node that has any of the keys. */
    bool may_gain; /* Placing members may satisfy it on nodes where it is not satisfied now. */
    bool leads;    /* Nothing helps yet, and its own pods do. */
    int stage;
};

struct affinity {
    struct filter filter;
    struct rule *rules;
    size_t count;
};

static bool has_terms(const struct shape *shape)
{
    return shape->affinity.count > 0;
}

static const struct shape *shape_of(const struct problem *problem, int member)
{
    return problem->request->members[member].pod->facts.shape;
}

static bool pod_helps(const struct problem *problem, const struct rule *rule, const struct pod *pod)
{
    return terms_all_match(problem->ledger->cluster, &rule->shape->affinity, pod);
}

static void add_helpers(struct rule *rule, int position, int count)
{
    bool counted = false;

    for (size_t i = 0; i < rule->shape->affinity.count; i++)
        counted |= tally_add(&rule->tallies[i], position, count);
    rule->helpers += counted ? count : 0;
}

static void open_rule(struct problem *problem, struct rule *rule, const struct shape *shape)
{
    const struct request *request = problem->request;
    size_t cursor = 0;
    int position;

    rule->shape = shape;
    rule->tallies = arena_alloc(problem->arena, shape->affinity.count, sizeof(struct tally));
    rule->helps = arena_alloc(problem->arena, request->member_count, sizeof(bool));
    for (size_t i = 0; i < shape->affinity.count; i++)
        tally_open(&rule->tallies[i], problem, shape, &shape->affinity.items[i]);
    for (const struct hold *hold;
         (hold = tally_next_hold(problem, &shape->affinity.items[0], &cursor, &position));) {
        if (pod_helps(problem, rule, hold->pod))
            add_helpers(rule, position, 1);
    }
    for (int member = 0; member < request->member_count; member++) {
        bool own = shape_of(problem, member) == shape;

        rule->helps[member] = pod_helps(problem, rule, request->members[member].pod);
        rule->leads |= rule->helps[member] && own && rule->helpers == 0;
        rule->may_gain |= rule->helps[member] && (!own || rule->helpers == 0);
    }
}

static struct rule *rule_of(const struct affinity *affinity, const struct shape *shape)
{
    for (size_t i = 0; i < affinity->count; i++) {
        if (affinity->rules[i].shape == shape)
            return &affinity->rules[i];
    }
    return NULL;
}

/* Puts each shape after the members that help it. Where they form a circle, no order would do. */
static void order_rules(struct affinity *affinity, const struct problem *problem)
{
    for (size_t i = 0; i < affinity->count; i++)
        affinity->rules[i].stage = affinity->rules[i].leads ? -1 : 1;
    for (size_t pass = 1; pass < (size_t)min64((int64_t)affinity->count, 8); pass++) {
        for (int member = 0; member < problem->request->member_count; member++) {
            const struct rule *helper = rule_of(affinity, shape_of(problem, member));

            for (size_t i = 0; helper && i < affinity->count; i++) {
                struct rule *rule = &affinity->rules[i];

                if (rule != helper && !rule->leads && rule->helps[member])
                    rule->stage = (int)max64(rule->stage, helper->stage + 1);
            }
        }
    }
}

static struct filter *open_filter(struct problem *problem)
{
    struct list shapes = member_shapes(problem, has_terms);

    if (shapes.count == 0)
        return NULL;

    struct affinity *affinity = arena_alloc(problem->arena, 1, sizeof(*affinity));

    affinity->filter = (struct filter){.narrows = true, .particular = true};
    affinity->rules = arena_alloc(problem->arena, shapes.count, sizeof(struct rule));
    for (size_t i = 0; i < shapes.count; i++) {
        struct rule *rule = &affinity->rules[affinity->count];

        *rule = (struct rule){0};
        open_rule(problem, rule, shapes.items[i]);
        if (!problem->request->hopeful || rule->may_gain)
            affinity->count++;
    }
    list_free(&shapes);
    order_rules(affinity, problem);
    return affinity->count ? &affinity->filter : NULL;
}

static const struct rule *own_rule(const struct filter *filter, int member)
{
    return rule_of((const struct affinity *)filter, shape_of(filter->problem, member));
}

static bool alike(const struct filter *filter, int a, int b)
{
    const struct affinity *affinity = (const struct affinity *)filter;

    for (size_t i = 0; i < affinity->count; i++) {
        if (affinity->rules[i].helps[a] != affinity->rules[i].helps[b])
            return false;
    }
    return true;
}

static int stage(const struct filter *filter, int member)
{
    const struct rule *rule = own_rule(filter, member);

    if (!rule)
        return 0;
    return rule->leads && !rule->helps[member] ? 1 : rule->stage;
}

/* Returns the fewest helpers that any term finds beside a node, or -1 if it lacks a key. */
static int fewest_helpers(const struct rule *rule, int position)
{
    int64_t fewest = INT32_MAX;

    for (size_t i = 0; i < rule->shape->affinity.count; i++)
        fewest = min64(fewest, tally_at(&rule->tallies[i], position));
    return (int)fewest;
}

static int limit(const struct filter *filter, int member, int position)
{
    const struct rule *rule = own_rule(filter, member);

    return !rule || fewest_helpers(rule, position) >= (rule->may_gain ? 0 : 1) ? SLOTS_MAX : 0;
}

static int allow(const struct filter *filter, int member, int position)
{
    const struct rule *rule = own_rule(filter, member);

    if (!rule)
        return SLOTS_MAX;

    bool is_first = rule->helpers == 0 && rule->helps[member];

    return fewest_helpers(rule, position) >= (is_first ? 0 : 1) ? SLOTS_MAX : 0;
}

static void count_pods(struct filter *filter, int member, int position, int count)
{
    struct affinity *affinity = (struct affinity *)filter;

    for (size_t i = 0; i < affinity->count; i++) {
        if (affinity->rules[i].helps[member])
            add_helpers(&affinity->rules[i], position, count);
    }
}

static bool has_room(const struct filter *filter, int member, int count, struct supply supply)
{
    const struct rule *rule = own_rule(filter, member);

    if (!rule || !rule->leads || !rule->helps[member])
        return true;
    for (size_t i = 0; i < rule->shape->affinity.count; i++) {
        grouping_sum(rule->tallies[i].grouping, supply);
        if (grouping_largest_sum(rule->tallies[i].grouping) < count)
            return false;
    }
    return true;
}

static void describe(const struct filter *filter, struct buffer *out)
{
    const struct pod_term *term = ((const struct affinity *)filter)->rules[0].tallies[0].term;

    buffer_add(out, "pod affinity to ");
    selector_write(out, &term->selector);
    buffer_printf(out, " over %s", term->topology_key);
}

const struct filter_type affinity_filter = {
    .open = open_filter,
    .alike = alike,
    .stage = stage,
    .limit = limit,
    .allow = allow,
    .count = count_pods,
    .has_room = has_room,
    .describe = describe,
};
