/* Growth: elastic gangs get as many more pods as fit, once every waiting minimum has had
 * its turn. */
#pragma once

#include <stdbool.h>

struct engine;
struct life;

/* Has a gang that got room in this round considered for growth, if it has more pods. */
void grow_later(struct engine *engine, struct life *life);

/* Grows the gangs, in order. One whose placement is from this round is placed afresh as a whole,
 * so that it lies where its full size fits best, not where its minimum did. Returns whether that
 * may have left room for a gang that waits. */
bool grow_gangs(struct engine *engine);
