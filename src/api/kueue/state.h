/* What the store keeps of Kueue besides the records of its objects. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/map.h"

struct arena;
struct config;
struct list;
struct store;

#define KUEUE_GROUP "kueue.x-k8s.io"
#define KUEUE_PREFIX KUEUE_GROUP "/"

struct kueue {
    /* From the config. The strings are interned. */
    const char *const *unmetered;
    size_t unmetered_count;
    bool fair_sharing;

    struct map tickets; /* By "NAMESPACE/WORKLOAD"; see api/kueue/tickets.h. */
    struct map tallies; /* By "NAMESPACE/LOCALQUEUE" or "CLUSTERQUEUE"; see api/kueue/tallies.h. */
};

/* Returns whether Muster does Kueue's work, which takes the CRD of its Workloads too. Unless it
 * does, Kueue's objects have no effect. */
bool kueue_is_served(const struct store *store);

/* Returns whether a ClusterQueue goes by the labels of namespaces. */
bool kueue_selects_namespaces(const struct store *store);

/* Takes Kueue's section of `config` into the store's `configured` arena. */
void kueue_configure(struct store *store, const struct config *config);

/* Has the next sync derive all that depends on the config, or on whether Kueue is served. */
void kueue_outdate(struct store *store);

/* Adds a text in `arena` for each setting of Kueue's objects that is not honoured, and for each
 * ClusterQueue that cannot be used, whether or not a gang waits there. */
void kueue_list_warnings(const struct store *store, struct arena *arena, struct list *warnings);
