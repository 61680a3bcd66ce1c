/* Resource lists, and Kubernetes' formula for what a pod requests. */
#pragma once

#include "api/selectors.h"

/* The most resources that one pod or node may name, and the most containers in a pod. */
#define RESOURCES_MAX 256
#define CONTAINERS_MAX 1024

/* Reads a map from resources to quantities. */
struct amounts amounts_read(const struct parts *parts, const struct json *map);

/* Returns each resource of two lists, with what `join` makes of its two amounts. */
struct amounts amounts_join(const struct parts *parts, const struct amounts *a,
                            const struct amounts *b, int64_t (*join)(int64_t a, int64_t b));

/* Returns the sum of two lists. */
struct amounts amounts_add(const struct parts *parts, const struct amounts *a,
                           const struct amounts *b);

/* What each container of a pod or template says of its resources. */
struct sizes;

enum side {
    SIDE_REQUESTS,
    SIDE_LIMITS,
    SIDE_COUNT,
};

/* Reads the sizes into scratch memory. For a template it fills in what the API server would. */
const struct sizes *sizes_read(const struct reading *reading);

/* Returns a copy that is held by the parts. */
const struct sizes *sizes_keep(const struct parts *parts, const struct sizes *sizes);

/* Returns what the pod takes from its node, or its limits. A container that does not name a
 * resource has what `defaults` gives. */
struct amounts sizes_sum(const struct parts *parts, const struct sizes *sizes, enum side side,
                         const struct amounts *defaults);

/* Returns whether a container does not name `resource`, in a pod with no resources of its own. */
bool sizes_omit(const struct sizes *sizes, enum side side, const char *resource);

/* Returns the resource among `requests` that is a GPU or the like, or NULL. */
const char *requests_accelerator(const struct amounts *requests);

/* Returns whether an init container is a sidecar, which runs for as long as the pod. */
bool container_is_sidecar(struct fields *fields, const struct json *container);
