/* Binds. Each ends with its pod bound or gone, or in engine_bind_failed(), which frees the room.
 *
 * Room is never freed while a bind may still land. A bind is sent on the precondition of the pod's
 * UID and resourceVersion, so once the pod is seen unbound at another version, no copy of it that
 * is still on its way can succeed. To give up a bind whose answer was lost, Muster brings that
 * about: it changes the pod's status as a fence.
 *
 *     send --no clear answer--> read back --same version, giving up--> fence
 *      ^                         |    ^                                  |
 *      +-------try again---------+    +----------------------------------+
 */
#pragma once

#include <stdbool.h>

struct binds;
struct gang;
struct node;
struct pod;
struct term;

/* Returns a term's binds, of which there are none yet. */
struct binds *binds_create(struct term *term);

/* Drops every bind, and logs those that may yet land. */
void binds_destroy(struct binds *binds);

/* Carries out ACTION_BIND. */
void binds_add(struct binds *binds, const struct pod *pod, const struct node *node);

/* Carries out ACTION_CANCEL. */
void binds_cancel(struct binds *binds, const struct gang *gang);

/* Returns whether a bind that was sent may yet take effect. */
bool binds_may_land(const struct binds *binds);
