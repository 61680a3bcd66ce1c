/* The one table of job kinds: objects whose operator makes pods from templates. A row says where
 * the pod sets, the suspend flag and the finish are, and names a function where its kind differs.
 * Adding a kind is a row in job_kinds.c and one in api/kinds.c.
 *
 * What is here reads an object's JSON alone, so it serves the webhook as well as the store. */
#pragma once

#include "api/dialects/dialect.h"

struct job_record;
struct pod_spec;

#define LABEL_KUEUE_QUEUE "kueue.x-k8s.io/queue-name"

/* On the pods of a JobSet: which of its set's Jobs a pod is in. */
#define LABEL_JOB_INDEX "jobset.sigs.k8s.io/job-index"

/* What a job's only pod set is called. */
#define POD_SET_MAIN "main"

/* The most pod sets that a job may have. */
#define JOB_SETS_MAX 256

/* Pods that a job makes from one template. */
struct set_plan {
    const char *name; /* As a Kueue Workload calls it: "main", "worker". */
    /* The JSON pointer to the template in the job: "/spec/template". NULL if it is not there to be
     * patched, as a TrainJob's is in its runtime. */
    const char *path;
    const char *suffix; /* Follows the job's name in the names of its pods: "-worker". */
    int count;          /* How many run at once. */
    int least;          /* How many of those the gang needs. */
    int early;          /* How many its operator makes before any pod of the job has a node. */
    int per_job;        /* How many are in each child Job, if that shows in their names; else 0. */
    int first_index;    /* That of its first pod. */
    bool indexed;       /* Its pods have the indexes from 0 on, each its own. */
    bool unnumbered;    /* The name of its pod 0 has no index. */
};

/* A pod set, as it is found in an object. */
struct found_set {
    struct set_plan plan;
    const struct json *holder;   /* What has the template, or lacks it. */
    const struct json *template; /* NULL if it is missing. */
    const char *role;            /* What its operator puts in the kind's `role_label`, or NULL. */
    const char *exclusive; /* A node label: each of its `copies` wants a value of it to itself. */
    int copies;            /* How many child Jobs or groups it has. */
};

/* A search for the pod sets of one object. All that it makes lives in `fields->scratch`. */
struct set_search {
    const struct job_kind *kind;
    struct fields *fields;
    const struct json *object;
    const struct json *spec;
    struct found_set *sets;
    size_t count;
};

struct job_kind {
    struct dialect dialect; /* That of its gangs. Its `kind` is this row's. */
    const char *suspend;    /* The JSON pointer to its suspend flag, or NULL if it has none. */
    /* The types of the conditions that end it. Each list ends with NULL. */
    const char *const *succeeded;
    const char *const *failed;
    const char *const *known;  /* The fields of its spec. */
    const char *replica_specs; /* The field of its spec that maps roles to templates, or NULL. */

    /* A pod is traced to its job by its controller, and from there to the top job. A kind whose
     * pods have another controller is traced `by_label`. */
    const char *name_label; /* The pod label that has the job's name. */
    const char *role_label;
    const char *group_label; /* If each value of this label is a gang of its own; else NULL. */
    bool by_label;
    const char *apart_label; /* By which its operator tells apart pods that want a domain each. */
    const struct kind
        *sized_by;         /* The kind of a child of its name that says what it needs; or NULL. */
    const char *pod_group; /* The name of the PodGroup that its operator makes, with * for the
                              job's; or NULL. */

    /* Calls set_search_add() for each pod set, in the order of their ranks. */
    void (*find_sets)(struct set_search *search);
    /* Returns the role of a pod whose labels do not say it. May be NULL. */
    const char *(*role_of)(const struct pod_spec *spec);
    /* Reads what only this kind has, after all that the row describes. */
    void (*read)(const struct reading *reading, struct job_record *job);
    /* Completes the record from other objects, in each sync that touches it. May be NULL. */
    void (*derive)(struct store *store, struct job_record *job);
};

/* The first is batch/v1 Job. A kind comes after those of its children. */
extern const struct job_kind job_kinds[];
extern const size_t job_kind_count;

/* Returns the row of a kind, or NULL if it is no job kind. Accepts NULL. */
const struct job_kind *job_kind_of(const struct kind *kind);

/* Returns whether a kind has a row. Accepts NULL. */
bool kind_is_job(const struct kind *kind);

/* Returns the row of the kind of `owner`, or NULL. A job whose controller has one is a child: it
 * is part of its top job's gang, and only that is suspended and admitted. */
const struct job_kind *job_kind_of_owner(const struct controller *owner);

/* Returns the pod sets of `object`, and sets `*count`. Faults go to `fields`. */
const struct found_set *job_kind_find_sets(const struct job_kind *kind, const struct json *object,
                                           struct fields *fields, size_t *count);

/* Adds the set whose template is the member `key` of `holder`, to which the JSON pointer `at`
 * leads. It needs all of its `count` pods, and they come at once; the caller may change that. */
struct found_set *set_search_add(struct set_search *search, const char *name, int count,
                                 const struct json *holder, const char *at, const char *key);

/* Returns the value to which a JSON pointer through objects leads, or NULL. */
const struct json *job_field(struct fields *fields, const struct json *object, const char *pointer);
