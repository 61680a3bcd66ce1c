#include "engine/explain/diagnose.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/timestamp.h"
#include "engine/choose.h"
#include "engine/explain/devices.h"
#include "engine/explain/shortage.h"
#include "engine/explain/volumes.h"
#include "engine/layout.h"
#include "engine/life/life.h"
#include "engine/quota/flavors.h"
#include "engine/state.h"
#include "model/cluster.h"
#include "model/ledger.h"

#define IMMINENT "which starts as soon as the pods that are leaving have gone"

/* No more flavors are named once a message is this long. */
enum {
    LACKS_TEXT_MAX = 400
};

/* Returns the obstacle if the demand would not fit even with only the gang's own pods there. */
static struct obstacle check_empty_cluster(struct engine *engine, struct demand demand)
{
    struct searcher *searcher = engine_if_empty(engine);
    struct ledger *ledger = engine->empty_ledger;
    size_t mark = ledger_mark(ledger);
    struct obstacle found = {0};

    for (int i = 0; i < demand.request.anchor_count; i++)
        ledger_add(ledger, demand.request.anchors[i].pod->hold);
    demand.request.hopeful = true;
    demand.request.shunned = NULL;

    struct answer answer = choose(searcher, &demand, demand.need, engine->scratch).answer;

    if (answer.verdict == VERDICT_NO) {
        struct shortage shortage = shortage_find(ledger, &demand, answer.blame, engine->scratch);

        found.reason = REASON_NEVER_FITS;
        found.message =
            arena_printf(engine->scratch, "even if every node were empty, %s", shortage.message);

        struct obstacle of_devices = devices_diagnose(engine->cluster, &demand, engine->scratch);

        found = of_devices.message ? of_devices : found;
    }
    ledger_undo(ledger, mark);
    return found;
}

static struct obstacle check_now(struct engine *engine, const struct life *life,
                                 const struct demand *demand, bool is_patient)
{
    struct answer answer = choose(engine->searcher, demand, demand->need, engine->scratch).answer;

    if (answer.verdict == VERDICT_FITS && is_patient) {
        return (struct obstacle){REASON_WAITING_FOR_TOPOLOGY,
                                 arena_printf(engine->scratch,
                                              "it fits, but not in one %s, for which it waits",
                                              life->gang->facts.rules.preferred)};
    }
    if (answer.verdict == VERDICT_FITS && life->in_repair)
        return (struct obstacle){REASON_WAITING_FOR_PODS, "it waits for its old pods to go"};
    if (answer.verdict == VERDICT_FITS)
        return (struct obstacle){REASON_NONE, "it fits, and its turn is coming"};

    struct shortage shortage =
        shortage_find(engine->cluster->ledger, demand, answer.blame, engine->scratch);

    if (shortage.in_sum)
        return (struct obstacle){REASON_INSUFFICIENT_CAPACITY, shortage.message};
    if (answer.verdict == VERDICT_NO)
        return (struct obstacle){REASON_FRAGMENTED, shortage.message};
    return (struct obstacle){
        REASON_SEARCH_BUDGET_SPENT,
        "enough is free in sum, but the search found no placement in the steps that it may take"};
}

static bool fits_with(struct engine *engine, struct demand demand, struct access access)
{
    demand.request.access = access;
    return choose(engine->searcher, &demand, demand.need, engine->scratch).answer.verdict ==
           VERDICT_FITS;
}

static const char *held_for_holder(struct engine *engine, const struct terms *terms)
{
    const struct promise *promise = &engine->promise;
    const struct gang_facts *holder = &promise->holder->gang->facts;
    struct buffer message = {0};

    buffer_printf(&message, "the room is held for %s/%s, ", holder->namespace, holder->name);
    if (promise->imminent) {
        buffer_add(&message, IMMINENT);
    } else if (terms->unpreemptible) {
        buffer_add(&message, "and is not lent to a gang that is not preemptible");
    } else if (promise->start == TIME_NEVER) {
        buffer_add(&message, "whose start is not known, since gangs in its way have no time limit");
    } else {
        buffer_add(&message, "and it is not sure to end before that starts at ");
        timestamp_write(&message, promise->start);
    }
    return buffer_finish(&message, engine->scratch);
}

/* Returns the obstacle if the demand would fit, but for room that is held for later. */
static struct obstacle check_held_room(struct engine *engine, const struct demand *demand,
                                       struct access access)
{
    struct access open = {.confined = access.confined};

    if ((!access.heeds_bookings && !access.barred) || fits_with(engine, *demand, access) ||
        !fits_with(engine, *demand, open))
        return (struct obstacle){0};
    open.barred = access.barred;
    if (access.heeds_bookings && fits_with(engine, *demand, open))
        return (struct obstacle){REASON_RESERVED, held_for_holder(engine, &demand->terms)};
    return (struct obstacle){REASON_RESERVED, windows_describe(engine, access.barred)};
}

