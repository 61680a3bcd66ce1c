/* What would be stranded if Muster were removed. Pods and jobs that name another system's scheduler
 * are not among it: that system picks them up. */
#pragma once

struct arena;
struct list;
struct store;

/* Adds a sentence in `arena` for each job, pod and node that needs something done, with what. */
void strands_find(const struct store *store, struct arena *arena, struct list *texts);
