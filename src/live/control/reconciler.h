/* The driver of the controllers (controllers/controller.h). It keeps their stale keys, shows each
 * to its controller, and has the orders sent as an errand. A key is not shown again until its
 * errand has ended, so never on a view that lacks its own writes. A key with no errand, timer or
 * mark costs nothing. In a dry run no controller is on. */
#pragma once

#include <stdint.h>

struct action;
struct gang;
struct reconciler;
struct term;

/* Returns a term's reconciler, which observes the store. */
struct reconciler *reconciler_create(struct term *term);

/* Drops what is not written yet. */
void reconciler_destroy(struct reconciler *reconciler);

/* Takes note that what a controller may be told of a gang has changed. */
void reconciler_note_gang(struct reconciler *reconciler, const struct gang *gang);

/* Takes note of one action of a plan. */
void reconciler_note_action(struct reconciler *reconciler, const struct action *action);

/* Does a bounded amount of what is due, between a round and the next change to the model. Returns
 * when it is next needed, by term_now(), or TIME_NEVER. */
int64_t reconciler_step(struct reconciler *reconciler);
