#include "engine/life/berth.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/intern.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "engine/choose.h"
#include "engine/life/life.h"
#include "engine/state.h"
#include "model/cluster.h"
#include "model/ledger.h"

/* The time of a grant that holds nothing: so long ago that any timeout has passed. */
#define LONG_AGO 1

/* A claim outlasts one checkpoint and one termination, each of the longest grace, by this much. */
#define CLAIM_MARGIN (10 * MINUTE)

static int64_t end_of_grant(const struct engine *engine, const struct life *life)
{
    int64_t granted = life->record.granted;

    return granted > LONG_AGO ? add_saturating(granted, engine->settings.ready_timeout) : 0;
}

int64_t berth_end_of_claim(const struct engine *engine, int64_t begun)
{
    int64_t longest = multiply_saturating(engine->settings.preemption.max_grace, 2);

    return add_saturating(add_saturating(begun, longest), CLAIM_MARGIN);
}

bool berth_is_granted(const struct engine *engine, const struct life *life)
{
    return engine->now < end_of_grant(engine, life);
}

bool berth_is_invited(const struct engine *engine, const struct life *life)
{
    return life->gang->facts.outline.guessed && life->record.granted &&
           !berth_is_granted(engine, life);
}

static void drop_place(struct engine *engine, struct berth *berth, size_t index)
{
    ledger_remove(engine->cluster->ledger, berth->places[index].hold);
    strings_drop(berth->places[index].role);
    berth->places[index] = berth->places[--berth->count];
}

void berth_release(struct engine *engine, struct life *life)
{
    while (life->berth.count)
        drop_place(engine, &life->berth, life->berth.count - 1);
    free(life->berth.places);
    life->berth.places = NULL;
}

void berth_hold(struct engine *engine, struct life *life, const struct choice *choice,
                int64_t until)
{
    struct berth *berth = &life->berth;

    berth_release(engine, life);
    berth->places = xcalloc(choice->count, sizeof(*berth->places));
    for (int i = 0; i < choice->count; i++) {
        const struct member *member = &choice->members[i];
        struct hold kept = {
            .kind = HOLD_KEPT,
            .node = choice->answer.nodes[i],
            .shape = member->pod->facts.shape,
            .gang = life->gang,
            .exclusive = life->gang->facts.rules.exclusive,
            .is_claim = life->record.claimed != 0,
            .tab = member->tab,
            .until = until,
        };

        berth->places[berth->count++] = (struct mooring){
            .role = strings_hold(engine->cluster->strings, member->pod->facts.role),
            .hold = ledger_add(engine->cluster->ledger, &kept),
        };
    }
}

void berth_grant(struct engine *engine, struct life *life, const struct choice *choice,
                 int64_t until)
{
    life->record.claimed = 0;
    if (!choice) {
        life->record.granted = LONG_AGO;
        return;
    }
    if (!berth_is_granted(engine, life))
        life->record.granted = engine->now;
    berth_hold(engine, life, choice, until);
}

/* Pods may get sidecars that their template lacks, so of a template only the GPUs are compared. */
bool berth_covers(const struct life *life, const struct demand *demand)
{
    const struct amount *size = &demand->terms.size;
    int64_t held = 0;

    if (!life->gang->facts.outline.guessed && !demand->ready[0].pod->facts.shape->accelerator)
        return true;
    for (size_t i = 0; i < life->berth.count; i++) {
        const struct shape *shape = life->berth.places[i].hold->shape;

        held = add_saturating(held, amounts_get(&shape->requests, size->resource));
    }
    return size->value <= held;
}

/* Returns the member's own place, or else one of its role, or else `count`. */
static size_t place_of(const struct berth *berth, const char *role, const struct node *node)
{
    size_t found = berth->count;

    for (size_t i = berth->count; i > 0; i--) {
        if (berth->places[i - 1].role != role)
            continue;
        if (berth->places[i - 1].hold->node == node)
            return i - 1;
        found = i - 1;
    }
    return found;
}

