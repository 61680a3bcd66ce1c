/* Which GPUs of a node share NVLink, as the node says it. Every string here is interned. */
#pragma once

#include <stddef.h>

#define ANNOTATION_NVLINK_GROUPS "muster.dev/nvlink-groups"

struct nvlink_group {
    const char *const *gpus; /* Each by UUID or by DRA device name. */
    size_t count;            /* At least 1. */
};

/* Zeroed, nothing is known. A GPU that is in no group has no NVLink. */
struct nvlinks {
    const char *text; /* The annotation, which stands for the rest in comparisons; or NULL. */
    const struct nvlink_group *groups;
    size_t count;
    size_t widest;       /* The GPUs in the largest group. */
    const char *problem; /* Why the annotation is passed over, or NULL. Not interned. */
};
