/* Keeps members in one domain: the whole gang at a required level or label, and each segment.
 * Whichever of them is placed first decides where. */
#include "engine/filters/together.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "engine/search/problem.h"
#include "model/ledger.h"
#include "model/pod.h"

/* Members that must share a group. */
struct bond {
    struct grouping *grouping;
    int group;
    int placed; /* `group` is decided while this is above zero. */
    int units;  /* Of a segment: what its members that are to be placed take. */
};

struct together {
    struct filter filter;
    struct bond whole[4];
    int whole_count;
    struct bond *segments;
    int segment_count;
    int *promised; /* By domain: the units of the segments that have begun there. */
};

bool together_at_level(const struct topology *topology, int level, int a, int b)
{
    const struct domain *domain = topology_domain(topology, level, a);

    return a == b || (domain->name && domain == topology_domain(topology, level, b));
}

static void tie(struct bond *bond, int position, int count)
{
    if (bond->placed == 0)
        bond->group = bond->grouping->group_at[position];
    bond->placed += count;
}

static void tie_member(struct together *together, const struct member *member, int position,
                       int count)
{
    for (int i = 0; i < together->whole_count; i++)
        tie(&together->whole[i], position, count);
    if (together->segments && member->segment >= 0)
        tie(&together->segments[member->segment], position, count);
}

/* The search keeps counted pods inside the fences by itself, as long as it chooses the domain. */
static bool needs_fences(const struct request *request)
{
    const struct shape *first = request->members[0].pod->facts.shape;

    for (int i = 1; i < request->member_count; i++) {
        if (!first->accelerator != !request->members[i].pod->facts.shape->accelerator)
            return true;
    }
    return request->anchor_count > 0;
}

static void add_segments(struct together *together, struct problem *problem)
{
    const struct request *request = problem->request;
    int count = request->member_count + request->anchor_count;
    struct grouping *grouping = grouping_by_level(
        &problem->searcher->groupings, problem->ledger->cluster, request->layout.segment_level);

    for (int i = 0; i < request->member_count; i++)
        count = (int)max64(count, request->members[i].segment + 1);
    for (int i = 0; i < request->anchor_count; i++)
        count = (int)max64(count, request->anchors[i].segment + 1);
    together->segment_count = count;
    together->segments = arena_alloc(problem->arena, count, sizeof(struct bond));
    for (int i = 0; i < count; i++)
        together->segments[i].grouping = grouping;
}

static struct filter *open_filter(struct problem *problem)
{
    const struct request *request = problem->request;
    const struct layout *layout = &request->layout;
    struct groupings *groupings = &problem->searcher->groupings;
    struct cluster *cluster = problem->ledger->cluster;
    int fence_count = needs_fences(request) ? layout->fence_count : 0;

    if (fence_count == 0 && !layout->fence_label && layout->segment_level == NO_LEVEL)
        return NULL;

    struct together *together = arena_alloc(problem->arena, 1, sizeof(*together));

    for (int i = 0; i < fence_count; i++) {
        together->whole[together->whole_count++].grouping =
            grouping_by_level(groupings, cluster, layout->fences[i]);
    }
    if (layout->fence_label) {
        together->whole[together->whole_count++].grouping =
            grouping_by_label(groupings, cluster, layout->fence_label);
    }
    if (layout->segment_level != NO_LEVEL)
        add_segments(together, problem);
    for (int i = 0; i < request->anchor_count; i++) {
        int position = topology_position(problem->topology, request->anchors[i].node->id);

        if (position >= 0)
            tie_member(together, &request->anchors[i], position, 1);
    }
    together->filter.narrows = request->anchor_count || layout->fence_label;
    return &together->filter;
}

static struct bond *segment_of(const struct together *together, int member)
{
    int segment = together->filter.problem->request->members[member].segment;

    return together->segments && segment >= 0 ? &together->segments[segment] : NULL;
}

static bool alike(const struct filter *filter, int a, int b)
{
    const struct together *together = (const struct together *)filter;

    return segment_of(together, a) == segment_of(together, b);
}

static bool admits(const struct bond *bond, int position)
{
    int group = bond->grouping->group_at[position];

    return group >= 0 && (bond->placed == 0 || bond->group == group);
}

static int limit(const struct filter *filter, int member, int position)
{
    const struct together *together = (const struct together *)filter;
    const struct bond *segment = segment_of(together, member);

    for (int i = 0; i < together->whole_count; i++) {
        if (!admits(&together->whole[i], position))
            return 0;
    }
    return !segment || admits(segment, position) ? SLOTS_MAX : 0;
}

