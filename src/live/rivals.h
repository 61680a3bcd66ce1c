/* Take-overs, and the real systems that they stand in for. Each take-over that was asked for is in
 * force only while its system shows no sign of life: no Lease that is held, and no live pod. */
#pragma once

#include <stdbool.h>

struct replica;
struct rivals;

/* Starts following the Leases of the systems in the mask `wanted`. With `regardless`, as in a dry
 * run, which can do them no harm, it follows nothing and every take-over is in force. */
struct rivals *rivals_create(const struct replica *replica, unsigned wanted, bool regardless);

/* Stops following. Accepts NULL. */
void rivals_destroy(struct rivals *rivals);

/* Returns whether every list of Leases has been loaded, or has been forbidden. */
bool rivals_are_known(const struct rivals *rivals);

/* Returns the mask of take-overs that are in force now, and logs each change. The store must be
 * synced, and hold every pod. The replica's `step` rings when a Lease runs out. */
unsigned rivals_review(struct rivals *rivals);
