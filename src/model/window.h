/* A window: nodes that are booked ahead for a time, for some namespaces or for maintenance. */
#pragma once

#include "base/list.h"
#include "model/labels.h"

/* The most windows that hold nodes at one time. The earliest do; the others say so. */
#define WINDOWS_MAX 64

struct window_facts {
    const char *problem; /* Why it cannot be read, or NULL. With a problem it holds nothing. */
    int64_t start;
    int64_t end;
    int64_t drain_before; /* Gangs with no limit stop starting on its nodes so long ahead. */
    struct selector selector;
    int node_count;                /* 0 for all that are selected. */
    const char *required;          /* A level in one domain of which its nodes must lie, or NULL. */
    const char *const *namespaces; /* Whose gangs may name it. With none, nobody's may. */
    size_t namespace_count;
    const char *const *held; /* Nodes that it was last known to hold, which it keeps if it can. */
    size_t held_count;
};

struct window {
    char *name;
    struct window_facts facts;

    /* The engine's, as of its last round. */
    struct list nodes; /* That it holds, in the topology's order. */
    char *unmet;       /* Why it holds none, or NULL. */
    uint64_t bit;      /* Its mark in each of those nodes' `windows`, or 0. */
};

/* Returns whether the engine would treat two sets of facts alike. */
bool window_facts_equal(const struct window_facts *a, const struct window_facts *b);

/* Returns whether gangs of this namespace may run in the window. */
bool window_admits(const struct window *window, const char *namespace);
