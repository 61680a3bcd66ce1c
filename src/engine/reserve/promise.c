#include "engine/reserve/promise.h"

#include "base/arena.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "engine/bid.h"
#include "engine/life/life.h"
#include "engine/order.h"
#include "engine/quota/flavors.h"
#include "engine/quota/idle.h"
#include "engine/quota/tree.h"
#include "engine/reserve/drain.h"
#include "engine/search/room.h"
#include "engine/state.h"
#include "model/cluster.h"
#include "model/ledger.h"

#define OVERDUE (2 * MINUTE) /* A hold that outlasts its end by this much has no known end. */
#define HOPELESS_FOR (5 * MINUTE)
#define TIMELINE_CHECK MINUTE

/* A timeline of up to so many holds is cheap enough to follow to its end in every round. */
enum {
    SHORT_TIMELINE = 256
};

bool promise_is_before(const struct engine *engine, const struct terms *terms)
{
    const struct promise *promise = &engine->promise;

    if (!promise->holder)
        return false;

    /* Room that was cleared for the holder must not go back to a gang that was cleared out. */
    if (promise->imminent && (terms->movable || terms->priority <= promise->terms.priority))
        return true;
    return terms->is_growth || order_compare(&promise->terms, terms, engine->now) <= 0;
}

/* A gang cannot end without its later stage, so a holder that waits for it would wait for ever. */
static bool is_awaited(const struct engine *engine, const struct gang *gang)
{
    for (size_t i = 0; gang && i < gang->pods.count; i++) {
        const struct pod *pod = gang->pods.items[i];

        if (pod_is_active(pod) && engine->cluster->ledger->accounts[pod->node->id].booked.count)
            return true;
    }
    return false;
}

bool promise_binds(const struct engine *engine, const struct terms *terms)
{
    const struct promise *promise = &engine->promise;
    int64_t end = terms_end(terms, engine->now);

    if (terms->window || !promise_is_before(engine, terms) ||
        is_awaited(engine, terms->earlier_stage))
        return false;
    if (promise->imminent || terms->unpreemptible)
        return true;
    return !terms->movable && (!end || promise->start == TIME_NEVER || end > promise->start);
}

int promise_slack(const struct engine *engine, const struct shape *shape)
{
    const struct promise *promise = &engine->promise;

    if (promise->surplus <= 0)
        return 0;

    int64_t each = amounts_get(&shape->requests, promise->terms.size.resource);

    return each ? (int)min64(promise->surplus / each, SLOTS_MAX) : SLOTS_MAX;
}

static bool is_known(const struct engine *engine, const struct prospect *prospect)
{
    return prospect->known && prospect->node_revision == engine->cluster->node_revision;
}

static bool may_have_promise(const struct engine *engine, const struct line *line)
{
    const struct prospect *prospect = &line->prospect;

    if (line->terms.is_growth || line->terms.window || line->refusal.is_of_quota)
        return false;
    return !is_known(engine, prospect) ||
           (prospect->ever_fits && engine->now >= prospect->hopeless_until);
}

/* Returns the highest queue that holds `branch` and not the holder, or NULL. */
static const struct branch *side_against_holder(const struct engine *engine,
                                                const struct branch *branch)
{
    const struct branch *held = engine->promise.terms.branch;

    return engine->promise.holder && branch && held && branches_part(&branch, &held) ? branch
                                                                                     : NULL;
}

/* Where a queue stands depends on the size of the gang that asks, so the order of all gangs has
 * cycles. Only a queue's first blocked gang speaks for it, or the promise would go round them. */
static bool speaks_for_its_queue(const struct engine *engine, const struct line *line)
{
    const struct branch *side = side_against_holder(engine, line->terms.branch);

    for (size_t i = 0; side && i < engine->waiting.all.count; i++) {
        const struct line *other = engine->waiting.all.items[i];

        if (other->lives.items.count && is_known(engine, &other->prospect) &&
            may_have_promise(engine, other) &&
            side_against_holder(engine, other->terms.branch) == side &&
            order_compare(&other->terms, &line->terms, engine->now) < 0)
            return false;
    }
    return true;
}

bool promise_is_wanted(const struct engine *engine, const struct line *line)
{
    return engine->settings.blocking != BLOCKING_NOBODY && may_have_promise(engine, line) &&
           !promise_is_before(engine, &line->terms) && speaks_for_its_queue(engine, line);
}

bool promise_never_fits(const struct engine *engine, const struct line *line)
{
    return is_known(engine, &line->prospect) && !line->prospect.ever_fits;
}

