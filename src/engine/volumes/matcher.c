#include "engine/volumes/matcher.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "engine/search/problem.h"
#include "engine/volumes/shelves.h"
#include "model/cluster.h"
#include "model/ledger.h"

/* An open claim. */
struct wish {
    const struct volume_need *need;
    struct visit *last; /* NULL while no pod is on it. */
    struct stock *stock;
    bool fixed; /* It was picked for another gang, and stays as it is. */
};

/* One pod on one claim. */
struct visit {
    struct visit *below;   /* In the matcher's stack, or among its spares. */
    struct visit *earlier; /* Of the same claim. */
    struct wish *wish;
    const struct node *node;
    bool can_provision; /* A volume can be made for this node and all earlier ones. */
    struct wish own;    /* The claim, if it is not shared. */
};

struct matcher {
    struct arena *arena;
    struct shelves *shelves;
    struct map wishes; /* By claim. */
    struct visit *top;
    struct visit *spares;
    uint64_t era; /* A volume that was tried in vain stays so until this rises. */
    int64_t *steps;
};

static void assign(struct wish *wish, struct stock *stock)
{
    if (wish->stock && wish->stock->taker == wish)
        wish->stock->taker = NULL;
    wish->stock = stock;
    if (stock)
        stock->taker = wish;
}

static bool reaches_earlier_pods(const struct shelf *shelf, const struct wish *wish)
{
    const struct visit *visit = wish->last->earlier;

    while (visit && reach_includes(shelf->reach, visit->node))
        visit = visit->earlier;
    return !visit;
}

static struct stock *smallest_free(struct matcher *matcher, const struct wish *wish)
{
    const struct list *reached = shelves_at(matcher->shelves, wish->last->node);
    struct stock *best = NULL;

    for (size_t i = 0; i < reached->count; i++) {
        const struct shelf *shelf = reached->items[i];

        for (size_t j = 0; j < shelf->stocks.count; j++) {
            struct stock *stock = shelf->stocks.items[j];

            if (stock->taker || !offer_meets_need(stock->offer, wish->need))
                continue;
            if ((!best || stock_compare(stock, best) < 0) && reaches_earlier_pods(shelf, wish))
                best = stock;
            break;
        }
    }
    return best;
}

static bool find_stock(struct matcher *matcher, struct wish *wish);

/* Returns a volume on the shelf whose claim has moved to another one, or NULL. */
static struct stock *vacate(struct matcher *matcher, const struct shelf *shelf,
                            const struct wish *wish)
{
    *matcher->steps += 1 + (int64_t)shelf->stocks.count / 8;
    for (size_t i = 0; i < shelf->stocks.count; i++) {
        struct stock *stock = shelf->stocks.items[i];

        if (stock->tried == matcher->era || !stock->taker || stock->taker == wish ||
            stock->taker->fixed || !offer_meets_need(stock->offer, wish->need))
            continue;
        stock->tried = matcher->era;
        if (find_stock(matcher, stock->taker))
            return stock;
    }
    return NULL;
}

/* Gives the claim a volume other than the one it has. If there is none, nothing changes. */
static bool find_stock(struct matcher *matcher, struct wish *wish)
{
    const struct list *reached = shelves_at(matcher->shelves, wish->last->node);
    struct stock *stock = smallest_free(matcher, wish);

    for (size_t i = 0; !stock && i < reached->count; i++) {
        if (reaches_earlier_pods(reached->items[i], wish))
            stock = vacate(matcher, reached->items[i], wish);
    }
    if (stock) {
        assign(wish, stock);
        matcher->era++;
    }
    return stock != NULL;
}

/* Returns whether the claim is still served, now that it has one more pod. */
static bool serve(struct matcher *matcher, struct wish *wish)
{
    struct stock *old = wish->stock;

    if (old ? reach_includes(old->offer->reach, wish->last->node) : wish->last->can_provision)
        return true;
    if (wish->fixed)
        return false;
    assign(wish, NULL);
    matcher->era += old != NULL;
    if (find_stock(matcher, wish))
        return true;
    assign(wish, old);
    return false;
}

static struct wish *shared_wish(struct matcher *matcher, const struct mount *mount)
{
    struct wish *wish = map_get(&matcher->wishes, mount->claim);

    if (!wish) {
        wish = arena_alloc(matcher->arena, 1, sizeof(*wish));
        wish->need = &mount->need;
        map_put(&matcher->wishes, mount->claim, wish);
    }
    return wish;
}

static struct visit *add_visit(struct matcher *matcher, const struct mount *mount, bool shared,
                               const struct node *node)
{
    struct visit *visit = matcher->spares;

    if (visit)
        matcher->spares = visit->below;
    else
        visit = arena_alloc(matcher->arena, 1, sizeof(*visit));
    *visit = (struct visit){.below = matcher->top, .node = node, .own.need = &mount->need};
    visit->wish = shared ? shared_wish(matcher, mount) : &visit->own;
    visit->earlier = visit->wish->last;
    visit->wish->last = visit;
    matcher->top = visit;
    return visit;
}

void matcher_pop(struct matcher *matcher)
{
    struct visit *visit = matcher->top;
    struct wish *wish = visit->wish;

    wish->last = visit->earlier;
    if (wish->stock && !wish->fixed && (!wish->last || wish->last->can_provision))
        assign(wish, NULL);
    matcher->era++;
    matcher->top = visit->below;
    visit->below = matcher->spares;
    matcher->spares = visit;
}

