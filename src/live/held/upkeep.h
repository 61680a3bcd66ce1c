/* Upkeep: all that follows in the cluster from the room that the engine holds. That is the marks on
 * nodes, the warnings of intruders, and the status of each Reservation. They are reviewed together,
 * at most twice a second, and not at all while nothing changes. */
#pragma once

#include <stdint.h>

struct term;
struct upkeep;

/* Returns a term's upkeep, with a review due. */
struct upkeep *upkeep_create(struct term *term);

/* Drops what is not written yet. */
void upkeep_destroy(struct upkeep *upkeep);

/* Reviews, or puts that off. Call it between a round and the next change to the model. Returns when
 * it is next needed if nothing changes, by term_now(), or TIME_NEVER. */
int64_t upkeep_step(struct upkeep *upkeep);