/* Sets the units of each segment, which are not known until the sets have been formed. */
static void weigh(struct filter *filter)
{
    struct together *together = (struct together *)filter;
    const struct problem *problem = filter->problem;

    if (!together->segments)
        return;
    for (int i = 0; i < problem->set_count; i++) {
        struct bond *bond = segment_of(together, problem->sets[i].members[0]);

        if (bond)
            bond->units += problem->sets[i].units * problem->sets[i].count;
    }
    together->promised =
        arena_alloc(problem->arena,
                    problem->topology->levels[problem->request->layout.segment_level].domain_count,
                    sizeof(int));
}

static int segment_domain(const struct problem *problem, int position)
{
    return problem->topology->levels[problem->request->layout.segment_level].domain_at[position];
}

/* A segment that began where it cannot end would be tried on every subset of the nodes there. */
static int allow(const struct filter *filter, int member, int position)
{
    const struct together *together = (const struct together *)filter;
    const struct problem *problem = filter->problem;
    const struct bond *segment = segment_of(together, member);

    if (segment && segment->placed == 0) {
        int domain = segment_domain(problem, position);
        int slots = problem->room->slots[problem->request->layout.segment_level][domain];

        if (slots - together->promised[domain] < segment->units)
            return 0;
    }
    return limit(filter, member, position);
}

static void count_pods(struct filter *filter, int member, int position, int count)
{
    struct together *together = (struct together *)filter;
    const struct bond *segment = segment_of(together, member);

    if (segment && (segment->placed == 0 || segment->placed + count == 0)) {
        together->promised[segment_domain(filter->problem, position)] +=
            count > 0 ? segment->units : -segment->units;
    }
    tie_member(together, &filter->problem->request->members[member], position, count);
}

/* Returns how many segments take as many units as `segment` does, or more. */
static int count_segments_like(const struct together *together, const struct bond *segment)
{
    int count = 0;

    for (int i = 0; i < together->segment_count; i++)
        count += together->segments[i].units >= segment->units;
    return count;
}

/* Counts in units, so that a segment of unlike pods, such as a master's, is weighed whole. */
static bool has_room_for_segments(const struct together *together, const struct bond *segment,
                                  struct supply supply)
{
    const struct problem *problem = together->filter.problem;
    const struct grouping *grouping = segment->grouping;
    int *slots = arena_alloc(problem->arena, supply.count, sizeof(int));
    int wanted = count_segments_like(together, segment);

    if (segment->units == 0)
        return true;
    for (int i = 0; i < supply.count; i++)
        slots[i] = problem->room->slots[problem->topology->node_level][supply.positions[i]];
    grouping_sum(segment->grouping, (struct supply){supply.positions, slots, supply.count});
    for (int i = 0; i < grouping->supplied_count; i++)
        wanted -= grouping->sums[grouping->supplied[i]] / segment->units;
    return wanted <= 0;
}

static bool has_room(const struct filter *filter, int member, int count, struct supply supply)
{
    const struct together *together = (const struct together *)filter;
    const struct bond *segment = segment_of(together, member);

    for (int i = 0; i < together->whole_count; i++) {
        grouping_sum(together->whole[i].grouping, supply);
        if (grouping_largest_sum(together->whole[i].grouping) < count)
            return false;
    }
    if (!segment)
        return true;
    grouping_sum(segment->grouping, supply);
    return grouping_largest_sum(segment->grouping) >= count &&
           has_room_for_segments(together, segment, supply);
}

static void describe(const struct filter *filter, struct buffer *out)
{
    const struct request *request = filter->problem->request;
    const struct layout *layout = &request->layout;

    if (layout->fence_label)
        buffer_printf(out, "one value of the node label %s", layout->fence_label);
    if (layout->segment_level == NO_LEVEL)
        return;
    buffer_add(out, layout->fence_label ? " and " : "");
    if (request->members[0].pod->facts.subgroup)
        buffer_add(out, "its sets of pods");
    else
        buffer_printf(out, "segments of %d", layout->segment_size);
    buffer_printf(out, " in one %s each",
                  filter->problem->topology->levels[layout->segment_level].name);
}

const struct filter_type together_filter = {
    .open = open_filter,
    .alike = alike,
    .ready = weigh,
    .limit = limit,
    .allow = allow,
    .count = count_pods,
    .has_room = has_room,
    .describe = describe,
};
