/* Resource lists, and Kubernetes' formula for what a pod requests. */
#pragma once

#include "api/selectors.h"

/* The most resources that one pod or node may name, and the most containers in a pod. */
#define RESOURCES_MAX 256
#define CONTAINERS_MAX 1024

/* Reads a map from resources to quantities. */
struct amounts amounts_read(const struct parts *parts, const struct json *map);

/* Returns the sum of two lists. */
struct amounts amounts_add(const struct parts *parts, const struct amounts *a,
                           const struct amounts *b);

/* Returns what a pod takes from its node. `reading` may be of a template, for which it fills in
 * what the API server would. */
struct amounts requests_read(const struct parts *parts, const struct reading *reading);

/* Returns the resource among `requests` that is a GPU or the like, or NULL. */
const char *requests_accelerator(const struct amounts *requests);

/* Returns whether an init container is a sidecar, which runs for as long as the pod. */
bool container_is_sidecar(struct fields *fields, const struct json *container);