static bool fits_if_empty(struct engine *engine, struct demand demand)
{
    demand.request.hopeful = true;
    demand.request.any_will_do = true;
    demand.request.access = (struct access){0};

    struct answer answer =
        choose(engine_if_empty(engine), &demand, demand.need, engine->scratch).answer;

    engine->steps += answer.steps;
    return answer.verdict != VERDICT_NO;
}

bool promise_ever_fits(struct engine *engine, struct line *line, const struct demand *demand)
{
    if (is_known(engine, &line->prospect))
        return line->prospect.ever_fits;

    struct menu menu = menu_make(engine, demand->request.gang->life, demand);
    bool fits = false;

    for (int i = 0; i < menu.count && !fits; i++)
        fits = fits_if_empty(engine, menu_variant(engine, &menu, i));
    line->prospect = (struct prospect){
        .known = true,
        .ever_fits = fits,
        .node_revision = engine->cluster->node_revision,
    };
    return line->prospect.ever_fits;
}

static int compare_bookings(const void *first, const void *second)
{
    const struct hold *a = first;
    const struct hold *b = second;

    if (a->node != b->node)
        return compare64((int64_t)a->node->id, (int64_t)b->node->id);
    return compare64((intptr_t)a->shape, (intptr_t)b->shape);
}

static struct list draft_bookings(struct engine *engine, const struct outlook *outlook)
{
    const struct choice *choice = &outlook->choice;
    const struct gang *gang = engine->promise.holder->gang;
    struct hold *drafts = arena_alloc(engine->scratch, choice->count, sizeof(*drafts));
    struct list list = {0};

    for (int i = 0; i < choice->count; i++) {
        drafts[i] = (struct hold){
            .kind = HOLD_BOOKED,
            .node = choice->answer.nodes[i],
            .shape = choice->members[i].pod->facts.shape,
            .gang = gang,
            .exclusive = gang->facts.rules.exclusive,
            .tab = choice->members[i].tab,
            .from = outlook->start == TIME_NEVER ? 0 : outlook->start,
        };
        list_add(&list, &drafts[i]);
    }
    list_sort(&list, compare_bookings);
    return list;
}

/* Leaves out the bookings that would keep more GPUs idle than the holder's queue may. */
static bool cap_bookings(struct engine *engine, struct list *drafts)
{
    int64_t allowance = idle_allowance(engine, engine->promise.terms.branch);
    size_t count = drafts->count;
    int64_t free_here = 0;
    const struct node *here = NULL;

    drafts->count = 0;
    for (size_t i = 0; i < count; i++) {
        struct hold *draft = drafts->items[i];

        if (draft->node != here && draft->shape->accelerator) {
            here = draft->node;
            free_here = ledger_free(engine->cluster->ledger, here, draft->shape->accelerator);
        }

        int64_t idle = max64(0, min64(free_here, shape_gpus(draft->shape)));

        if (idle > allowance)
            continue;
        allowance -= idle;
        free_here -= idle;
        drafts->items[drafts->count++] = draft;
    }
    return drafts->count < count;
}

/* Bookings that stay are left in place, or the gangs that they refuse would all be tried again. */
void promise_book(struct engine *engine, const struct outlook *outlook)
{
    struct promise *promise = &engine->promise;
    struct ledger *ledger = engine->cluster->ledger;
    struct list old = promise->holds;
    size_t next = 0;

    promise->holds = draft_bookings(engine, outlook);
    promise->is_capped = !outlook->imminent && cap_bookings(engine, &promise->holds);
    promise->nodes.count = 0;
    for (size_t i = 0; i < promise->holds.count; i++) {
        const struct hold *draft = promise->holds.items[i];

        for (; next < old.count && compare_bookings(old.items[next], draft) < 0; next++)
            ledger_remove(ledger, old.items[next]);

        bool stays = next < old.count && compare_bookings(old.items[next], draft) == 0;

        promise->holds.items[i] = stays ? old.items[next++] : ledger_add(ledger, draft);
        ledger_set_tab(promise->holds.items[i], draft->tab);
        ledger_set_from(ledger, promise->holds.items[i], draft->from);
        if (i == 0 || promise->nodes.items[promise->nodes.count - 1] != draft->node)
            list_add(&promise->nodes, draft->node);
    }
    for (; next < old.count; next++)
        ledger_remove(ledger, old.items[next]);
    list_free(&old);
    promise->start = outlook->start;
    promise->imminent = outlook->imminent;
    promise->surplus = outlook->start == TIME_NEVER ? 0 : outlook->choice.answer.surplus;
    promise->check_at = add_saturating(outlook->start, OVERDUE);
}

