/* The levels of the topology that lie inside a node, and what a gang asks of them. */
#pragma once

#include <stdbool.h>

struct gang_rules;

/* Narrowest first. */
enum link_level {
    LINK_NVLINK,
    LINK_PCIE,
    LINK_COUNT,
};

#define NO_LINK (-1)

/* How near to each other a gang's GPUs must be on each of its nodes. Zeroed, anything will do. */
struct nearness {
    enum link_level link;
    int most;     /* They lie in at most so many domains of `link`, unless it is 0. */
    bool per_pod; /* That holds for each pod's GPUs, and not for all together. */
    int options;  /* Only so many of each request's options may be used, unless it is 0. */
};

/* Returns the link that a level's name stands for, or NO_LINK. Accepts NULL. */
int link_find(const char *level);

/* Returns the name of a link's level: "nvlink". */
const char *link_name(enum link_level link);

/* Returns what one of its domains is called: "NVLink group". */
const char *link_domain_name(enum link_level link);

/* Returns what the rules require; with `insists`, their preferred level counts as required. */
struct nearness nearness_of(const struct gang_rules *rules, bool insists);

/* Returns whether two ask the same. */
bool nearness_equal(const struct nearness *a, const struct nearness *b);