bool matcher_push(struct matcher *matcher, const struct mount *mount, bool shared,
                  const struct node *node)
{
    struct visit *visit = add_visit(matcher, mount, shared, node);
    const struct visit *earlier = visit->earlier;
    bool strays = earlier && earlier->node != node && !need_spans_nodes(&mount->need);

    visit->can_provision = (!earlier || earlier->can_provision) &&
                           shelves_can_provision(matcher->shelves, &mount->need, node);
    if (!strays && serve(matcher, visit->wish))
        return true;

    uint64_t era = matcher->era;

    matcher_pop(matcher);
    if (!earlier) /* No other claim has gained a choice, so what was tried in vain still is. */
        matcher->era = era;
    return false;
}

bool matcher_has_claim(const struct matcher *matcher, const struct mount *mount)
{
    const struct wish *wish = map_get(&matcher->wishes, mount->claim);

    return wish && wish->last;
}

static void fix_picks(struct matcher *matcher, const struct map *picks, const struct hold *hold)
{
    const struct mounts *mounts = &hold->pod->facts.mounts;

    for (size_t i = 0; i < mounts->count; i++) {
        const struct mount *mount = &mounts->items[i];
        const char *pick = mount->stage == CLAIM_OPEN ? map_get(picks, mount->claim) : NULL;

        if (!pick)
            continue;

        struct visit *visit = add_visit(matcher, mount, true, hold->node);

        visit->can_provision = !*pick;
        visit->wish->fixed = true;
        assign(visit->wish, shelves_find(matcher->shelves, pick));
    }
}

static void forget_wishes(void *matcher)
{
    map_clear(&((struct matcher *)matcher)->wishes, NULL);
}

struct matcher *matcher_create(struct arena *arena, struct searcher *searcher,
                               const struct gang *gang, int64_t *steps)
{
    const struct cluster *cluster = searcher->ledger->cluster;
    const struct ledger *ledger = cluster->ledger;
    struct matcher *matcher = arena_alloc(arena, 1, sizeof(*matcher));

    searcher->shelves = shelves_renew(searcher->shelves, cluster);
    *matcher = (struct matcher){
        .arena = arena,
        .shelves = searcher->shelves,
        .era = 1,
        .steps = steps,
    };
    arena_defer(arena, forget_wishes, matcher);
    for (size_t i = 0; i < ledger->entry_count; i++) {
        const struct hold *hold = ledger->entries[i].hold;

        if (hold->kind == HOLD_PREPARING && hold->pod && hold->gang != gang)
            fix_picks(matcher, &cluster->storage.picks, hold);
    }
    *steps += (int64_t)(ledger->entry_count + cluster->storage.offers.count);
    return matcher;
}

/* Lists, in the order of their ranks, the gang's planned pods that have an open claim. */
static struct list pods_to_serve(const struct gang *gang)
{
    struct list pods = {0};

    for (size_t i = 0; i < gang->pods.count; i++) {
        struct pod *pod = gang->pods.items[i];
        bool has_open_claim = false;

        for (size_t j = 0; j < pod->facts.mounts.count; j++)
            has_open_claim |= pod->facts.mounts.items[j].stage == CLAIM_OPEN;
        if (has_open_claim && pod->hold && pod->hold->kind == HOLD_PREPARING)
            list_add(&pods, pod);
    }
    list_sort(&pods, pod_compare_rank);
    return pods;
}

static void drop_lapsed_picks(const struct matcher *matcher, struct map *picks)
{
    for (struct map_entry *next = map_first(picks); next;) {
        const char *claim = map_key(next);

        next = map_next(next);
        if (!map_get(&matcher->wishes, claim))
            free(map_remove(picks, claim));
    }
}

/* A free volume goes before a new one, once the claims that have no other choice are served. */
static void note_picks(struct matcher *matcher, struct map *picks)
{
    struct map_entry *first = map_first(&matcher->wishes);

    for (struct map_entry *entry = first; entry; entry = map_next(entry)) {
        struct wish *wish = map_value(entry);

        if (wish->last && !wish->fixed && !wish->stock)
            assign(wish, smallest_free(matcher, wish));
        if (wish->last && !wish->fixed)
            map_put(picks, map_key(entry), xstrdup(wish->stock ? wish->stock->offer->name : ""));
    }
}

void volumes_pick(struct searcher *searcher, const struct gang *gang)
{
    struct map *picks = &searcher->ledger->cluster->storage.picks;
    struct list pods = pods_to_serve(gang);
    int64_t steps = 0;

    if (pods.count == 0)
        return;

    struct arena *arena = arena_create();
    struct matcher *matcher = matcher_create(arena, searcher, gang, &steps);

    drop_lapsed_picks(matcher, picks);
    for (size_t i = 0; i < pods.count; i++) {
        const struct pod *pod = pods.items[i];

        for (size_t j = 0; j < pod->facts.mounts.count; j++) {
            if (pod->facts.mounts.items[j].stage == CLAIM_OPEN)
                matcher_push(matcher, &pod->facts.mounts.items[j], true, pod->hold->node);
        }
    }
    note_picks(matcher, picks);
    arena_destroy(arena);
    list_free(&pods);
}
