/* A dialect is one way to declare a gang: how a pod names its group, and what the group's object
 * says. Each has a file here and a row in dialect.c, and no code outside knows one from another. */
#pragma once

#include "api/gangs/findings.h"
#include "api/record.h"
#include "api/volcano/subgroups.h"
#include "model/gang.h"
#include "model/shape.h"

struct group;
struct patch;
struct pod_record;
struct pod_set;
struct standing;

/* Names a group within a namespace. */
struct link {
    const struct dialect *dialect;
    const char *name;    /* Of its object, where the dialect has objects. */
    const char *part;    /* Tells apart the groups of one name; may be NULL. */
    const char *replica; /* Tells apart those of one part; may be NULL. */
};

/* Where a gang's minimum comes from. */
enum sizing {
    SIZED_BY_OBJECT,
    SIZED_BY_NOTE,
    SIZED_BY_EITHER, /* A note if there is one, else the object. */
    SIZED_ALONE,     /* It is one pod. */
};

/* What is said of a gang apart from its pods. It borrows from the object's record, or from the
 * store's scratch. */
struct declaration {
    const struct record *object; /* NULL in a dialect that has no objects. */
    const char *uid;             /* What tells it from an earlier gang of its name; may be NULL. */
    enum sizing sizing;
    int minimum;
    bool counts_down; /* `minimum` falls as pods succeed. */
    bool is_staged;   /* It rises as pods come that wait for others to run. */
    int succeeded;    /* What its status says. */
    const struct role_minimum *roles;
    size_t role_count;
    struct amounts min_resources;
    bool has_priority;
    int priority;
    const char *priority_class;
    bool meek; /* Its preemptionPolicy is Never. */
    struct gang_outline outline;
    struct subgroups subgroups;
    struct notes notes;
    struct findings findings;
    bool closed;  /* No more pods will come. */
    bool lingers; /* Its gang stays although it is closed, so that its record does. */
    bool awaited; /* It is Muster's even while it has no pods. */
};

/* What the status of a PodGroup says. */
struct group_status {
    const char *phase; /* The texts are empty where it says nothing. */
    int running;
    int succeeded;
    int failed;
    const char *condition; /* The type of its only condition. */
    const char *reason;
    const char *message;
    int64_t since; /* When that condition last changed. */
};

/* The record of any object that declares a gang begins with this. */
struct group_record {
    struct record record;
    const struct dialect *dialect;
    struct declaration declaration;
    struct group_status status;
    const char *placement; /* Its ANNOTATION_PLACEMENT, or NULL. */
    /* The templates of a job whose kind is not in api/jobs: guards and quotas go by them. */
    const struct pod_set *pod_sets;
    size_t pod_set_count;
    bool too_large; /* A job that has more pods than a plan will make. */
};

struct dialect {
    const char *prefix; /* Begins the keys of its gangs, which are stored: it never changes. */
    const char *object; /* What messages call its objects. */
    const char *label;  /* The pod label whose value names the group, if it is as simple as that. */
    const char *size_key;           /* The annotation that SIZED_BY_NOTE asks for. */
    enum kind_id kind;              /* That of its objects, if it has any. */
    unsigned system;                /* The enum take_over that it belongs to, or 0. */
    const char *status_subresource; /* NULL if status is written to the object itself. */
    bool names_parts;               /* A gang's name has the part and replica of its link. */

    /* Sets all of `link` but its dialect, if the pod or template names a group. May be NULL. */
    bool (*read_link)(const struct reading *reading, struct link *link);
    /* May change a pod's link in view of other objects. Returns false if the pod is in no group
     * after all. May be NULL. */
    bool (*resolve)(const struct store *store, const struct pod_record *pod, struct link *link);
    /* Fills in a zeroed declaration. Returns false if the group's object is missing. */
    bool (*declare)(const struct group *group, struct declaration *declaration);
    /* Calls expand_job() if the job has no pods. NULL if its objects make no pods. */
    void (*expand)(struct store *store, struct group_record *job);
    /* Returns the object that has the gang's status, if that is not the one which declares it; or
     * NULL while there is none. May be NULL. */
    const struct group_record *(*status_holder)(const struct group *group);
    /* Sets the phase and condition of `status`, whose counts are set. NULL if it has no status. */
    void (*describe)(const struct gang *gang, const struct standing *standing,
                     struct group_status *status);
    /* In place of that, for a status that has no phase: as status_patch_group(). May be NULL. */
    bool (*patch_status)(struct arena *arena, const struct group_record *group,
                         const struct standing *standing, struct patch *patch);
};

/* Ends with NULL. A pod that names groups in several dialects is in the first. Each job kind has a
 * dialect too, for pods that name no group; see api/jobs/job_kinds.h. */
extern const struct dialect *const dialects[];

extern const struct dialect volcano_dialect;
extern const struct dialect volcano_job_dialect;
extern const struct dialect coscheduling_dialect;
extern const struct dialect old_coscheduling_dialect;
extern const struct dialect upstream_dialect;
extern const struct dialect workload_dialect;
extern const struct dialect labelled_dialect;
extern const struct dialect kueue_pods_dialect;
extern const struct dialect single_dialect;

extern const struct record_type volcano_group_type;
extern const struct record_type volcano_job_type;
extern const struct record_type coscheduling_group_type;
extern const struct record_type upstream_group_type;
extern const struct record_type workload_type;

/* Returns the group that a pod or template names. */
struct link link_read(const struct reading *reading);

/* Reads what every group object has, and returns its record. */
struct group_record *group_record_read(const struct reading *reading,
                                       const struct dialect *dialect);

/* Reads the status of a Volcano or Coscheduling PodGroup. */
void group_status_read(const struct reading *reading, struct group_status *status);

/* Warns of each field of the object's spec that is not among `known`, which ends with NULL. */
void group_record_check_spec(const struct reading *reading, const char *const *known);

/* Has the sync derive the group that a record declares. It serves as `derive` and as `forget`. */
void group_record_touch(struct store *store, struct record *record);

/* The `declare` of a dialect in which each object declares the group of its name. */
bool group_record_declare(const struct group *group, struct declaration *declaration);

/* Gives the gang of one pod, whose Kubernetes PodGroup is `basic`, what else that group says. */
void upstream_declare_alone(const struct store *store, const struct pod_record *pod,
                            struct declaration *declaration);

/* Sets the minimum of each role, which as in Volcano count only if the gang's covers them all. */
void declaration_set_roles(struct declaration *declaration, const struct role_minimum *roles,
                           size_t count);