void berth_hand_over(struct engine *engine, struct life *life, const struct choice *choice)
{
    struct berth *berth = &life->berth;
    bool keeps_rest = berth_is_granted(engine, life) && !life->gang->facts.outline.guessed &&
                      (size_t)choice->count < berth->count;

    life->record.claimed = 0;
    for (int i = 0; keeps_rest && i < choice->count; i++) {
        const struct member *member = &choice->members[i];

        if (demand_pod(member)->hold) /* It was placed earlier in this round. */
            continue;

        size_t place = place_of(berth, member->pod->facts.role, choice->answer.nodes[i]);

        keeps_rest = place < berth->count;
        if (keeps_rest)
            drop_place(engine, berth, place);
    }
    if (!keeps_rest)
        berth_release(engine, life);
}

void berth_lift(struct engine *engine, const struct life *life)
{
    for (size_t i = 0; i < life->berth.count; i++)
        ledger_remove(engine->cluster->ledger, life->berth.places[i].hold);
}

struct list berth_haunts(const struct life *life)
{
    struct list nodes = {0};

    for (size_t i = 0; i < life->berth.count; i++) {
        const struct hold *hold = life->berth.places[i].hold;

        if (node_admits(hold->node, hold->shape->rules))
            list_add(&nodes, hold->node);
    }
    return nodes;
}

void berth_forget(struct engine *engine, struct life *life)
{
    berth_release(engine, life);
    life->record.granted = 0;
    life->record.claimed = 0;
}

/* An owner that went by a template has started its job, and must be told to stop it again. */
void berth_revoke(struct engine *engine, struct life *life, const char *why)
{
    const struct gang_outline *outline = &life->gang->facts.outline;
    bool was_granted = life->record.granted;

    berth_forget(engine, life);
    life->record.owns_room &= life->record.started != 0;
    if (was_granted && outline->guessed) {
        berth_grant(engine, life, NULL, 0);
    } else if (was_granted && outline->set_count > 0 && life->admission == ADMISSION_HELD) {
        life_set_back(life, why);
        engine_act(engine, (struct action){
                               .kind = ACTION_RELEASED,
                               .gang = life->gang,
                               .message = arena_strdup(engine->arena, why),
                           });
    }
}

static void time_out(struct engine *engine, struct life *life)
{
    const struct gang_outline *outline = &life->gang->facts.outline;
    struct buffer why = {0};

    buffer_add(&why, "its pods did not come within ");
    duration_write(&why, engine->settings.ready_timeout);
    berth_revoke(engine, life, buffer_finish(&why, engine->scratch));
    if (outline->set_count > 0 && !outline->guessed)
        life_back_off(engine, life);
}

void berth_review(struct engine *engine, struct life *life)
{
    const struct gang_facts *facts = &life->gang->facts;
    struct gang_record *record = &life->record;
    bool has_begun = record->started || record->admitted || life->attempt.planned;

    if (engine->snapshot && facts->outline.let_in && life->state == GANG_WAITING && !record->queued)
        record->granted = record->granted ? record->granted : facts->outline.let_in;
    if (facts->closed && !facts->outline.set_count && life->state != GANG_STOPPING)
        berth_forget(engine, life);
    if (record->claimed && engine->now >= berth_end_of_claim(engine, record->claimed)) {
        life_set_back(life, "the pods that were evicted for it did not go");
        berth_revoke(engine, life, "the pods that were evicted for it did not go");
        life_back_off(engine, life);
    }
    if (record->admitted && life->berth.count == 0)
        record->granted = 0; /* It has had all that it was let in with. */
    if (berth_is_granted(engine, life))
        life_wake_by(engine, life, end_of_grant(engine, life));
    else if (record->granted && has_begun)
        berth_forget(engine, life);
    else if (record->granted > LONG_AGO)
        time_out(engine, life);
}

bool berth_join(struct engine *engine, struct life *life)
{
    if (!berth_is_granted(engine, life) && !life->record.claimed)
        return false;
    life->berth.is_listed = true;
    life->berth.is_due = true;
    life->berth.index = list_add(&engine->berthed, life);
    return true;
}

void berth_or_line(struct engine *engine, struct life *life, const struct roster *roster)
{
    if (!berth_join(engine, life))
        line_join(&engine->waiting, engine, life, roster);
}

void berth_leave(struct engine *engine, struct life *life)
{
    struct life *moved =
        life->berth.is_listed ? list_swap_out(&engine->berthed, life->berth.index) : NULL;

    if (moved)
        moved->berth.index = life->berth.index;
    life->berth.is_listed = false;
}
