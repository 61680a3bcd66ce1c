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

/* Drops each annotation or label that a field read by volcano_read_common() speaks for, and warns
 * if they differ. Volcano goes by the spec, whatever an operator has copied to the object. */
void volcano_prefer_spec(const struct reading *reading, struct declaration *declaration);

/* The `announce` of both. A plan may link a pod to a Job by names alone, so any may move. */
void volcano_announce(struct store *store);
