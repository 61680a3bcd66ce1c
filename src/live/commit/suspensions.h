/* Stopping pods by suspending their owner, and resuming it afterwards.
 *
 * Each pod of a Job that is deleted counts against its backoffLimit; those that the Job controller
 * removes on a suspension do not. The owner is marked in the same write that suspends it, and
 * resuming looks at nothing but the mark, so a successor does it too. Both writes are on the
 * precondition of the owner's version: an owner that its user has suspended is never marked.
 * A job that Muster admits in Kueue's place only loses the mark, and waits to be admitted again. */
#pragma once

#include <stdbool.h>

struct pod;
struct suspensions;
struct term;

/* Returns a term's suspensions, of which there are none yet. */
struct suspensions *suspensions_create(struct term *term);

/* Drops every write. Marks stay, for a successor. */
void suspensions_destroy(struct suspensions *suspensions);

/* Keeps the pod's owner suspended until the pod is on its way out. Returns false, and does nothing,
 * if it has no owner that can be suspended. An owner that is stopped `for_good` gets another
 * mark, and is never resumed. */
bool suspensions_stop(struct suspensions *suspensions, const struct pod *pod, const char *why,
                      bool for_good);

/* Sees to it that every marked owner is resumed once its pods are gone. Call it after a sync. */
void suspensions_resume(struct suspensions *suspensions);
