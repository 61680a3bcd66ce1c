/* Keeps the marks of api/nodes/marks.h on the nodes that are held, and off all others.
 *
 * The choice of nodes may change with any round, so a mark goes on only once its node has been held
 * for a moment, and stays for a while after. A new leader treats the marks that it finds as if it
 * had just let go of their nodes. */
#pragma once

#include <stdint.h>

struct arena;
struct map;
struct markers;
struct term;

/* Returns a term's markers, which know of no node yet. */
struct markers *markers_create(struct term *term);

/* Drops what is not written yet. Marks stay, for a successor. */
void markers_destroy(struct markers *markers);

/* Takes the nodes that are `held` now, and sets the writes going that are due. Returns when it is
 * next needed if nothing changes, by term_now(), or TIME_NEVER. */
int64_t markers_review(struct markers *markers, struct arena *scratch, const struct map *held);
