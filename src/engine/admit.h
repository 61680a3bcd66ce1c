/* Admission: waiting gangs get room for their minimum, whole or not at all, in order. */
#pragma once

struct engine;

/* Places each waiting gang that fits. One that does not holds nothing, and blocks nobody. */
void admit_gangs(struct engine *engine);
