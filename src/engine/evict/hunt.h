/* A hunt looks, among some victims, for the cheapest set without which a demand fits: the lowest
 * top tier, and then the least loss. The one search is its only judge of what fits.
 *
 * It finds the tier by bisection. Within it, the victims are put in a few promising orders
 * (prices.h), each is culled to a set of which none can be spared, and the best of those bounds a
 * search over all sets of a shortlist (exact.h). With few victims the answer is therefore the best
 * there is. */
#pragma once

#include "engine/choose.h"
#include "engine/evict/toll.h"

struct hunt {
    struct engine *engine;
    struct demand demand;
    struct toll *toll;
    struct arena *arena; /* For one probe. */
    int64_t step_limit;
    unsigned marks; /* The last that was given to victims. */

    bool found;
    struct list best;
    struct loss loss;
};

/* Puts the cheapest set in `chosen`, which may stay empty, and returns whether there is one. It
 * reorders `victims`. `lacks_quota` says that more than nodes must be freed. */
bool hunt_cheapest(struct toll *toll, const struct demand *demand, bool lacks_quota,
                   struct list *victims, struct list *chosen);

/* Returns whether the demand fits once these victims have gone, too. */
bool hunt_fits_without(struct hunt *hunt, void *const *victims, size_t count);

/* Takes a set without which the demand fits, if it is the best so far and the toll allows it. */
void hunt_offer(struct hunt *hunt, const struct list *set);

/* Returns whether the hunt has spent its steps. */
bool hunt_is_spent(const struct hunt *hunt);
