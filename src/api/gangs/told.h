/* What the leader wrote on a gang's objects, read back for someone who may read nothing else. */
#pragma once

#include "model/reason.h"

struct arena;
struct gang;

/* Returns why the gang waits, as its Workload says, or else its pods, or else its group object. The
 * message is NULL if nothing was written, and lasts until the next sync or the end of `arena`. */
struct obstacle told_obstacle(const struct gang *gang, struct arena *arena);
