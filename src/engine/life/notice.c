#include "engine/life/notice.h"

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "engine/evict/breaker.h"
#include "engine/life/checkpoint.h"
#include "engine/life/life.h"
#include "engine/life/review.h"
#include "engine/state.h"
#include "model/gang.h"
#include "model/pod.h"

static void enlist(struct engine *engine, struct life *life)
{
    if (!life->notice.is_listed)
        list_add(&engine->noticed, life);
    life->notice.is_listed = true;
}

static void doom_all(const struct life *life, bool doomed)
{
    for (size_t i = 0; life->gang && i < life->gang->pods.count; i++) {
        struct pod *pod = life->gang->pods.items[i];

        pod->doomed = doomed && pod_is_active(pod) && pod->facts.evictable;
    }
}

static bool is_up(const struct engine *engine, const struct life *life)
{
    return engine->now >= life->notice.deadline || checkpoint_is_answered(life);
}

static void warn(struct engine *engine, struct life *life, const struct stop *stop)
{
    struct buffer message = {0};

    buffer_printf(&message, "%s; it is asked to checkpoint, and is evicted by ", stop->why);
    timestamp_write(&message, life->notice.deadline);
    engine_act(engine, (struct action){
                           .kind = ACTION_WARNED,
                           .gang = life->gang,
                           .cause = stop->cause,
                           .beneficiary = stop->beneficiary,
                           .message = buffer_finish(&message, engine->arena),
                       });
}

/* A request is in whole seconds, since an answer is. */
static void begin_grace(struct engine *engine, struct life *life, const struct stop *stop)
{
    bool is_new = !life->record.asked;

    if (is_new)
        life->record.asked = engine->now - engine->now % SECOND;
    life->notice.deadline = add_saturating(life->record.asked, checkpoint_grace(engine, life));
    if (is_new && !is_up(engine, life))
        warn(engine, life, stop);
}

bool notice_give(struct engine *engine, struct issuer issuer, const struct sentence *sentence)
{
    struct life *life = sentence->life;
    struct notice *notice = &life->notice;

    enlist(engine, life);
    /* Only its surplus was asked, so the rest have had none of the grace. */
    if (notice->deadline && !notice->is_whole && sentence->pods.count == 0) {
        notice->deadline = 0;
        life->record.asked = 0;
    }
    notice->is_sealed &= notice->issuer.reminder == issuer.reminder;
    notice->issuer = issuer;
    notice->is_whole = sentence->pods.count == 0;
    notice->is_renewed = true;
    text_replace(&notice->why, sentence->stop.why);
    doom_all(life, notice->is_whole);
    for (size_t i = 0; i < sentence->pods.count; i++)
        ((struct pod *)sentence->pods.items[i])->doomed = true;
    if (!notice->deadline && checkpoint_grace(engine, life) > 0)
        begin_grace(engine, life, &sentence->stop);
    notice->deadline =
        min64(notice->deadline,
              add_saturating(life->record.asked, engine->settings.preemption.max_grace));
    if (is_up(engine, life))
        return true;
    life_wake_by(engine, life, notice->deadline);
    life_save(engine, life);
    checkpoint_ask(engine, life, &sentence->stop);
    return false;
}

void notice_drop(struct engine *engine, struct life *life)
{
    life->record.asked = 0;
    if (!life->notice.is_listed)
        return;
    list_remove(&engine->noticed, life);
    doom_all(life, false);
    text_replace(&life->notice.why, NULL);
    life->notice = (struct notice){0};
}

void notice_carry_out(struct engine *engine, const struct sentence *sentence)
{
    struct life *life = sentence->life;
    struct stop stop = sentence->stop;

    /* A gang that has no pods to lose would else be back, and in the way, in the same instant. */
    stop.back_off |= life->state == GANG_WAITING && engine->now < life_rests_until(life);
    if (stop.is_metered)
        breaker_count(engine, life);
    if (sentence->pods.count > 0)
        stop_surplus(engine, life, &sentence->pods, stop);
    else
        stop_gang(engine, life, stop);
    if (sentence->destination) {
        berth_grant(engine, life, sentence->destination, 0);
        life->record.owns_room = true;
    }
}

