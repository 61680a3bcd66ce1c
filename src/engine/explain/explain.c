/* Where a gang stands. Messages are made only when asked for, and once for a whole line. */
#include <stdlib.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "engine/explain/diagnose.h"
#include "engine/explain/span.h"
#include "engine/life/life.h"
#include "engine/quota/tree.h"
#include "engine/state.h"
#include "model/cluster.h"
#include "model/ledger.h"

static enum purpose purpose_of(const struct life *life)
{
    if (life->in_repair)
        return FOR_REPAIR;
    return life->state == GANG_RUNNING && life->record.admitted >= life->gang->facts.minimum
               ? FOR_GROWTH
               : FOR_ADMISSION;
}

static struct obstacle diagnose_in_line(struct engine *engine, const struct life *life,
                                        const struct demand *demand)
{
    struct line *line = life->line;
    uint64_t revision = engine->cluster->ledger->revision;

    if (!line || !(refusal_is_known(&line->refusal) || line_is_strict(line)) ||
        life == engine->promise.holder)
        return diagnose(engine, life, demand);
    if (!line->message || line->explained_revision != revision) {
        struct obstacle found = diagnose(engine, life, demand);

        free(line->message);
        line->reason = found.reason;
        line->message = xstrdup(found.message);
        line->explained_revision = revision;
    }
    return (struct obstacle){line->reason, line->message};
}

static struct obstacle heed_blocker(struct engine *engine, const struct life *life,
                                    struct obstacle own)
{
    const struct life *blocker = line_blocker(&engine->waiting, life);

    if (!blocker || own.reason == REASON_QUOTA_EXCEEDED)
        return own;

    const struct gang_facts *facts = &blocker->gang->facts;

    return (struct obstacle){
        REASON_QUEUED, arena_printf(engine->scratch, "it waits behind %s/%s, since %s is strict",
                                    facts->namespace, facts->name, life->branch->facts.title)};
}

static enum reason write_grant(struct buffer *out, const struct engine *engine,
                               const struct life *life, const struct roster *roster)
{
    buffer_printf(
        out, "it is let in, and has %d of the %d pods that it needs; their room is held until ",
        roster->ready + roster->hindered, life->gang->facts.minimum);
    timestamp_write(out, add_saturating(life->record.granted, engine->settings.ready_timeout));
    return REASON_WAITING_FOR_PODS;
}

/* Appends why the gang's unbound pods wait, and returns the reason. */
static enum reason write_wait(struct buffer *out, struct engine *engine, const struct life *life,
                              const struct roster *roster)
{
    struct demand demand = demand_make(engine, life, roster, purpose_of(life));
    struct obstacle obstacle = demand.obstacle;
    bool is_guess = demand.is_outline && life->gang->facts.outline.guessed;

    if (life->berth.is_listed && berth_is_granted(engine, life) &&
        (demand.is_outline || obstacle.reason == REASON_WAITING_FOR_PODS))
        return write_grant(out, engine, life, roster);
    if (is_guess) {
        buffer_printf(out, "it has %d of the %d pods that it needs, and is not let in yet: ",
                      roster->ready + roster->hindered, life->gang->facts.minimum);
    }
    if (life->state == GANG_RUNNING && roster->ready == 0 && roster->worst)
        obstacle = roster->worst->facts.obstacle;
    else if (obstacle.reason == REASON_NONE)
        obstacle = heed_blocker(engine, life, diagnose_in_line(engine, life, &demand));
    buffer_add(out, obstacle.message);
    if (obstacle.reason == REASON_WAITING_FOR_TOPOLOGY) {
        buffer_add(out, " until ");
        timestamp_write(out, demand.patient_until);
    }
    if (life->line && life->line->appetite.restraint)
        buffer_printf(out, "; %s", life->line->appetite.restraint);
    if (life->shunned.count && life->setback)
        buffer_printf(out, "; %s", life->setback);
    if (is_guess && (obstacle.reason == REASON_NONE || obstacle.reason > REASON_WAITING_FOR_PODS))
        return REASON_WAITING_FOR_PODS;
    return obstacle.reason;
}

