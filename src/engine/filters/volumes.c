/* What a member's volumes ask that depends on other pods: a volume for each open claim, a place
 * under each driver's attach limit, and a ReadWriteOncePod claim to itself.
 *
 * A claim that only one member has is anonymous here, so members that differ only in the names of
 * their own claims are alike, and the search places them as one set. */
#include "base/arena.h"
#include "base/buffer.h"
#include "engine/search/problem.h"
#include "engine/volumes/matcher.h"
#include "engine/volumes/usage.h"
#include "model/cluster.h"
#include "model/ledger.h"

/* Why a pod was turned away. Of several, a message gives the last in this order. */
enum veto {
    VETO_NONE,
    VETO_ATTACH_LIMIT,
    VETO_NO_VOLUME,
    VETO_APART,
    VETO_IN_USE,
};

/* A mount that is contended. */
struct want {
    const struct mount *mount;
    struct users *users;
    bool shared;
    bool attaches; /* It counts against a limit. */
};

struct wants {
    struct want *items;
    int count;
};

struct volumes {
    struct filter filter;
    struct wants *wants; /* By member. */
    struct usage *usage;
    struct matcher *matcher; /* NULL if no claim is open. */
    enum veto veto;
    const struct want *vetoed;
};

/* Asking is done by trying, so even the hooks that only ask change the state, and put it back. */
static struct volumes *volumes_of(const struct filter *filter)
{
    return (struct volumes *)filter;
}

static bool is_contended(const struct problem *problem)
{
    for (int member = 0; member < problem->request->member_count; member++) {
        const struct mounts *mounts = &problem->request->members[member].pod->facts.mounts;

        for (size_t i = 0; i < mounts->count; i++) {
            if (storage_is_contended(&problem->ledger->cluster->storage, &mounts->items[i]))
                return true;
        }
    }
    return false;
}

static void add_wants(struct volumes *volumes, struct problem *problem, int member)
{
    const struct cluster *cluster = problem->ledger->cluster;
    const struct mounts *mounts = &problem->request->members[member].pod->facts.mounts;
    struct wants *wants = &volumes->wants[member];

    wants->items = arena_alloc(problem->arena, mounts->count, sizeof(*wants->items));
    for (size_t i = 0; i < mounts->count; i++) {
        const struct mount *mount = &mounts->items[i];
        bool is_open = mount->stage == CLAIM_OPEN;

        if (!storage_is_contended(&cluster->storage, mount))
            continue;
        if (is_open && !volumes->matcher) {
            volumes->matcher = matcher_create(problem->arena, problem->searcher,
                                              problem->request->gang, &problem->steps);
        }
        wants->items[wants->count++] = (struct want){
            .mount = mount,
            .users = usage_of(volumes->usage, mount),
            .shared = usage_is_shared(volumes->usage, mount) ||
                      (is_open && matcher_has_claim(volumes->matcher, mount)),
            .attaches = storage_limits_mount(&cluster->storage, mount),
        };
    }
}

static struct filter *open_filter(struct problem *problem)
{
    const struct request *request = problem->request;

    if (!is_contended(problem))
        return NULL;

    struct volumes *volumes = arena_alloc(problem->arena, 1, sizeof(*volumes));

    volumes->filter.narrows = true;
    volumes->wants = arena_alloc(problem->arena, request->member_count, sizeof(*volumes->wants));
    volumes->usage = usage_create(problem->arena, problem->ledger, request->gang, request->members,
                                  request->member_count);
    problem->steps += (int64_t)problem->ledger->entry_count;
    for (int member = 0; member < request->member_count; member++)
        add_wants(volumes, problem, member);
    return &volumes->filter;
}

static bool wants_alike(const struct want *a, const struct want *b)
{
    if (a->shared || b->shared)
        return a->mount->claim == b->mount->claim;
    if (a->mount->driver != b->mount->driver)
        return false;
    if (a->mount->stage == CLAIM_OPEN || b->mount->stage == CLAIM_OPEN)
        return a->mount->stage == b->mount->stage && needs_equal(&a->mount->need, &b->mount->need);
    return true;
}

static bool alike(const struct filter *filter, int a, int b)
{
    const struct wants *first = &volumes_of(filter)->wants[a];
    const struct wants *second = &volumes_of(filter)->wants[b];

    for (int i = 0; first->count == second->count && i < first->count; i++) {
        if (!wants_alike(&first->items[i], &second->items[i]))
            return false;
    }
    return first->count == second->count;
}

static enum veto add_want(struct volumes *volumes, const struct want *want, const struct node *node)
{
    const struct mount *mount = want->mount;
    bool has_company = want->shared && want->users->holders > 0;

    if (has_company && (mount->need.traits.modes & ACCESS_ONE_POD))
        return VETO_IN_USE;
    if (want->attaches && !usage_attach(volumes->usage, mount, want->shared, node))
        return VETO_ATTACH_LIMIT;
    if (mount->stage == CLAIM_OPEN && !matcher_push(volumes->matcher, mount, want->shared, node)) {
        if (want->attaches)
            usage_detach(volumes->usage, node);
        return has_company ? VETO_APART : VETO_NO_VOLUME;
    }
    want->users->holders++;
    return VETO_NONE;
}

static void remove_wants(struct volumes *volumes, const struct want *first, int count,
                         const struct node *node)
{
    for (int i = count; i > 0; i--) {
        const struct want *want = &first[i - 1];

        want->users->holders--;
        if (want->mount->stage == CLAIM_OPEN)
            matcher_pop(volumes->matcher);
        if (want->attaches)
            usage_detach(volumes->usage, node);
    }
}

