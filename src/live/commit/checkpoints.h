/* Requests for checkpoints: keeps the annotation on the pods that the engine has asked, and off all
 * others of Muster's. So a request that a predecessor left behind goes too. */
#pragma once

struct action;
struct arena;
struct checkpoints;
struct pod;
struct term;

/* Returns a term's requests, of which there are none yet. */
struct checkpoints *checkpoints_create(struct term *term);

/* Drops what is not written yet. A successor's engine asks again. */
void checkpoints_destroy(struct checkpoints *checkpoints);

/* Carries out an ACTION_CHECKPOINT or ACTION_REPRIEVE. */
void checkpoints_note(struct checkpoints *checkpoints, const struct action *action);

/* Counts whether a pod that is being evicted has answered, if it was asked. */
void checkpoints_count_answer(const struct checkpoints *checkpoints, const struct pod *pod);

/* Sees to every pod that bears a request or should. The last round must have been finished. */
void checkpoints_review(struct checkpoints *checkpoints, struct arena *scratch);
