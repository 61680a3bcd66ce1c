/* With `autoscaling.provisioningClass`: keeps a ProvisioningRequest for each gang that waits for
 * nodes, and removes it when the gang no longer does. controllers/provisioning.h has the writes.
 * Each review goes by the store alone, so a successor carries on from any of them. */
#pragma once

#include <stdint.h>

struct arena;
struct provisioner;
struct term;

/* Returns a term's provisioner. */
struct provisioner *provisioner_create(struct term *term);

/* Drops what is not written yet. */
void provisioner_destroy(struct provisioner *provisioner);

/* Takes the next step for each request. With the option off and none left it costs nothing, and
 * else a look at the gangs that wait. Returns when it is next needed, or TIME_NEVER. */
int64_t provisioner_review(struct provisioner *provisioner, struct arena *scratch);
