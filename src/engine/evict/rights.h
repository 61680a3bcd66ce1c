/* Whom a gang may evict. Every right improves one fixed ordering, so that evictions cannot loop:
 *
 *     preemption   within a queue, a lower priority gives way to a higher
 *     reclaim      a queue above its share gives way to one that stays within its own
 *     borrowing    or to one that borrows too, by priority or fairness, and was never evicted
 *     a filler     gives way to the blocked gang whose room it took, which then is no filler
 *     a move       takes nobody's room, since the gang starts again at once */
#pragma once

#include "engine/bid.h"
#include "engine/evict/toll.h"

/* Returns whether a gang on these terms might find somebody to preempt, in constant time. */
bool rights_are_conceivable(const struct engine *engine, const struct terms *terms);

/* Adds all that a gang may preempt or reclaim for one way of its bid. */
void rights_to_preempt(struct toll *toll, const struct life *hunter, const struct way *way,
                       struct list *victims);

/* Likewise, were it not for the config's limits on who is a victim. */
void rights_but_for_limits(struct toll *toll, const struct life *hunter, const struct way *way,
                           struct list *victims);

/* Adds only the gangs that it could preempt once they have shrunk for another. */
void rights_once_shrunk(struct toll *toll, const struct life *hunter, const struct way *way,
                        struct list *victims);

/* Returns a way that would borrow as one that must not: gangs of its own queue then have to bring
 * it within its share, and for that it may reclaim. Returns NULL where that gives it no new
 * right. */
const struct way *rights_within_share(struct engine *engine, const struct way *way);

/* Adds the movable gangs that took room which the gang was waiting for. */
void rights_to_fillers(struct toll *toll, const struct life *hunter, struct list *victims);

/* Returns whether a gang may be moved now, and if not yet, tells the toll when. */
bool rights_to_move(struct toll *toll, const struct life *life);
