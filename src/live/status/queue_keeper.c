#include "live/status/queue_keeper.h"

#include <stdlib.h>

#include "api/take_over.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/log.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "controllers/queue_status.h"
#include "engine/admission.h"
#include "live/control/errand.h"
#include "live/term.h"

#define FAILURE_REST SECOND
#define REFUSAL_REST (10 * SECOND)

static void review_errand(struct queue_keeper *keeper, struct term *term)
{
    enum errand_state state = errand_state(keeper->errand);
    const char *refusal = errand_refusal(keeper->errand);

    if (state == ERRAND_UNDER_WAY)
        return;
    if (state == ERRAND_FAILED)
        keeper->rests_until = term_now(term) + (refusal ? REFUSAL_REST : FAILURE_REST);
    if (refusal && text_compare(refusal, keeper->refusal) != 0)
        log_write(term->replica.log, LOG_WARNING, "cannot write a Queue", "error", refusal, NULL);
    text_replace(&keeper->refusal, refusal);
    errand_destroy(keeper->errand);
    keeper->errand = NULL;
}

static struct queue_standing standing_of(struct engine *engine, size_t index, struct arena *arena)
{
    struct queue_view view = engine_queue(engine, index, arena);
    struct usage *uses = arena_alloc(arena, view.use_count, sizeof(*uses));

    for (size_t i = 0; i < view.use_count; i++)
        uses[i] = (struct usage){.resource = view.uses[i].resource, .used = view.uses[i].used};
    return (struct queue_standing){view.problem, uses, view.use_count};
}

static void order_statuses(struct orders *orders, struct term *term)
{
    const struct store *store = term->replica.store;
    struct map_entry *entry = map_first(&store->tables[KIND_VOLCANO_QUEUE].records);
    struct map groups = queue_count_groups(store, orders->arena);

    for (; entry; entry = map_next(entry)) {
        const struct queue_record *queue = map_value(entry);
        int index = engine_find_queue(term->engine, queue->record.name);

        if (index < 0)
            continue;

        struct queue_standing standing = standing_of(term->engine, (size_t)index, orders->arena);

        queue_order_status(orders, queue, &standing, map_get(&groups, queue->record.name));
    }
    map_clear(&groups, NULL);
}

int64_t queue_keeper_review(struct queue_keeper *keeper, struct term *term)
{
    const struct store *store = term->replica.store;

    if (keeper->errand)
        review_errand(keeper, term);
    if (keeper->errand || !(store->take_over & TAKE_OVER_VOLCANO) ||
        store_is_absent(store, &kinds[KIND_VOLCANO_QUEUE]))
        return TIME_NEVER;
    if (term_now(term) < keeper->rests_until)
        return keeper->rests_until;

    struct orders orders = {.arena = arena_create()};

    order_statuses(&orders, term);
    queue_order_default(&orders, store);
    if (orders.items.count)
        keeper->errand = errand_create(term, &orders);
    else
        arena_destroy(orders.arena);
    return TIME_NEVER;
}

void queue_keeper_clear(struct queue_keeper *keeper)
{
    errand_destroy(keeper->errand);
    free(keeper->refusal);
}
