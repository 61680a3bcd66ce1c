/* The record of a Node. */
#pragma once

#include "api/nodes/marks.h"
#include "api/record.h"

struct hypernode;

struct node_record {
    struct record record;
    struct node_facts facts; /* Without `places`, which are put together from the next two. */
    struct amounts offered;  /* By its kubelet; `facts` counts its DRA devices too. */
    struct node_marks marks;
    struct place zone;
    struct place path[INNER_LEVELS_MAX];
    const struct hypernode *hypernode; /* The one that it is in, or NULL. */
    bool matched;                      /* `hypernode` is up to date. */
};

extern const struct record_type node_type;
