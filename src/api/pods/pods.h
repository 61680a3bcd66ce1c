/* The record of a Pod, and the part of it that a job's template has too. */
#pragma once

#include "api/devices/uses.h"
#include "api/dialects/dialect.h"
#include "api/kueue/marks.h"
#include "api/pods/checkpoints.h"
#include "api/pods/deadlines.h"
#include "api/storage/mounts.h"
#include "model/pod.h"

struct group;
struct job_kind;
struct sizes;
struct volcano_member;

/* Names a job in the namespace of whatever refers to it. */
struct job_link {
    const struct job_kind *kind; /* NULL if there is none. */
    const char *name;
    const char *uid; /* Empty if it is not known. */
};

/* What a pod and a template have in common. Its memory is the record's that was being read. */
struct pod_spec {
    struct labels labels;
    struct notes notes;
    const struct shape *shape;
    struct amounts limits;
    const struct sizes *sizes; /* NULL unless the API server is yet to see the pod. */
    const char *scheduler;
    struct link link;    /* The group that it names; its dialect is NULL if it names none. */
    struct job_link job; /* The job that makes it. */
    const char *role;
    struct rank rank;
    bool has_priority;
    int priority;
    const char *priority_class;
    bool meek;                 /* Its preemptionPolicy is Never. */
    const char *runtime_class; /* NULL if the API server has applied it. */
    const char *gate;          /* Its first scheduling gate, or NULL. */
    struct device_uses devices;
    struct claim_uses claims;
    struct deadline deadline;
    struct kueue_marks kueue;
};

struct pod_record {
    struct record record;
    struct pod_spec spec;
    struct controller controller;
    const char *node;
    enum pod_phase phase;
    int64_t started;
    struct handshake handshake;
    const struct volcano_member *volcano; /* NULL unless a Volcano Job owns it. */
    const char *implied_group;            /* May be NULL; see api/volcano/implied.h. */
    bool refused;
    bool expanded;          /* It stands for a pod that a job has not made yet. */
    unsigned rival;         /* The system of which it is a live program, or 0. */
    const char *rival_name; /* If so, "NAMESPACE/NAME". */
    /* Of its PodScheduled condition if that is False, and else NULL. */
    const char *waiting_reason;
    const char *waiting_message;
    const char *consumes; /* While it is unbound, its ANNOTATION_CONSUMES; or NULL. */

    /* Derived. */
    bool served; /* It names a scheduler that Muster answers to. */
    bool unpublished;
    const struct shape *shape;
    struct mounts mounts;
    struct device_claims claims;
    struct obstacle obstacle;
    struct group *group; /* May be NULL. */
    size_t index;        /* Among its group's members. */
    struct pod *pod;     /* NULL if the model does not have it. */
};

extern const struct record_type pod_type;

/* Reads the spec of a pod or template. `implied` are labels that its controller adds. */
struct pod_spec pod_spec_read(const struct reading *reading, const struct label *implied,
                              size_t implied_count);

/* Sets the role and rank of a pod or template from what its framework labels it with. */
void rank_read(const struct reading *reading, struct pod_spec *spec);

/* Returns whether a role is that of the first rank: a master, a chief and the like. */
bool role_leads(const char *role);

/* Returns whether the pod has succeeded or failed. */
bool pod_record_is_finished(const struct pod_record *pod);

/* Returns whether the pod is neither finished nor terminating. */
bool pod_record_is_live(const struct pod_record *pod);

/* Returns whether the pod's controller is of this kind. */
bool pod_record_is_owned(const struct pod_record *pod, enum kind_id kind);

/* Returns whether `scheduler` is one of Muster's own names, and not one that it took over. */
bool scheduler_is_own(const struct store *store, const char *scheduler);

/* Returns the group that the pod is in; its dialect is NULL if it is in none. */
struct link pod_resolve_link(const struct store *store, const struct pod_record *pod);

/* Finds the pod's group, shape and obstacle, and has the sync publish it. */
void pod_derive(struct store *store, struct record *record);

/* Has this sync publish the pod. */
void pod_await_publishing(struct store *store, struct pod_record *pod);

/* Brings the model's pod in line with the record, once its gang is derived. */
void pod_publish(struct store *store, struct pod_record *pod);

/* Hands the model's pod and the place in a group on to a new record of the same pod. */
void pod_inherit(struct record *record, struct record *old);

/* Takes the pod out of the model and out of its group. */
void pod_forget(struct store *store, struct record *record);
