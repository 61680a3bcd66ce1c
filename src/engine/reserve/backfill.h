/* A promise is of a start time, not of a list of nodes. A gang that would outlast it may still take
 * booked room, if the holder can start as early on other nodes. */
#pragma once

#include "engine/bid.h"

/* Takes up a bid that found no room beside the bookings. If they can make way, it moves them, has
 * the bid win and returns true. Otherwise it leaves in the bid the No that is best remembered. */
bool backfill_make_way(struct engine *engine, struct bid *bid);
