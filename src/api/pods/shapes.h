/* From a pod's spec to its interned shape. */
#pragma once

#include "api/selectors.h"

struct sizes;

/* Returns the shape of the pod or template with these labels and sizes, held by the record. */
const struct shape *shape_read(const struct reading *reading, const struct labels *labels,
                               const struct sizes *sizes);

/* Returns `base` with the requests that `sizes` have under `defaults`, held by `owner`. */
const struct shape *shape_resize(struct store *store, struct arena *owner, const struct shape *base,
                                 const struct sizes *sizes, const struct amounts *defaults);

/* Returns the nodeSelector, node affinity and tolerations of `spec`, held by `owner`. */
const struct node_rules *node_rules_read(const struct reading *reading, const struct json *spec,
                                         struct arena *owner);

/* Returns `base` with all the rules of `more`, and with `overhead`, held by `owner`. */
const struct shape *shape_extend(struct store *store, struct arena *owner, const struct shape *base,
                                 const struct node_rules *more, const struct amounts *overhead);

/* Reads the effect of a taint or a toleration. */
enum taint_effect effect_read(struct fields *fields, const struct json *object);

/* Fills in the affinities to other pods, and the topology spread, of a pod with these labels. */
void affinity_read(const struct parts *parts, const struct reading *reading,
                   const struct labels *labels, struct shape *shape);

#define KEY_REQUIRED "requiredDuringSchedulingIgnoredDuringExecution"
#define KEY_PREFERRED "preferredDuringSchedulingIgnoredDuringExecution"
