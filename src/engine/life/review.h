/* The state machine. A review looks at a gang as it is now, decides its state, and files it where
 * the round's later steps will find it: among the repairs, in a line, or nowhere. */
#pragma once

struct engine;
struct life;

/* Reviews a life that has a gang. It may be called again at any time, and then changes nothing. */
void review(struct engine *engine, struct life *life);
