/* Some guides turn on gangs with `spec.scheduling.gangScheduling` of NVIDIA's ClusterPolicy. The
 * GPU Operator has no such field, so only a plan meets it, and takes it for `gangs.allGpuJobs`. */
#pragma once

#include <stdbool.h>

struct document;
struct error;
struct store;

/* Returns whether the document is a ClusterPolicy with that field. */
bool gpu_policy_is(const struct document *document);

/* Sets the switch as it says, and leaves a remark about the real setting. */
int gpu_policy_load(struct store *store, const struct document *document, struct error *err);
