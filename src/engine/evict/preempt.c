#include "engine/evict/preempt.h"

#include "base/alloc.h"
#include "base/arena.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "engine/evict/clearing.h"
#include "engine/evict/rights.h"
#include "engine/life/life.h"
#include "engine/life/review.h"
#include "engine/state.h"
#include "model/cluster.h"
#include "model/ledger.h"

/* A victim that misses its deletion deadline causes no event. */
#define CLAIM_CHECK (5 * SECOND)
#define LONGEST_PAUSE MINUTE

/* Hunts that fail again and again get about a twentieth of the time. */
enum {
    STEPS_PER_MILLISECOND_OF_PAUSE = 2000
};

static uint64_t stamp_of(const struct engine *engine)
{
    const struct cluster *cluster = engine->cluster;

    return 1 + cluster->ledger->revision + cluster->budget_revision + engine->holders_revision +
           engine->queues.divisions;
}

static bool is_first(const struct engine *engine, const struct line *line)
{
    const struct life *holder = engine->promise.holder;

    return engine->settings.blocking != BLOCKING_NOBODY &&
           ((holder && holder->line == line) || !promise_is_before(engine, &line->terms));
}

/* A gang in a window gets no promise, and so claims the room that is on its way itself. */
static bool is_conceivable(const struct engine *engine, const struct line *line)
{
    return line->lives.items.count > 0 && !line->terms.is_growth &&
           !promise_never_fits(engine, line) &&
           (line->terms.window || rights_are_conceivable(engine, &line->terms) ||
            (engine->movables.count > 0 && is_first(engine, line)));
}

static int64_t next_hunt(const struct engine *engine, const struct appetite *appetite)
{
    if (appetite->stamp != stamp_of(engine) && !appetite->is_fresh)
        return appetite->next_at;
    return max64(appetite->next_at, appetite->eases_at);
}

bool preempt_is_due(const struct engine *engine, const struct line *line)
{
    return is_conceivable(engine, line) && engine->now >= next_hunt(engine, &line->appetite);
}

static struct hunter hunter_in_line(struct engine *engine, struct life *life)
{
    return (struct hunter){
        .life = life,
        .reminder = &life->berth.is_due,
        .is_first = is_first(engine, life->line),
    };
}

static void remember_failure(struct engine *engine, struct line *line,
                             const struct clearing *clearing, int64_t steps)
{
    struct appetite *appetite = &line->appetite;
    int64_t of_all_lines = multiply_saturating(steps, (int64_t)engine->waiting.all.count);

    appetite->is_fresh = true;
    appetite->next_at =
        engine->now + min64(of_all_lines / STEPS_PER_MILLISECOND_OF_PAUSE, LONGEST_PAUSE);
    appetite->eases_at = clearing->eases_at;
    text_replace(&appetite->restraint, clearing->restraint);
}

/* A gang that evicts starts later than now, and keeps the room that it gets. So being short or
 * movable does not let it into room that is held. */
static struct bid off_held_room(struct engine *engine, const struct life *life, struct bid bid)
{
    const struct terms *terms = &life->line->terms;
    const struct way *ways = bid.ways;

    if (life == engine->promise.holder || terms->window || !promise_is_before(engine, terms))
        return bid;
    bid.ways = arena_copy(engine->scratch, ways, bid.count, sizeof(*ways));
    bid.won = bid.won ? bid.ways + (bid.won - ways) : NULL;
    for (int i = 0; i < bid.count; i++)
        bid.ways[i].demand.request.access.heeds_bookings = true;
    return bid;
}

static struct clearing find_in_line(struct engine *engine, struct life *life,
                                    const struct demand *demand, const struct bid *bid)
{
    struct line *line = life->line;
    int64_t before = engine->steps;

    if (!is_conceivable(engine, line) || engine->now < line->appetite.next_at ||
        !promise_ever_fits(engine, line, demand))
        return (struct clearing){0};

    struct bid heedful = off_held_room(engine, life, *bid);
    struct clearing clearing = clearing_find(engine, hunter_in_line(engine, life), &heedful);

    if (!clearing.found)
        remember_failure(engine, line, &clearing, engine->steps - before);
    return clearing;
}

static void claim(struct engine *engine, struct hunter hunter, const struct clearing *clearing)
{
    struct life *life = hunter.life;

    if (!life->record.claimed || !life->berth.ticket)
        life->berth.ticket = ++engine->tickets;
    if (!life->record.claimed)
        life->record.claimed = engine->now;
    berth_hold(engine, life, &clearing->choice,
               terms_end(&clearing->way->demand.terms, engine->now));
    review_berthed(engine, life);
    life->berth.is_blocked = true;
    life->berth.freed_clock = engine->cluster->ledger->freed.clock;
    life_wake_by(engine, life, engine->now + CLAIM_CHECK);
    clearing_carry_out(engine, hunter, clearing);
    promise_check_holder(engine);
    /* Room that was only kept for a victim is free at once. */
    if (life->berth.freed_clock != engine->cluster->ledger->freed.clock)
        life_wake_by(engine, life, engine->now + 1);
}

bool preempt_in_line(struct engine *engine, struct life *life, const struct demand *demand,
                     const struct bid *bid)
{
    struct hunter hunter = hunter_in_line(engine, life);
    struct clearing clearing = find_in_line(engine, life, demand, bid);

    if (clearing.found)
        claim(engine, hunter, &clearing);
    return clearing.found;
}

bool preempt_in_berth(struct engine *engine, struct life *life, const struct bid *bid)
{
    struct hunter hunter = {
        .life = life,
        .reminder = &life->berth.is_due,
        .is_first = life->record.claimed != 0,
        .has_claim = true,
    };
    struct clearing clearing = clearing_find(engine, hunter, bid);

    if (clearing.found)
        claim(engine, hunter, &clearing);
    return clearing.found;
}

bool preempt_is_possible(struct engine *engine, struct life *life, const struct demand *demand,
                         const struct bid *bid)
{
    return find_in_line(engine, life, demand, bid).found;
}

int64_t preempt_settle(struct engine *engine)
{
    int64_t next = TIME_NEVER;

    for (size_t i = 0; i < engine->waiting.all.count; i++) {
        struct line *line = engine->waiting.all.items[i];
        struct appetite *appetite = &line->appetite;

        if (appetite->is_fresh)
            appetite->stamp = stamp_of(engine);
        appetite->is_fresh = false;
        if (next_hunt(engine, appetite) > engine->now && is_conceivable(engine, line))
            next = min64(next, next_hunt(engine, appetite));
    }
    return next;
}