static void forget_overdue_ends(struct engine *engine)
{
    struct ledger *ledger = engine->cluster->ledger;

    for (struct hold *first;
         (first = heap_top(&ledger->timeline)) && first->until <= engine->now - OVERDUE;)
        ledger_set_until(ledger, first, 0);
}

static struct outlook look_ahead(struct engine *engine, const struct life *life,
                                 const struct demand *demand)
{
    struct promise *promise = &engine->promise;
    bool is_draining = promise->holder == life && promise->start == TIME_NEVER;
    struct outlook outlook = {0};

    forget_overdue_ends(engine);
    if (!is_draining || engine->now >= promise->timeline_at ||
        engine->cluster->ledger->timeline.items.count <= SHORT_TIMELINE) {
        outlook = outlook_by_time(engine, life, demand, engine->now);
        promise->timeline_at = engine->now + TIMELINE_CHECK;
    }
    if (!outlook.found)
        outlook = drain_choose(engine, life, demand);
    for (int64_t end = windows_next_end(engine, engine->now); !outlook.found && end != TIME_NEVER;
         end = windows_next_end(engine, end))
        outlook = outlook_by_time(engine, life, demand, end);
    return outlook;
}

/* A gang that waits for quota reserves nothing. But those that fill the gap before the holder's
 * start may use its quota, as they may its nodes. */
static struct outlook look_ahead_in(struct engine *engine, const struct life *life,
                                    const struct way *way)
{
    const struct promise *promise = &engine->promise;

    if (way->choice.answer.verdict != VERDICT_NO)
        return (struct outlook){0};
    if (way_wants_room(way))
        return look_ahead(engine, life, &way->demand);
    if (promise->holder == life && promise->way == way->index)
        return outlook_by_time(engine, life, &way->demand, engine->now);
    return (struct outlook){0};
}

void promise_make(struct engine *engine, struct life *life, const struct demand *demand,
                  const struct bid *bid)
{
    struct promise *promise = &engine->promise;
    bool is_blocked = promise_ever_fits(engine, life->line, demand) && life->shunned.count == 0;
    struct outlook outlook = {0};
    const struct way *way = NULL;

    for (int i = 0; is_blocked && i < bid->count && !outlook.found; i++) {
        way = &bid->ways[i];
        outlook = look_ahead_in(engine, life, way);
    }
    if (!outlook.found) {
        if (bid_wants_room(bid))
            life->line->prospect.hopeless_until = engine->now + HOPELESS_FOR;
        if (promise->holder == life)
            promise_drop(engine);
        return;
    }
    if (promise->holder != life)
        promise_drop(engine);
    promise->holder = life;
    promise->terms = demand->terms;
    promise->way = way->index;
    promise_book(engine, &outlook);
    promise->freed_clock = engine->cluster->ledger->freed.clock;
    promise->revision = engine->cluster->ledger->revision;
}

void promise_check_holder(struct engine *engine)
{
    const struct life *holder = engine->promise.holder;

    if (holder && (!holder->line || holder->line->terms.window || holder->line->terms.is_growth ||
                   line_blocker(&engine->waiting, holder)))
        promise_drop(engine);
}

bool promise_is_stale(const struct engine *engine)
{
    const struct promise *promise = &engine->promise;

    return promise->revision != engine->cluster->ledger->revision ||
           engine->now >= promise->check_at;
}

void promise_settle(struct engine *engine)
{
    if (!engine->plan.unfinished)
        engine->promise.revision = engine->cluster->ledger->revision;
}

int64_t promise_next_time(const struct engine *engine)
{
    return engine->promise.holder ? engine->promise.check_at : TIME_NEVER;
}

void promise_drop(struct engine *engine)
{
    struct promise *promise = &engine->promise;

    while (promise->holds.count)
        ledger_remove(engine->cluster->ledger, list_pop(&promise->holds));
    list_free(&promise->holds);
    list_free(&promise->nodes);
    *promise = (struct promise){.timeline_at = promise->timeline_at};
}

struct reservation engine_reservation(const struct engine *engine)
{
    const struct promise *promise = &engine->promise;

    return (struct reservation){
        .gang = promise->holder ? promise->holder->gang : NULL,
        .start = promise->start,
        .nodes = (const struct node *const *)promise->nodes.items,
        .node_count = promise->nodes.count,
    };
}
