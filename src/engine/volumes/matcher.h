/* Gives open claims their volumes, and no volume twice.
 *
 * Pods join their claims one at a time, and leave in the reverse order. A claim whose volume can be
 * made where its pods are needs no free one. The others are kept matched to free volumes, and a
 * newcomer may move them along an augmenting path, so whether some pods can all be served does not
 * depend on the order in which they came. That is why the volumes need not be carried out of a
 * search: volumes_pick() finds them again for the placement that was chosen. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct arena;
struct gang;
struct matcher;
struct mount;
struct node;
struct searcher;

/* Returns a matcher in `arena`, in which what was picked for gangs other than `gang` is taken. It
 * adds its work to `*steps`, and holds until the model changes or the searcher has another. */
struct matcher *matcher_create(struct arena *arena, struct searcher *searcher,
                               const struct gang *gang, int64_t *steps);

/* Adds a pod on `node` to an open claim; or, unless `shared`, to a new claim that is like it.
 * Returns false, with nothing added, if the claim would have no volume that all its pods reach. */
bool matcher_push(struct matcher *matcher, const struct mount *mount, bool shared,
                  const struct node *node);

/* Takes back the latest that was added. */
void matcher_pop(struct matcher *matcher);

/* Returns whether a pod is on the claim, other than through a claim that is only like it. */
bool matcher_has_claim(const struct matcher *matcher, const struct mount *mount);

/* Chooses for each open claim of the gang's pods that have a HOLD_PREPARING a free volume, or else
 * that one be made, and notes that among the storage's picks. */
void volumes_pick(struct searcher *searcher, const struct gang *gang);
