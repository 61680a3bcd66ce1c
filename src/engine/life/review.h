/* The state machine. A review looks at a gang as it is now, decides its state, and files it where
 * the round's later steps will find it: among the repairs, in a line, or nowhere. */
#pragma once

struct engine;
struct life;

/* Reviews a life that has a gang. It may be called again at any time, and then changes nothing. */
void review(struct engine *engine, struct life *life);

/* The part of a review that follows a waiting gang's getting a berth, or an invitation, in its
 * turn. It changes no line but the gang's own. */
void review_berthed(struct engine *engine, struct life *life);

/* The last part of a review: tells if the gang's admission has changed, and saves its record. */
void review_admission(struct engine *engine, struct life *life);
