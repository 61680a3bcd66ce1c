#include "engine/reserve/outlook.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "engine/life/life.h"
#include "engine/state.h"
#include "engine/victims.h"
#include "model/cluster.h"
#include "model/ledger.h"

enum {
    STAGE_HOLDS_MAX = 256,
    OUTLOOK_STEPS = 20000000,
};

/* Holds go in stages: those that end at one time, or those on one node. */
struct stage {
    size_t end; /* In the sweep's holds. */
    int64_t time;
};

struct sweep {
    struct engine *engine;
    struct ledger *ledger;
    struct demand demand;
    int64_t not_before;
    struct heap *nodes; /* To drain; NULL to follow the timeline. */
    struct list holds;  /* Of the stages that have been reached so far. */
    struct stage *stages;
    size_t stage_count;
    size_t stage_capacity;
    size_t lifted; /* Stages. */
    struct outlook best;
};

bool outlook_is_filler(const struct life *life, const struct life *holder)
{
    return life->is_movable && !life->record.owns_room &&
           life->record.started >= holder->gang->facts.created;
}

static void lift_fillers(struct engine *engine, const struct life *holder)
{
    for (size_t i = 0; i < engine->movables.count; i++) {
        if (outlook_is_filler(engine->movables.items[i], holder))
            victims_lift(engine, engine->movables.items[i]);
    }
}

static void lift_new(struct sweep *sweep, struct hold *hold)
{
    list_add(&sweep->holds, hold);
    ledger_remove(sweep->ledger, hold);
}

/* These two lift the holds of a new stage, and return its time; or 0 if there is none. */
static int64_t reach_next_end(struct sweep *sweep)
{
    struct hold *next = heap_top(&sweep->ledger->timeline);
    int64_t time = next ? next->until : 0;

    for (int count = 0; next && next->until == time && count < STAGE_HOLDS_MAX; count++) {
        lift_new(sweep, next);
        next = heap_top(&sweep->ledger->timeline);
    }
    return time;
}

static int64_t reach_next_node(struct sweep *sweep)
{
    const struct drainable *next = heap_pop(sweep->nodes);

    if (!next)
        return 0;

    const struct list *holds = &sweep->ledger->accounts[next->node->id].holds;

    for (size_t i = holds->count; i > 0; i--) {
        struct hold *hold = holds->items[i - 1];

        if (hold_is_of_a_job(hold) && hold->gang != sweep->demand.request.gang)
            lift_new(sweep, hold);
    }
    return TIME_NEVER;
}

static size_t holds_before(const struct sweep *sweep, size_t stage)
{
    return stage ? sweep->stages[stage - 1].end : 0;
}

static void lift_up_to(struct sweep *sweep, size_t count)
{
    for (; sweep->lifted < count && sweep->lifted < sweep->stage_count; sweep->lifted++) {
        for (size_t i = holds_before(sweep, sweep->lifted); i < sweep->stages[sweep->lifted].end;
             i++)
            ledger_remove(sweep->ledger, sweep->holds.items[i]);
    }
    for (; sweep->lifted < count; sweep->lifted++) {
        int64_t time = sweep->nodes ? reach_next_node(sweep) : reach_next_end(sweep);

        if (!time)
            return;
        sweep->stages = array_grow(sweep->stages, &sweep->stage_capacity, sweep->stage_count + 1,
                                   sizeof(*sweep->stages));
        sweep->stages[sweep->stage_count++] = (struct stage){sweep->holds.count, time};
    }
}

static bool fits_now(struct sweep *sweep)
{
    int64_t time =
        max64(sweep->not_before, sweep->lifted ? sweep->stages[sweep->lifted - 1].time : 0);
    size_t count = holds_before(sweep, sweep->lifted);

    sweep->demand.request.access = windows_access(sweep->engine, &sweep->demand.terms,
                                                  time == TIME_NEVER ? sweep->not_before : time);

    struct choice choice = choose_if(sweep->engine, &sweep->demand);

    if (choice.answer.verdict != VERDICT_FITS)
        return false;
    sweep->best = (struct outlook){
        .found = true,
        .choice = choice,
        .start = time,
        .imminent = count > 0 && sweep->not_before <= sweep->engine->now,
    };
    for (size_t i = 0; i < count && sweep->best.imminent; i++)
        sweep->best.imminent = victims_is_leaving(sweep->engine, sweep->holds.items[i]);
    return true;
}

/* Tries `count` stages. If the gang fits, they are put back, and the number that were lifted is
 * returned; if not, they stay lifted, and SIZE_MAX is. */
static size_t probe(struct sweep *sweep, size_t count)
{
    size_t before = sweep->lifted;
    size_t mark = ledger_mark(sweep->ledger);

    lift_up_to(sweep, count);

    size_t reached = sweep->lifted;

    if ((reached > before || count == 0) && fits_now(sweep)) {
        ledger_undo(sweep->ledger, mark);
        sweep->lifted = before;
        return reached;
    }
    ledger_commit(sweep->ledger);
    return SIZE_MAX;
}

/* Doubles its stride until the gang fits, and then bisects. */
static struct outlook run(struct sweep sweep, const struct life *life)
{
    struct engine *engine = sweep.engine;
    size_t mark = ledger_mark(sweep.ledger);
    int64_t limit = engine->steps + OUTLOOK_STEPS;

    lift_fillers(engine, life);

    bool may_fit_already = engine->movables.count > 0 || sweep.not_before > engine->now;
    size_t enough = may_fit_already ? probe(&sweep, 0) : SIZE_MAX;

    for (size_t stride = 1; enough == SIZE_MAX && engine->steps < limit; stride *= 2) {
        size_t wanted = sweep.lifted + stride;

        enough = probe(&sweep, wanted);
        if (sweep.lifted < wanted)
            break;
    }
    while (enough != SIZE_MAX && enough > sweep.lifted + 1 && engine->steps < limit) {
        size_t found = probe(&sweep, (sweep.lifted + enough) / 2);

        enough = found == SIZE_MAX ? enough : found;
    }
    engine->steps += (int64_t)sweep.holds.count;
    ledger_undo(sweep.ledger, mark);
    list_free(&sweep.holds);
    free(sweep.stages);
    return sweep.best;
}

static struct sweep sweep_of(struct engine *engine, const struct demand *demand, int64_t not_before)
{
    return (struct sweep){
        .engine = engine,
        .ledger = engine->cluster->ledger,
        .demand = *demand,
        .not_before = not_before,
    };
}

struct outlook outlook_by_time(struct engine *engine, const struct life *life,
                               const struct demand *demand, int64_t not_before)
{
    return run(sweep_of(engine, demand, not_before), life);
}

struct outlook outlook_by_draining(struct engine *engine, const struct life *life,
                                   const struct demand *demand, struct heap *nodes)
{
    struct sweep sweep = sweep_of(engine, demand, engine->now);

    sweep.nodes = nodes;
    return run(sweep, life);
}

struct outlook outlook_at(struct engine *engine, const struct life *life,
                          const struct demand *demand, int64_t time)
{
    struct sweep sweep = sweep_of(engine, demand, time);
    size_t mark = ledger_mark(sweep.ledger);

    lift_fillers(engine, life);
    for (struct hold *next; (next = heap_top(&sweep.ledger->timeline)) && next->until <= time;) {
        ledger_remove(sweep.ledger, next);
        engine->steps++;
    }
    fits_now(&sweep);
    ledger_undo(sweep.ledger, mark);
    sweep.best.imminent = engine->promise.imminent;
    return sweep.best;
}
