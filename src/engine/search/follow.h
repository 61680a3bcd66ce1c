/* The first try: the pods go where the guide puts their units, in the order of their ranks, and
 * pods that are not counted go as near to them as they can. Nothing is tried twice. */
#pragma once

#include "engine/search/guide.h"

/* Returns the placement, whose `positions` are NULL if the guide could not be followed. */
struct solution follow_guide(struct problem *problem, const struct guide *guide);
