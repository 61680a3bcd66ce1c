/* A promise is of a start time, not of a list of nodes. A gang that would outlast it may still take
 * booked room, if the holder can start as early on other nodes. */
#pragma once

#include "engine/choose.h"

/* Takes up a demand for which `choice` found no room beside the bookings. If they can make way,
 * it moves them, puts the placement in `choice` and returns true. Otherwise it leaves in `demand`
 * and `choice` the No that is best remembered. */
bool backfill_make_way(struct engine *engine, struct demand *demand, struct choice *choice);
