/* Asks the driver for this machine's GPUs and their NVLinks. */
#pragma once

struct buffer;
struct error;
struct nvml;

/* Appends the NVLink groups, by UUID, to `groups`, and to `faults` what went wrong with single
 * GPUs: one that cannot be named is left out, and one whose links cannot be read stands alone.
 * Fails if there is no driver or no GPU. It holds no GPU open once it has returned, since that
 * would stand in the way of a reset or a change of MIG mode. */
int gpus_find_groups(const struct nvml *nvml, struct buffer *groups, struct buffer *faults,
                     struct error *err);
