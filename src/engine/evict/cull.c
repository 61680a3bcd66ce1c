#include "engine/evict/cull.h"

#include "base/number.h"
#include "engine/state.h"
#include "model/cluster.h"
#include "model/ledger.h"

/* Adds to `kept` those of the victims that are needed beside what is lifted, halving them, so that
 * a few among many cost a few searches. All of them together suffice. */
static void keep_needed(struct hunt *hunt, void *const *victims, size_t count, bool may_fit,
                        struct list *kept)
{
    struct ledger *ledger = hunt->engine->cluster->ledger;
    size_t half = count / 2;
    size_t before = kept->count;

    if (may_fit && !hunt_is_spent(hunt) && hunt_fits_without(hunt, NULL, 0))
        return;
    if (count == 1) {
        list_add(kept, victims[0]);
        return;
    }

    size_t mark = ledger_mark(ledger);

    victims_remove(hunt->engine, victims, half);
    keep_needed(hunt, victims + half, count - half, true, kept);
    ledger_undo(ledger, mark);
    mark = ledger_mark(ledger);
    if (kept->count > before)
        victims_remove(hunt->engine, kept->items + before, kept->count - before);
    keep_needed(hunt, victims, half, kept->count > before, kept);
    ledger_undo(ledger, mark);
}

/* Takes victims in order, passing over those that the toll forbids, until they suffice. */
static bool take_enough(struct hunt *hunt, const struct lineup *order, const struct list *rest,
                        struct list *taken)
{
    const struct list *first = &order->victims;
    size_t total = first->count + rest->count;
    unsigned mark = ++hunt->marks;
    bool fits = false;

    for (size_t next = 0, wanted = (size_t)max64(1, (int64_t)order->enough);
         next < total && !fits && !hunt_is_spent(hunt); wanted *= 2) {
        for (; next < total && taken->count < wanted; next++) {
            struct victim *victim =
                next < first->count ? first->items[next] : rest->items[next - first->count];

            if (victim->mark != mark && toll_pay(hunt->toll, victim))
                list_add(taken, victim);
            victim->mark = mark;
        }
        fits = hunt_fits_without(hunt, taken->items, taken->count);
    }
    for (size_t i = 0; i < taken->count; i++)
        toll_refund(hunt->toll, taken->items[i]);
    return fits && taken->count > 0;
}

void cull(struct hunt *hunt, const struct lineup *order, const struct list *rest)
{
    struct list taken = {0};
    struct list kept = {0};

    if (take_enough(hunt, order, rest, &taken)) {
        keep_needed(hunt, taken.items, taken.count, false, &kept);
        /* They were kept from the last up, and the toll is paid from the first down. */
        for (taken.count = 0; kept.count > 0;)
            list_add(&taken, list_pop(&kept));
        hunt_offer(hunt, &taken);
    }
    list_free(&taken);
    list_free(&kept);
}
