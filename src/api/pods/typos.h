/* Keys that a pod's spec, or one of its containers, cannot have. An API server refuses or drops
 * them, so only what people type is checked: a plan must not be made without what they meant. */
#pragma once

struct notes;
struct reading;

/* Checks the spec of a pod or template. A key that seems meant to bear on placement is a fault, and
 * any other, which may be of a newer Kubernetes, is added to `notes` as unknown. */
void typos_check_pod(const struct reading *reading, struct notes *notes);