void notice_withdraw(struct engine *engine, struct life *life)
{
    bool was_asked = life->record.asked;

    notice_drop(engine, life);
    if (!was_asked || !life->gang)
        return;
    checkpoint_ask(engine, life, NULL);
    life_save(engine, life);
    engine_act(engine, (struct action){
                           .kind = ACTION_SPARED,
                           .gang = life->gang,
                           .message = "its room is not needed after all, and it runs on",
                       });
}

/* A gang that takes over a claim takes over the notices for it, whose grace thus runs on. */
static void hand_over(struct engine *engine, const struct life *hunter, struct issuer issuer)
{
    for (size_t i = 0; i < engine->noticed.count; i++) {
        struct notice *notice = &((struct life *)engine->noticed.items[i])->notice;

        if (notice->issuer.hunter == hunter)
            notice->issuer = issuer;
    }
}

static void seal(struct engine *engine, struct issuer issuer)
{
    for (size_t i = 0; i < engine->noticed.count; i++) {
        struct notice *notice = &((struct life *)engine->noticed.items[i])->notice;

        notice->is_sealed |= notice->issuer.reminder == issuer.reminder;
    }
}

void notices_serve(struct engine *engine, struct issuer issuer, const struct sentence *sentences,
                   size_t count)
{
    bool is_waiting = false;
    bool has_reclaimed = false;

    for (size_t i = 0; i < engine->noticed.count; i++)
        ((struct life *)engine->noticed.items[i])->notice.is_renewed = false;
    for (size_t i = 0; i < count; i++)
        is_waiting |= !notice_give(engine, issuer, &sentences[i]);
    for (size_t i = engine->noticed.count; i > 0; i--) {
        struct life *life = engine->noticed.items[i - 1];

        if (life->notice.issuer.reminder == issuer.reminder && !life->notice.is_renewed)
            notice_withdraw(engine, life);
    }
    for (size_t i = 0; i < count; i++) {
        struct life *life = sentences[i].life;
        /* A snapshot has no later round in which to show them. */
        bool is_held_back =
            is_waiting && issuer.hunter && !engine->snapshot && life->state != GANG_WAITING;

        if (life->notice.deadline ? is_up(engine, life) : !is_held_back) {
            has_reclaimed |= sentences[i].stop.cause == CAUSE_RECLAIM;
            notice_carry_out(engine, &sentences[i]);
            if (issuer.hunter && life->state == GANG_STOPPING)
                hand_over(engine, life, issuer);
            review(engine, life);
            promise_check_holder(engine);
        }
    }
    if (has_reclaimed)
        seal(engine, issuer);
}

void notice_review(struct engine *engine, struct life *life)
{
    struct notice *notice = &life->notice;

    if (life->record.asked)
        enlist(engine, life);
    if (!notice->issuer.reminder || !notice->deadline)
        return;
    if (is_up(engine, life))
        *notice->issuer.reminder = true;
    else
        life_wake_by(engine, life, notice->deadline);
}

bool notices_are_pending(const struct engine *engine, const struct life *hunter)
{
    for (size_t i = 0; i < engine->noticed.count; i++) {
        if (((const struct life *)engine->noticed.items[i])->notice.issuer.hunter == hunter)
            return true;
    }
    return false;
}

void notices_disown(struct engine *engine, const struct life *hunter)
{
    hand_over(engine, hunter, (struct issuer){0});
}

void notices_sweep(struct engine *engine)
{
    for (size_t i = engine->noticed.count; i > 0 && !engine->plan.unfinished; i--) {
        struct life *life = engine->noticed.items[i - 1];
        const struct life *hunter = life->notice.issuer.hunter;

        if (!life->notice.issuer.reminder ||
            (hunter && !hunter->record.claimed && !hunter->shortfall.claiming))
            notice_withdraw(engine, life);
    }
}
