#include "engine/choose.h"

#include <stdlib.h>

#include "base/arena.h"
#include "base/number.h"
#include "engine/ranks.h"
#include "engine/search/room.h"
#include "engine/state.h"
#include "model/cluster.h"
#include "model/ledger.h"
#include "model/pod.h"

enum {
    SELECTIONS_MAX = 256,
    SELECTION_STEPS = 4000000,
};

/* Members with one shape and one role, of which the lowest ranks are taken first. */
struct kind {
    const struct shape *shape;
    const char *role;
    int first; /* The index of its first member. */
    int count;
    int taken;
    int *lack; /* What its role still needs, or NULL. */
};

struct chooser {
    struct searcher *searcher;
    const struct demand *demand;
    struct arena *arena;
    struct kind *kinds;
    struct kind **order; /* In which the kinds are given their share. */
    int kind_count;
    int *kind_of; /* By member. */
    int *lacks;   /* By the demand's roles. */
    int tries_left;
    bool unsure;
    struct choice choice;
};

static bool try_members(struct chooser *chooser, const struct member *members, int count)
{
    struct request request = chooser->demand->request;
    struct answer before = chooser->choice.answer;

    request.members = members;
    request.member_count = count;

    struct answer answer = search(chooser->searcher, &request, chooser->arena);

    answer.steps += before.steps;
    answer.particular |= before.particular;
    chooser->unsure |= answer.verdict == VERDICT_UNKNOWN;
    chooser->choice = (struct choice){.members = members, .count = count, .answer = answer};
    return answer.verdict == VERDICT_FITS;
}

static bool try_selection(struct chooser *chooser)
{
    const struct demand *demand = chooser->demand;
    struct member *members = arena_alloc(chooser->arena, demand->ready_count, sizeof(*members));
    int *seen = arena_alloc(chooser->arena, chooser->kind_count, sizeof(int));
    int count = 0;

    for (int i = 0; i < demand->ready_count; i++) {
        int kind = chooser->kind_of[i];

        if (seen[kind]++ < chooser->kinds[kind].taken)
            members[count++] = demand->ready[i];
    }
    chooser->tries_left--;
    return try_members(chooser, members, count);
}

/* Returns the fewest that the kind at `index` must give, if all later ones give all they can. */
static int least_share(const struct chooser *chooser, int index, int left)
{
    const struct kind *kind = chooser->order[index];
    int lack = kind->lack ? *kind->lack : 0;

    for (int i = index + 1; i < chooser->kind_count; i++) {
        left -= chooser->order[i]->count;
        lack -= chooser->order[i]->role == kind->role ? chooser->order[i]->count : 0;
    }
    return (int)max64(0, max64(left, lack));
}

/* Returns the most that it may give and still leave places for the other roles. */
static int most_share(const struct chooser *chooser, int index, int left)
{
    const struct kind *kind = chooser->order[index];

    for (size_t i = 0; i < chooser->demand->role_count; i++)
        left -= &chooser->lacks[i] == kind->lack ? 0 : (int)max64(0, chooser->lacks[i]);
    return (int)min64(left, kind->count);
}

/* Shares `left` places out among the kinds from `index` on. Returns true to stop. */
static bool share_out(struct chooser *chooser, int index, int left)
{
    if (index == chooser->kind_count) {
        if (chooser->tries_left > 0 && chooser->choice.answer.steps < SELECTION_STEPS)
            return try_selection(chooser);
        chooser->unsure = true;
        return true;
    }

    struct kind *kind = chooser->order[index];
    int least = least_share(chooser, index, left);
    bool stop = false;

    for (kind->taken = most_share(chooser, index, left); kind->taken >= least && !stop;
         kind->taken--) {
        if (kind->lack)
            *kind->lack -= kind->taken;
        stop = share_out(chooser, index + 1, left - kind->taken);
        if (kind->lack)
            *kind->lack += kind->taken;
    }
    return stop;
}

static int add_kind(struct chooser *chooser, int member)
{
    const struct demand *demand = chooser->demand;
    const struct pod_facts *facts = &demand->ready[member].pod->facts;

    for (int i = chooser->kind_count; i > 0; i--) {
        if (chooser->kinds[i - 1].shape == facts->shape &&
            chooser->kinds[i - 1].role == facts->role)
            return i - 1;
    }

    struct kind *kind = &chooser->kinds[chooser->kind_count];

    *kind = (struct kind){.shape = facts->shape, .role = facts->role, .first = member};
    for (size_t i = 0; i < demand->role_count; i++) {
        if (demand->roles[i].role == facts->role)
            kind->lack = &chooser->lacks[i];
    }
    chooser->order[chooser->kind_count] = kind;
    return chooser->kind_count++;
}

