/* ResourceQuotas, and what the API server charges a pod against them. Muster does not enforce them:
 * it foresees which pods they will keep from being created; see api/guards/allotments.h. */
#pragma once

#include "api/pods/pods.h"
#include "api/pods/requests.h"

/* One entry of `spec.hard` that pods count against. */
struct quota_line {
    const char *key;      /* As it is written: "requests.cpu". */
    const char *resource; /* Interned. */
    enum side side;
    int64_t hard;
    int64_t reported; /* In a plan, what its status says is used. Else 0. */
};

struct resource_quota {
    struct record record;
    struct quota_line *lines;
    size_t line_count;
    struct requirement *scopes; /* Each has the scope's name as its key. */
    size_t scope_count;
    bool heeded; /* The gangs were derived while it, or one before it of its name, was there. */
};

extern const struct record_type resource_quota_type;

/* Enters the pod that is being read among those of its namespace. */
void resource_quota_enrol(const struct reading *reading);

/* Returns the chain of those pods, some of which may be retired or finished; or NULL. */
const struct tie *resource_quota_pods(const struct store *store, const char *namespace);

/* Adds a namespace's quotas to `quotas`, by name. */
void resource_quotas_list(const struct store *store, const char *namespace, struct list *quotas);

/* Returns whether a pod is within all of the quota's scopes. */
bool resource_quota_covers(const struct resource_quota *quota, const struct pod_spec *pod);

/* Returns what a pod that it covers takes of one line. */
int64_t quota_line_charge(const struct quota_line *line, const struct pod_spec *pod);

/* Returns whether the line refuses a new pod because a container does not name its resource. */
bool quota_line_misses(const struct store *store, const char *namespace,
                       const struct quota_line *line, const struct pod_spec *pod);
