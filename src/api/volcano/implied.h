/* Volcano gives a PodGroup to each pod that names its scheduler and no group: one for all the pods
 * of a controller. Such a pod is in that group from the start, so that it is not placed alone while
 * the group is being made. */
#pragma once

#include "api/dialects/dialect.h"

/* What a ReplicaSet or StatefulSet says of the group of its pods. It is kept only if they name
 * Volcano's scheduler. */
struct pod_owner_record {
    struct record record;
    struct notes notes;
    bool idle; /* It is scaled to zero. */
};

extern const struct record_type pod_owner_type;

/* Returns the name of the group that a pod which is being read would be given, or NULL. */
const char *implied_group_read(const struct reading *reading, const struct pod_record *pod);

/* Returns the name of the group for the pods of the object with this UID, in `arena`. */
const char *implied_group_name(struct arena *arena, const char *uid);

/* Returns the link to that group. Its dialect is NULL unless Muster is to make it. */
struct link implied_link(const struct store *store, const struct pod_record *pod);
