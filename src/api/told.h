/* What the leader wrote on a gang's objects, read back for someone who may read nothing else. */
#pragma once

#include "model/reason.h"

struct gang;

/* Returns why the gang waits, as its pods say or else its group object. The message is NULL if
 * nothing was written yet, and lasts until the next sync. */
struct obstacle told_obstacle(const struct gang *gang);
