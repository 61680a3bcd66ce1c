/* Follows the operators' decrees (live/stored/decree_format.h) into the model, and removes each
 * that has applied to no gang for a while. Entries that Muster cannot read are reported and left
 * alone. */
#pragma once

#include <stdbool.h>

struct obedience;
struct term;

/* Begins to follow the decrees, and wakes the term whenever they change. */
struct obedience *obedience_create(struct term *term);

/* Takes the decrees out of the model. */
void obedience_destroy(struct obedience *obedience);

/* Returns whether the engine may run: the decrees have been read, or Muster is forbidden to read
 * them, as under the Role of an older installation. That is logged, and tried again. */
bool obedience_is_ready(const struct obedience *obedience);
