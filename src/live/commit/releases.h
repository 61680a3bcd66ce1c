/* Releases: device claims that were reserved for a pod whose placement was given up. They are found
 * from the claims themselves, so a successor frees what a crash left behind. */
#pragma once

#include <stdbool.h>

struct claim_step;
struct releases;
struct request;
struct term;

/* Returns a term's releases, of which there are none yet. */
struct releases *releases_create(struct term *term);

/* Drops what is not written yet. */
void releases_destroy(struct releases *releases);

/* Frees the claims of pods that have no room held. Call it between a round and the next change to
 * the model. */
void releases_step(struct releases *releases);

/* Returns whether the claim with this key may have been freed, though the store does not
 * show it. */
bool releases_cover(const struct releases *releases, const char *key);

/* Returns the request that sends a step's patch, whose strings it borrows. */
struct request claim_step_request(const struct claim_step *step);
