/* What Volcano's PodGroups and Jobs share. */
#pragma once

#include "api/dialects/dialect.h"

/* Reads the queue, priority class and networkTopology in the spec of either. */
void volcano_read_common(const struct reading *reading, struct declaration *declaration);
