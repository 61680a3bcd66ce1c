/* What a choice of devices costs the gang that asks. No term falls as devices are added, so the
 * price of a part is a lower bound for the whole. */
#pragma once

#include "engine/devices/draw.h"

/* In the order in which they are weighed. Spans are counted over accelerators. */
enum price_term {
    PRICE_GROUPS,     /* NVLink groups that the gang spans on the node. */
    PRICE_POD_GROUPS, /* And that each pod spans, summed. */
    PRICE_ROOTS,      /* Likewise for PCIe roots. */
    PRICE_POD_ROOTS,
    PRICE_ASTRAY,      /* Other devices, such as NICs, on a root with none of their pod's GPUs. */
    PRICE_CROWDED,     /* Pairs of those of one pod that share a root. */
    PRICE_GROUP_SPARE, /* Free accelerators in the groups that it opens, so that tight ones win. */
    PRICE_ROOT_SPARE,
    PRICE_TERMS,
};

struct device_price {
    int terms[PRICE_TERMS];
};

/* Returns what one more device for a task adds. */
struct device_price price_of_device(const struct draw *draw, int task, int device);

/* Returns that with a look ahead, to order candidates by: a domain is dearer the further it falls
 * short of the `left` devices that the request still needs, or of the `gang_left`. */
struct device_price price_ahead(const struct draw *draw, int task, int device, int left,
                                int gang_left);

/* Returns the sum. */
struct device_price price_add(struct device_price a, const struct device_price *b);

/* Returns whether `a` is the lower in its first so many terms. */
bool price_is_lower(const struct device_price *a, const struct device_price *b, int terms);
