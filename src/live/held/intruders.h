/* Warns when another scheduler puts a pod on accelerators that are held. A pod that was there when
 * its node came to be held is no intruder, and nor is one that is sure to end in time. */
#pragma once

#include "base/map.h"

struct arena;
struct term;

/* What was held at the last look, and who was there. A zeroed one has had no look. */
struct intruders {
    struct arena *arena;
    struct map held; /* By node. */
    struct map pods; /* By UID. */
};

/* Reports the pods that have come since the last look, and remembers what is `held` now. */
void intruders_review(struct intruders *intruders, struct term *term, const struct map *held);

/* Forgets the last look. */
void intruders_clear(struct intruders *intruders);
