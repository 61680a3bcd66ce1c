/* Why a demand does not fit, found by asking the one search some what-ifs. */
#pragma once

#include "engine/demand.h"

/* Returns the first reason that applies, with its message in the engine's scratch arena. The
 * message holds for every gang with this demand. If the demand does fit, there is no reason. */
struct obstacle diagnose(struct engine *engine, const struct life *life,
                         const struct demand *demand);
