/* The resources of Volcano's device plugins. Those give a container the GPU that Volcano's
 * scheduler has named in annotations on its pod, and fail a pod that has none. */
#pragma once

struct findings;
struct shape;

/* Makes the gang Invalid if the shape asks for one of them, unless it is so already. It allocates
 * nothing, so `findings` may be a copy of a record's. */
void shared_gpus_refuse(const struct shape *shape, struct findings *findings);
