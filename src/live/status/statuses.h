/* Statuses: keeps each gang's objects saying where it stands.
 *
 * A gang that has changed is explained half a second later, which lets its pods arrive and most
 * gangs start first. Why a gang waits also depends on all the others, so each round is followed by
 * a sweep over those that wait. Explaining may search: it gets a fifth of the time at most, and
 * changed gangs go first. With no change and no round, nothing is done at all. */
#pragma once

#include <stdint.h>

#include "model/reason.h"

struct action;
struct gang;
struct statuses;
struct term;

/* Returns a term's statuses, with every gang due to be looked at. */
struct statuses *statuses_create(struct term *term);

/* Drops what is not written yet. */
void statuses_destroy(struct statuses *statuses);

/* Has a gang looked at soon. */
void statuses_touch(struct statuses *statuses, const struct gang *gang);

/* Takes note of one action of a plan. */
void statuses_note_action(struct statuses *statuses, const struct action *action);

/* Takes note that a round has run. */
void statuses_note_round(struct statuses *statuses);

/* Does a bounded amount of what is due, between a round and the next change to the model. Returns
 * when it is next needed, by term_now(), or TIME_NEVER. */
int64_t statuses_step(struct statuses *statuses);

/* Returns why the gang's unbound pods waited when it was last looked at. */
enum reason statuses_reason(const struct statuses *statuses, const struct gang *gang);

/* Returns the message that went with that, or NULL. */
const char *statuses_message(const struct statuses *statuses, const struct gang *gang);
