/* Admission: waiting gangs get room for their minimum, whole or not at all, in order. The first
 * that is blocked is promised a start, and those after it may only fill the gaps
 * (reserve/promise.h). */
#pragma once

struct engine;

/* Places each waiting gang that fits, and may. */
void admit_gangs(struct engine *engine);
