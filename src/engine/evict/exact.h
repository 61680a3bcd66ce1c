/* Branch and bound over every set of a shortlist of victims. */
#pragma once

#include "engine/evict/hunt.h"

/* Offers the hunt any better set than it has, among the victims of its best one, and as many of the
 * `promising` and then of the `rest` as make a shortlist. */
void exact_search(struct hunt *hunt, const struct list *promising, const struct list *rest);
