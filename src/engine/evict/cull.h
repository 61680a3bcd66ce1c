/* Culling: from victims in an order to a set of which none can be spared, and which reaches no
 * further down the order than it must. */
#pragma once

#include "engine/evict/prices.h"

/* Offers the hunt that set of the order's victims followed by the `rest`, if there is one. */
void cull(struct hunt *hunt, const struct lineup *order, const struct list *rest);
