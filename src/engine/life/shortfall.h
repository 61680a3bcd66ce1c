/* The clock of a gang that is below its minimum, and holds or has held nodes. A starting gang has
 * `permitTimeout` to become whole, and one that has run has `recoveryTimeout`. */
#pragma once

#include <stdbool.h>

struct engine;
struct life;
struct roster;

/* Starts or moves the clock, keeps the gang's vacant seats, and files it among the repairs. */
void shortfall_review(struct engine *engine, struct life *life, const struct roster *roster);

/* Stops the clock. */
void shortfall_end(struct life *life);

/* Acts on a deadline that has passed: the gang lets go, or says why it cannot. */
void shortfall_give_up(struct engine *engine, struct life *life);