static void write_shortfall(struct buffer *out, const struct engine *engine,
                            const struct life *life, const struct roster *roster)
{
    if (roster->bound == 0) {
        buffer_add(out, "; its nodes are kept for it until ");
    } else if (roster->bare == 0) {
        buffer_printf(out, "; %d of its pods are bound, and are released at ", roster->bound);
    } else {
        buffer_printf(out, "; %d of its pods stay bound, since no controller would make them again",
                      roster->bare);
        if (!life->shortfall.stranded_at || engine->now >= life->shortfall.deadline)
            return;
        buffer_add(out, ", and it has first claim on free room until ");
    }
    timestamp_write(out, life->shortfall.deadline);
}

static void write_awaited(struct buffer *out, const struct engine *engine, const struct life *life)
{
    int64_t last = 0;

    for (size_t i = 0; i < engine->noticed.count; i++) {
        const struct notice *notice = &((const struct life *)engine->noticed.items[i])->notice;

        if (notice->issuer.hunter == life)
            last = max64(last, notice->deadline);
    }
    if (last) {
        buffer_add(out, "; they may checkpoint until ");
        timestamp_write(out, last);
    }
}

static void write_notice(struct buffer *out, const struct life *life)
{
    if (life->notice.why)
        buffer_printf(out, "; %s", life->notice.why);
    if (life->notice.deadline) {
        buffer_add(out, ", once it has checkpointed or at ");
        timestamp_write(out, life->notice.deadline);
    }
}

static struct explanation explain(struct buffer *out, struct engine *engine,
                                  const struct life *life)
{
    struct roster roster = roster_take(life, engine->now);
    struct explanation said = {.decision = DECISION_WAIT};

    if (life->state == GANG_STOPPING) {
        buffer_add(out, life->setback ? life->setback : "it ran past its time limit");
        said.decision = DECISION_RELEASE;
    } else if (life->shortfall.claiming) {
        buffer_add(out, "it is completed as soon as the pods that are leaving its nodes have gone");
        said.decision = DECISION_PREEMPT;
    } else if (life->record.claimed ||
               (life == engine->promise.holder && engine->promise.imminent)) {
        buffer_add(out, "it starts as soon as the pods that are leaving its nodes have gone");
        write_awaited(out, engine, life);
        said.decision = DECISION_PREEMPT;
    } else if (life->state == GANG_ENDED && !life->record.ended) {
        buffer_add(out, "its pods have succeeded");
        said.decision = DECISION_RUNNING;
    } else if (roster.preparing > 0 || roster.binding > 0) {
        buffer_add(out, span_summary(engine->cluster, life->gang, engine->scratch));
        said.decision = DECISION_ADMIT;
    } else if (life->state == GANG_RUNNING) {
        buffer_add(out, span_summary(engine->cluster, life->gang, engine->scratch));
        said.decision = DECISION_RUNNING;
        if (roster.ready + roster.hindered > 0) {
            buffer_printf(out, "; %d more waiting: ", roster.ready + roster.hindered);
            said.reason = write_wait(out, engine, life, &roster);
        }
    } else {
        said.reason = write_wait(out, engine, life, &roster);
        if (life->shortfall.since)
            write_shortfall(out, engine, life, &roster);
    }
    write_notice(out, life);
    return said;
}

struct explanation engine_explain(struct engine *engine, struct gang *gang, struct arena *arena)
{
    struct buffer message = {0};

    if (!gang->life)
        return (struct explanation){.message = "it has not been looked at yet"};

    struct explanation said = explain(&message, engine, gang->life);

    said.message = buffer_finish(&message, arena);
    arena_reset(engine->scratch);
    return said;
}
