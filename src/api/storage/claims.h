/* What settling a claim needs to know of the store. It is as of the last event, not the last sync,
 * and lasts until the next. */
#pragma once

#include "api/kinds.h"
#include "model/storage.h"

struct store;

/* On a claim: the node for which to make its volume. A provisioner that gives up removes it. */
#define ANNOTATION_SELECTED_NODE "volume.kubernetes.io/selected-node"
/* On a claim: Kubernetes has bound it. */
#define ANNOTATION_BIND_COMPLETED "pv.kubernetes.io/bind-completed"
/* On a volume: no person set its claimRef, so Kubernetes may take that back. */
#define ANNOTATION_BOUND_BY_CONTROLLER "pv.kubernetes.io/bound-by-controller"

struct claim_view {
    struct object_ref ref; /* Its `kind` is NULL if there is no such claim that a pod could use. */
    enum claim_stage stage;
};

struct volume_view {
    struct object_ref ref; /* Its `kind` is NULL if there is no such volume. */
    bool is_free;
};

/* Describes a claim. */
struct claim_view store_find_claim(const struct store *store, const char *namespace,
                                   const char *name);

/* Describes a volume. */
struct volume_view store_find_volume(const struct store *store, const char *name);
