/* Requests for checkpoints. A pod is asked if it is doomed (notice.h), and a whole gang if its end
 * is near for a cause that waits for no answer: a node that is going, or a time limit. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct engine;
struct life;
struct stop;

/* Returns how long the gang may take to checkpoint, or 0. */
int64_t checkpoint_grace(const struct engine *engine, const struct life *life);

/* Returns when the gang last saved its work, going by the members that say; or 0. */
int64_t checkpoint_last(const struct life *life);

/* Returns whether every doomed pod has reported a checkpoint since the gang was asked. */
bool checkpoint_is_answered(const struct life *life);

/* Makes and takes back requests, so that just those pods have one that should. Doomed pods are left
 * as they are, unless `stop` says what they are doomed for. */
void checkpoint_ask(struct engine *engine, struct life *life, const struct stop *stop);

/* Asks a gang whose end is near. It follows the review of its time limit. */
void checkpoint_review(struct engine *engine, struct life *life);
