/* What Volcano's PodGroups and Jobs share. */
#pragma once

#include "api/dialects/dialect.h"
#include "api/pods/pods.h"

struct volcano_group {
    struct group_record group;
    struct controller implied_by; /* See api/volcano/implied.h. Its name is NULL if none does. */
    struct controller job;        /* The Volcano Job that owns it; its name is NULL if none does. */
    struct job_link maker;        /* The operator's job that owns it, if one does. */
};

/* Reads the queue, priority class and networkTopology in the spec of either. */
void volcano_read_common(const struct reading *reading, struct declaration *declaration);

/* The `announce` of both. In a plan a pod may be linked to a Job by names alone, so any may move.
 */
void volcano_announce(struct store *store);
