/* The outline of a gang of which only a sum of resources and a count are known. */
#pragma once

#include "api/record.h"
#include "model/gang.h"

/* Returns `count` members that together ask for `sum`, held by the record. Accelerators are dealt
 * out as evenly as whole ones allow. It has no sets if `sum` names nothing that a pod asks for. */
struct gang_outline outline_guess(const struct reading *reading, const struct amounts *sum,
                                  int count);
