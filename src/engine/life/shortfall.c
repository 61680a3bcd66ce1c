#include "engine/life/shortfall.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/number.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "engine/life/commit.h"
#include "engine/life/life.h"
#include "engine/life/review.h"
#include "engine/life/roster.h"
#include "engine/life/stop.h"
#include "engine/state.h"
#include "model/cluster.h"

/* How long nodes wait for a gang whose pods have all gone, and have no controller. */
#define BARE_RESTART (10 * SECOND)

/* Without a record, a member that was lost, or made after the gang's start, shows that it ran. */
static bool is_recovering(const struct life *life, const struct roster *roster)
{
    return life->record.started ||
           (!life->record.admitted && (roster->lost > 0 || roster->newest > roster->start));
}

static int64_t timeout_of(const struct engine *engine, const struct life *life,
                          const struct roster *roster)
{
    if (!is_recovering(life, roster))
        return engine->settings.permit_timeout;
    if (roster->bound == 0 && life->seats.count > 0 && !life->seats.controlled)
        return min64(engine->settings.recovery_timeout, BARE_RESTART);
    return engine->settings.recovery_timeout;
}

static void run_clock(struct engine *engine, struct life *life, const struct roster *roster)
{
    struct shortfall *shortfall = &life->shortfall;
    const struct settings *settings = &engine->settings;
    bool in_grace = roster->grace_ends > 0 && is_recovering(life, roster);

    if (!shortfall->since)
        shortfall->since = engine->snapshot ? max64(roster->start, 1) : engine->now;
    if (shortfall->in_grace || settings->paused)
        shortfall->since = engine->now;
    if (roster->bound > shortfall->most_bound) {
        shortfall->most_bound = roster->bound;
        shortfall->progress_at = engine->now;
    }
    shortfall->in_grace = in_grace || settings->paused;
    shortfall->deadline = add_saturating(in_grace ? roster->grace_ends : shortfall->since,
                                         timeout_of(engine, life, roster));
    /* Thousands of binds take their time, which is no reason to give up while they land. */
    if (roster->binding > 0 || roster->preparing > 0) {
        shortfall->deadline = max64(
            shortfall->deadline, add_saturating(shortfall->progress_at, settings->permit_timeout));
    }
    if (shortfall->stranded_at)
        shortfall->deadline = add_saturating(shortfall->stranded_at, settings->recovery_timeout);
    if (in_grace)
        life_wake_by(engine, life, roster->grace_ends);
    if (shortfall->deadline > engine->now)
        life_wake_by(engine, life, shortfall->deadline);
}

static bool has_lost_its_claim(const struct engine *engine, const struct life *life)
{
    return life->shortfall.stranded_at && engine->now >= life->shortfall.deadline;
}

void shortfall_review(struct engine *engine, struct life *life, const struct roster *roster)
{
    bool is_under_way = roster->binding > 0 || roster->preparing > 0;
    int lack = roster_owed_minimum(life) - roster->bound - roster->succeeded;

    life->state = roster->preparing > 0 ? GANG_PREPARING : GANG_BINDING;
    life->whole_since = 0;
    if (roster->bare == 0)
        life->shortfall.stranded_at = 0;
    run_clock(engine, life, roster);
    if (has_lost_its_claim(engine, life) && !is_under_way) {
        seats_clear(&life->seats, engine->cluster);
        life->shortfall.claiming = false;
        life->cause = CAUSE_ROLLBACK;
        stop_members(engine, life);
        berth_or_line(engine, life, roster);
        return;
    }
    if (!life->shortfall.claiming) {
        seats_keep_vacant(&life->seats, engine->cluster, life->gang,
                          is_under_way ? 0 : (int)max64(lack, 1));
    }
    life->shortfall.changed = true;
    life->in_repair = true;
    list_add(&engine->repairs, life);
    engine->repairs_changed = true;
}

void shortfall_end(struct life *life)
{
    refusal_forget(&life->shortfall.refusal);
    life->shortfall = (struct shortfall){0};
}

static const char *describe(struct engine *engine, const struct life *life,
                            const struct roster *roster)
{
    struct buffer why = {0};

    buffer_printf(&why, "it had %d of the %d pods that it needs for ",
                  roster->bound + roster->succeeded, roster_owed_minimum(life));
    duration_write(&why, timeout_of(engine, life, roster));
    if (life->setback && life->shunned.count)
        buffer_printf(&why, ": %s", life->setback);
    return buffer_finish(&why, engine->arena);
}

static void strand(struct engine *engine, struct life *life, const struct roster *roster)
{
    struct buffer message = {0};

    buffer_printf(&message,
                  "%s, but %d of them cannot be made again, so none is deleted; it has first claim "
                  "on free room for ",
                  describe(engine, life, roster), roster->bare);
    duration_write(&message, engine->settings.recovery_timeout);
    life->shortfall.stranded_at = engine->now;
    engine_act(engine, (struct action){
                           .kind = ACTION_STRANDED,
                           .gang = life->gang,
                           .message = buffer_finish(&message, engine->arena),
                       });
}

void shortfall_give_up(struct engine *engine, struct life *life)
{
    struct roster roster = roster_take(life, engine->now);

    if (life->shortfall.stranded_at)
        return;
    if (roster.bare > 0) {
        strand(engine, life, &roster);
    } else if (roster.bound > 0 || roster.binding > 0) {
        struct stop stop = {.why = describe(engine, life, &roster),
                            .back_off = !is_recovering(life, &roster)};

        stop_gang(engine, life, stop);
    } else {
        life_start_over(engine, life);
    }
    review(engine, life);
}
