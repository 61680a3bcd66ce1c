/* The status of a Kubernetes PodGroup: one condition among others', which stays once it is true. */
#pragma once

#include "api/dialects/dialect.h"

/* Reads that condition. `status->condition` is empty unless it is true. */
void upstream_status_read(const struct reading *reading, struct group_status *status);

/* The `patch_status` of its dialect. */
bool upstream_status_patch(struct arena *arena, const struct group_record *group,
                           const struct standing *standing, struct patch *patch);