/* Returns a gang that has claimed room on one of the choice's nodes, or NULL. */
static const struct gang *claimant_of(const struct ledger *ledger, const struct choice *choice)
{
    for (int i = 0; i < choice->count; i++) {
        const struct list *holds = &ledger->accounts[choice->answer.nodes[i]->id].holds;

        for (size_t j = 0; j < holds->count; j++) {
            const struct hold *hold = holds->items[j];

            if (hold->is_claim)
                return hold->gang;
        }
    }
    return NULL;
}

static struct choice choose_without_claims(struct engine *engine, const struct life *life,
                                           const struct demand *demand)
{
    struct ledger *ledger = engine->cluster->ledger;
    size_t mark = ledger_mark(ledger);
    struct choice choice = {0};

    for (size_t i = 0; i < engine->berthed.count; i++) {
        const struct life *other = engine->berthed.items[i];

        if (other != life && other->record.claimed)
            berth_lift(engine, other);
    }
    if (ledger->log_count > mark)
        choice = choose(engine->searcher, demand, demand->need, engine->scratch);
    ledger_undo(ledger, mark);
    return choice;
}

/* Returns the obstacle if the demand would fit, but for idle room that a preemptor holds. */
static struct obstacle check_claims(struct engine *engine, const struct life *life,
                                    const struct demand *demand)
{
    struct choice choice = choose_without_claims(engine, life, demand);
    const struct gang *claimant = choice.answer.verdict == VERDICT_FITS
                                      ? claimant_of(engine->cluster->ledger, &choice)
                                      : NULL;

    if (!claimant || fits_with(engine, *demand, demand->request.access))
        return (struct obstacle){0};
    return (struct obstacle){REASON_RESERVED,
                             arena_printf(engine->scratch, "the room is held for %s/%s, " IMMINENT,
                                          claimant->facts.namespace, claimant->facts.name)};
}

static struct obstacle diagnose_room(struct engine *engine, const struct life *life,
                                     const struct demand *demand)
{
    struct demand plain = *demand;

    plain.request.any_will_do = true;

    layout_resolve(&plain.request.layout, &life->gang->facts.rules,
                   cluster_topology(engine->cluster), false, engine->scratch);

    plain.request.access = (struct access){.confined = demand->request.access.confined};

    struct obstacle found = volumes_diagnose(engine, &plain);

    if (found.reason == REASON_NONE)
        found = check_empty_cluster(engine, plain);
    if (found.reason == REASON_NONE)
        found = check_held_room(engine, &plain, demand->request.access);
    if (found.reason == REASON_NONE)
        found = check_claims(engine, life, &plain);
    if (found.reason == REASON_NONE)
        found = check_now(engine, life, &plain, demand->patient_until != 0);
    return found;
}

/* Adds to `lacks` what a variant lacks in quota, and returns whether it lacks any. */
static bool lacks_quota(struct engine *engine, struct demand variant, struct buffer *lacks)
{
    variant.request.any_will_do = true;

    struct lack lack = variant.terms.branch ? choose_if(engine, &variant).lack : (struct lack){0};

    if (lack.kind && lacks->length < LACKS_TEXT_MAX) {
        buffer_add(lacks, lacks->length ? "; or " : "");
        lack_write(lacks, &lack);
    }
    return lack.kind != LACK_NONE;
}

/* Of the variants that have quota, the one that is nearest to starting says why the gang waits. */
static struct obstacle diagnose_menu(struct engine *engine, const struct life *life,
                                     const struct menu *menu)
{
    struct obstacle best = {REASON_QUOTA_EXCEEDED, menu->why};
    struct buffer lacks = {0};

    for (int i = 0; i < menu->count && best.reason != REASON_NONE; i++) {
        struct demand variant = menu_variant(engine, menu, i);

        if (lacks_quota(engine, variant, &lacks))
            continue;

        struct obstacle found = diagnose_room(engine, life, &variant);

        if (best.reason <= REASON_NEVER_FITS || found.reason == REASON_NONE)
            best = found;
    }
    if (!best.message)
        best.message = buffer_finish(&lacks, engine->scratch);
    else if (best.reason == REASON_NEVER_FITS && lacks.length)
        best.message = arena_printf(engine->scratch, "%s; in another flavor, %s", best.message,
                                    buffer_text(&lacks));
    buffer_free(&lacks);
    return best;
}

struct obstacle diagnose(struct engine *engine, const struct life *life,
                         const struct demand *demand)
{
    struct menu menu = menu_make(engine, life, demand);
    size_t mark = ledger_mark(engine->cluster->ledger);

    seats_lift(&life->seats, engine->cluster);
    berth_lift(engine, life);

    struct obstacle found = diagnose_menu(engine, life, &menu);

    ledger_undo(engine->cluster->ledger, mark);
    return found;
}
