/* The spec of a Volcano Job, with the defaults that Volcano's webhook would give it.
 *
 * It is read from JSON alone, so the store, the webhook and the controller see the same Job,
 * whether or not a webhook has run. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "api/gangs/findings.h"
#include "api/volcano/plugins.h"
#include "api/volcano/policies.h"

struct fields;
struct json;

#define VOLCANO_KEY "volcano.sh/"
#define VOLCANO_SCHEDULER "volcano"
#define VOLCANO_RETRIES 3

/* The most tasks of a Job, roles of a PodGroup, and volumes of a Job. */
#define VOLCANO_LIST_MAX 1024

/* A `networkTopology`. */
struct tier_rule {
    bool soft;
    int tier;         /* -1 if it gives none. */
    const char *name; /* May be NULL. */
};

struct volcano_task {
    const char *name;
    int replicas;
    int minimum;
    int max_retry;        /* Negative for no limit. */
    const char *template; /* As compact JSON; never NULL. */
    const char *hostname; /* Those of its template; each may be NULL. */
    const char *subdomain;
    const char *numa_policy; /* NULL for none. */
    struct policies policies;

    const struct volcano_task **needs; /* The tasks that it depends on. */
    size_t need_count;
    bool needs_any; /* One of them is enough. */

    int partition_size; /* 0 if it has no partitions. */
    int least_partitions;
    struct tier_rule partition_tier;
};

struct volcano_volume {
    const char *path;
    const char *claim_name; /* May be NULL while `claim_spec` is not. */
    const char *claim_spec; /* As compact JSON, or NULL. */
};

struct volcano_spec {
    const char *scheduler;
    const char *queue;
    const char *priority_class; /* May be NULL. */
    int minimum;
    int min_success; /* 0 if it has none. */
    int max_retry;
    int64_t time_to_live; /* TIME_NEVER if it has none. */
    int64_t replicas;     /* Of all tasks. */
    int64_t task_minima;  /* Their sum. */
    struct tier_rule tier;
    struct volcano_task *tasks;
    size_t task_count;
    struct volcano_volume *volumes;
    size_t volume_count;
    struct policies policies;
    struct plugins plugins;
};

/* Reads the `spec` of the Job called `name`, into the arena of `findings`. What is of the wrong
 * type or range goes to `fields`, and what breaks a rule or is not honoured goes to `findings`. The
 * result can be used in any case. */
struct volcano_spec volcano_spec_read(struct fields *fields, const char *name,
                                      const struct json *spec, struct findings *findings);

/* The part of that which holds a spec that has been read to the rules between its fields. */
void volcano_spec_check(const struct volcano_spec *spec, const char *name,
                        struct findings *findings);

/* Returns the task of this name, or NULL. Accepts NULL. */
const struct volcano_task *volcano_find_task(const struct volcano_spec *spec, const char *name);

/* Reads the `networkTopology` of `holder`. Its name is held by the arena of `findings`. */
struct tier_rule tier_rule_read(struct fields *fields, const struct json *holder,
                                struct findings *findings);

/* Warns of each member of `object` that is not among `known`, which ends with NULL. `where` is the
 * path to it. */
void volcano_warn_of_unknown(struct findings *findings, const char *where,
                             const struct json *object, const char *const *known);

/* Returns whether `text` is a DNS label: what a task, a container or a host may be called. */
bool is_dns_label(const char *text);
