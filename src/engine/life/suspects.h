/* Nodes whose kubelets refuse pods. Such a node looks empty, so it would draw every replacement and
 * fail it too; after a few refusals it is avoided for a while. */
#pragma once

#include <stdint.h>

struct engine;
struct pod;

/* Counts a pod that its kubelet refused against that node. */
void suspects_blame(struct engine *engine, const struct pod *pod);

/* Forgets old refusals, and lets pods onto nodes whose time is up. */
void suspects_expire(struct engine *engine);

/* Returns when suspects_expire() next has something to do, or TIME_NEVER. */
int64_t suspects_next_time(const struct engine *engine);

/* Forgets them all. */
void suspects_clear(struct engine *engine);
