/* A gang's rules name levels; a layout has them looked up in the topology. */
#pragma once

#include "engine/search/search.h"
#include "model/reason.h"

struct gang_rules;
struct topology;

/* Fills in the layout. With `patient`, the preferred level counts as required. Returns an obstacle,
 * with its message in `arena`, if the rules name a level that the cluster lacks. */
struct obstacle layout_resolve(struct layout *layout, const struct gang_rules *rules,
                               const struct topology *topology, bool patient, struct arena *arena);