static void find_kinds(struct chooser *chooser)
{
    const struct demand *demand = chooser->demand;

    chooser->kinds = arena_alloc(chooser->arena, demand->ready_count, sizeof(*chooser->kinds));
    chooser->order = arena_alloc(chooser->arena, demand->ready_count, sizeof(void *));
    chooser->kind_of = arena_alloc(chooser->arena, demand->ready_count, sizeof(int));
    chooser->lacks = arena_alloc(chooser->arena, demand->role_count, sizeof(int));
    for (size_t i = 0; i < demand->role_count; i++)
        chooser->lacks[i] = demand->roles[i].count;
    for (int member = 0; member < demand->ready_count; member++) {
        chooser->kind_of[member] = add_kind(chooser, member);
        chooser->kinds[chooser->kind_of[member]].count++;
    }
}

static int compare_sizes(const void *first, const void *second)
{
    const struct kind *a = *(struct kind *const *)first;
    const struct kind *b = *(struct kind *const *)second;
    int order = compare64(a->shape->accelerator != NULL, b->shape->accelerator != NULL);

    if (order == 0)
        order = compare64(room_main_request(a->shape).value, room_main_request(b->shape).value);
    return order ? order : compare64(a->first, b->first);
}

static bool is_of_one_shape(const struct demand *demand)
{
    for (int i = 1; i < demand->ready_count; i++) {
        if (demand->ready[i].pod->facts.shape != demand->ready[0].pod->facts.shape)
            return false;
    }
    return true;
}

static void try_selections(struct chooser *chooser, int need)
{
    find_kinds(chooser);
    chooser->tries_left = 1;
    share_out(chooser, 0, need);
    if (chooser->choice.answer.verdict == VERDICT_FITS)
        return;
    chooser->unsure = chooser->choice.answer.verdict == VERDICT_UNKNOWN;
    if (chooser->kind_count == 1 ||
        (is_of_one_shape(chooser->demand) && !chooser->choice.answer.particular))
        return;
    qsort(chooser->order, chooser->kind_count, sizeof(void *), compare_sizes);
    chooser->tries_left = SELECTIONS_MAX;
    share_out(chooser, 0, need);
    chooser->choice.answer.missing = 1;
}

/* Ranks must be unbroken, so there is one selection: the first segments, and all without a rank. */
static void try_segments(struct chooser *chooser, int need)
{
    const struct demand *demand = chooser->demand;
    struct member *members = arena_alloc(chooser->arena, demand->ready_count, sizeof(*members));
    int wanted = ranks_in_whole_segments(demand, need);
    int ranked = 0;
    int count = 0;

    for (int i = 0; i < demand->ready_count; i++) {
        if (i < wanted || demand->ready[i].segment < 0)
            members[count++] = demand->ready[i];
        ranked += demand->ready[i].segment >= 0;
    }
    if (wanted <= ranked)
        try_members(chooser, members, count);
}

struct choice choose(struct searcher *searcher, const struct demand *demand, int need,
                     struct arena *arena)
{
    struct chooser chooser = {
        .searcher = searcher,
        .demand = demand,
        .arena = arena,
        .choice.answer.missing = 1,
    };

    if (demand->request.layout.segment_level != NO_LEVEL)
        try_segments(&chooser, need);
    else if (need == demand->ready_count)
        try_members(&chooser, demand->ready, need);
    else
        try_selections(&chooser, need);
    if (chooser.choice.answer.verdict == VERDICT_NO && chooser.unsure)
        chooser.choice.answer.verdict = VERDICT_UNKNOWN;
    return chooser.choice;
}

static struct lack lack_of(struct engine *engine, const struct demand *demand,
                           const struct member *members, int count)
{
    struct bill bill = bill_make(engine, demand, members, count);

    return bill_check(engine, &bill);
}

/* Where the members differ, the bill is only known once they are chosen. */
static struct choice choose_within_quota(struct engine *engine, const struct demand *demand,
                                         int need)
{
    struct lack lack = lack_of(engine, demand, demand->ready, need);

    if (!lack.kind || (need < demand->ready_count && !is_of_one_shape(demand))) {
        struct choice choice = choose(engine->searcher, demand, need, engine->scratch);

        engine->steps += choice.answer.steps;
        if (choice.answer.verdict == VERDICT_FITS)
            lack = lack_of(engine, demand, choice.members, choice.count);
        if (!lack.kind)
            return choice;
    }
    return (struct choice){.answer.missing = 1, .lack = lack};
}

struct choice choose_if(struct engine *engine, const struct demand *demand)
{
    return choose_within_quota(engine, demand, demand->need);
}

struct choice choose_now(struct engine *engine, const struct demand *demand, int need)
{
    struct choice choice = choose_within_quota(engine, demand, need);

    engine->plan.searches++;
    engine->plan.searches_failed += choice.answer.verdict != VERDICT_FITS;
    return choice;
}

void choice_suppose(struct engine *engine, const struct demand *demand, const struct choice *choice)
{
    for (int i = 0; i < choice->count; i++) {
        struct hold hold = {
            .kind = HOLD_PREPARING,
            .node = choice->answer.nodes[i],
            .shape = choice->members[i].pod->facts.shape,
            .pod = choice->members[i].pod,
            .gang = demand->request.gang,
            .exclusive = demand->request.layout.exclusive,
            .tab = choice->members[i].tab,
        };

        ledger_add(engine->cluster->ledger, &hold);
    }
}