/* Until the filter has turned a pod away, a No rests on room alone, and is remembered as such. */
static void note_veto(struct volumes *volumes, enum veto veto, const struct want *want)
{
    volumes->filter.particular = true;
    if (veto > volumes->veto) {
        volumes->veto = veto;
        volumes->vetoed = want;
    }
}

static bool add_pod(struct volumes *volumes, const struct wants *wants, const struct node *node)
{
    for (int i = 0; i < wants->count; i++) {
        enum veto veto = add_want(volumes, &wants->items[i], node);

        if (veto != VETO_NONE) {
            note_veto(volumes, veto, &wants->items[i]);
            remove_wants(volumes, wants->items, i, node);
            return false;
        }
    }
    return true;
}

static void count_pods(struct filter *filter, int member, int position, int count)
{
    struct volumes *volumes = volumes_of(filter);
    const struct wants *wants = &volumes->wants[member];
    const struct node *node = filter->problem->topology->nodes[position];

    for (int i = 0; i < count; i++)
        add_pod(volumes, wants, node);
    for (int i = 0; i < -count; i++)
        remove_wants(volumes, wants->items, wants->count, node);
}

static int allow(const struct filter *filter, int member, int position)
{
    struct volumes *volumes = volumes_of(filter);
    const struct problem *problem = filter->problem;
    const struct shape *shape = problem->request->members[member].pod->facts.shape;
    const struct node *node = problem->topology->nodes[position];
    int most =
        (int)min64(problem->request->member_count, fit_resources(problem->ledger, shape, node));
    int added = 0;

    while (added < most && add_pod(volumes, &volumes->wants[member], node))
        added++;
    count_pods(&volumes->filter, member, position, -added);
    return added < most ? added : SLOTS_MAX;
}

/* Returns whether the supply's nodes reach enough volumes for `count` times `each` such claims. */
static bool has_volumes(struct volumes *volumes, const struct want *want, int each, int count,
                        struct supply supply)
{
    int64_t wanted = (int64_t)each * count;
    int64_t served = 0;

    for (int i = 0; i < supply.count && served < wanted; i++) {
        const struct node *node = volumes->filter.problem->topology->nodes[supply.positions[i]];
        int64_t most = min64(wanted, served + (int64_t)each * supply.slots[i]);

        while (served < most && matcher_push(volumes->matcher, want->mount, false, node))
            served++;
    }
    for (int64_t i = 0; i < served; i++)
        matcher_pop(volumes->matcher);
    return served == wanted;
}

static int most_slots(struct supply supply)
{
    int64_t most = 0;

    for (int i = 0; i < supply.count; i++)
        most = max64(most, supply.slots[i]);
    return (int)most;
}

/* Finds what each node on its own does not show, and backtracking would find only slowly. */
static enum veto check_supply(struct volumes *volumes, const struct wants *wants,
                              const struct want *want, int count, struct supply supply)
{
    const struct volume_need *need = &want->mount->need;
    int each = 0;

    if (want->shared && count > 1 && (need->traits.modes & ACCESS_ONE_POD))
        return VETO_IN_USE;
    if (want->mount->stage != CLAIM_OPEN)
        return VETO_NONE;
    if (want->shared)
        return need_spans_nodes(need) || most_slots(supply) >= count ? VETO_NONE : VETO_APART;
    for (int i = 0; i < wants->count; i++)
        each += wants_alike(want, &wants->items[i]);
    return has_volumes(volumes, want, each, count, supply) ? VETO_NONE : VETO_NO_VOLUME;
}

static bool has_room(const struct filter *filter, int member, int count, struct supply supply)
{
    struct volumes *volumes = volumes_of(filter);
    const struct wants *wants = &volumes->wants[member];

    for (int i = 0; i < wants->count; i++) {
        enum veto veto = check_supply(volumes, wants, &wants->items[i], count, supply);

        if (veto != VETO_NONE) {
            note_veto(volumes, veto, &wants->items[i]);
            return false;
        }
    }
    return true;
}

static void describe_lack(struct buffer *out, const struct mount *mount)
{
    const struct volume_need *need = &mount->need;

    buffer_printf(out, "the lack of free volumes of the class %s", need->traits.class);
    if (need->provisioning) {
        buffer_printf(out, ", and of %s to make them in,",
                      need->needs_capacity ? "capacity" : "allowed topologies");
    }
    buffer_printf(out, " for claims such as %s", mount_name(mount));
}

static void describe(const struct filter *filter, struct buffer *out)
{
    const struct volumes *volumes = volumes_of(filter);
    const struct mount *mount = volumes->vetoed ? volumes->vetoed->mount : NULL;

    if (!mount)
        return;
    if (volumes->veto == VETO_ATTACH_LIMIT) {
        buffer_printf(out, "the attach limit of %s on claims such as %s", mount->driver,
                      mount_name(mount));
    } else if (volumes->veto == VETO_NO_VOLUME) {
        describe_lack(out, mount);
    } else if (volumes->veto == VETO_APART) {
        buffer_printf(out, "the unbound claim %s, whose pods must share %s", mount_name(mount),
                      need_spans_nodes(&mount->need) ? "a volume that they all reach" : "a node");
    } else {
        buffer_printf(out, "the claim %s, which is ReadWriteOncePod and has another pod",
                      mount_name(mount));
    }
}

const struct filter_type volume_filter = {
    .open = open_filter,
    .alike = alike,
    .limit = allow,
    .allow = allow,
    .count = count_pods,
    .has_room = has_room,
    .describe = describe,
};
