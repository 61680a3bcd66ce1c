/* Whether it is a gang's volumes that keep it waiting. */
#pragma once

#include "model/reason.h"

struct demand;
struct engine;

/* Returns REASON_VOLUME_UNAVAILABLE, with a message in the engine's scratch arena that names a
 * claim, if the demand would fit but for its volumes, now or on empty nodes. Else returns none. */
struct obstacle volumes_diagnose(struct engine *engine, const struct demand *demand);
