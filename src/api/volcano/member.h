/* What the controller of Volcano Jobs needs to know of one of their pods. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct pod_record;
struct reading;

/* Volcano's mark on a pod that its controller deletes, which therefore sets off no policy. */
#define ANNOTATION_DISMISSED "volcano.sh/controller-out-of-sync"
#define ANNOTATION_JOB_VERSION "volcano.sh/job-version"
#define ANNOTATION_GROUP_NAME "scheduling.k8s.io/group-name"

struct volcano_member {
    int version; /* That of its Job when it was made. */
    bool dismissed;
    bool ready;
    bool unknown;         /* Its phase is Unknown. */
    int restarts;         /* Of all its containers. */
    int exit_code;        /* Of the first container that failed, or 0. */
    int64_t finished_at;  /* When the last container ended, or 0. */
    int64_t preempted_at; /* When a scheduler marked it for eviction, or 0. */
};

/* If a Volcano Job owns the pod that is being read, ties the pod to it and sets `pod->volcano`. */
void volcano_member_read(const struct reading *reading, struct pod_record *pod);
