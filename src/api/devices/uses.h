/* From the claims that a pod names to the model's. A claim that the pod has to itself becomes part
 * of its shape, and one that is allocated ties it to a node. The GPUs of any are among the requests
 * of one of its pods, under the name that the device plugin would give them. */
#pragma once

#include "api/selectors.h"
#include "model/gang.h"

struct pod_record;

/* An entry of a pod's `resourceClaims`. */
struct device_use {
    const char *name;
    const char *claim;    /* NULL while it is still to be made from the template. */
    const char *template; /* NULL for a claim that is named outright. */
};

struct device_uses {
    const struct device_use *items;
    size_t count;
};

/* Returns the claims of a pod or template, and ties the record to them. */
struct device_uses device_uses_read(const struct reading *reading);

/* Sets the names of the claim templates in the shape of a pod's template. */
void device_templates_read(const struct parts *parts, const struct reading *reading,
                           struct shape *shape);

/* Sets the pod's claims and puts them in its shape. Returns what keeps it waiting, if anything
 * does. All is held by `arena`. */
struct obstacle device_uses_derive(struct store *store, struct arena *arena,
                                   struct pod_record *pod);

/* Returns an outline whose shapes have the claims that will be made for its members, held by
 * `arena`. */
struct gang_outline device_uses_outline(struct store *store, struct arena *arena,
                                        const char *namespace, struct gang_outline outline);
