/* A node's devices, indexed for the search, and which devices are allocated in the cluster.
 *
 * A device is taken by the hold of the pod that has it (see grant.h), so a what-if that lifts the
 * hold frees the device. A stray is one that is allocated while no bound pod has it. */
#pragma once

#include "base/list.h"
#include "model/devices/claim.h"
#include "model/devices/device.h"
#include "model/devices/device_set.h"
#include "model/devices/links.h"

struct node;

/* The most counters that are read of one node. */
#define COUNTERS_MAX 512

/* What is published for one node. */
struct device_stock {
    const struct device *const *devices; /* At most DEVICES_MAX, each id once. */
    int count;
    struct amounts counters; /* In any order. It has each that a device consumes. */
    const char *problem;     /* Why some devices are left out, or NULL. */
    bool lacks_pool;         /* A whole pool is left out, so its devices are not known. */
    struct list omitted;     /* The `struct device`s that are left out of other pools. */
};

/* What the inventory knows of one device. */
struct shelved {
    /* The devices in its domain, itself too; NULL if it is alone. Equal pointers are one domain. */
    const struct device_set *mates[LINK_COUNT];
    const int *counters; /* For each amount that it consumes, the index of the stock's counter. */
};

/* Read these freely, and change them only through the functions below. */
struct inventory {
    struct arena *arena;
    struct arena *linked; /* Holds the NVLink groups and the layout. */
    struct device_stock stock;
    const char **ids;
    struct shelved *shelved;
    struct device_set accelerators;
    struct device_set strays;
    const char *layout; /* The same for nodes whose devices agree in kinds, domains and counters. */
    struct sifted *cache;
    size_t cache_capacity;
    size_t sieves_seen;
};

/* Sets a node's devices, or with NULL takes them away. It borrows the devices and the strings of
 * `stock` until the next call has returned, and copies the rest. */
void cluster_put_stock(struct cluster *cluster, const char *name, const struct device_stock *stock);

/* Counts (+1) or uncounts (-1) a claim that is allocated the device with this id. */
void cluster_count_allocation(struct cluster *cluster, const char *id, bool is_stray, int sign);

/* Returns how many claims are allocated a device, which should be at most one. */
int cluster_allocations(const struct cluster *cluster, const char *id);

/* Returns whether a device and those that claims are allocated need more of a counter, which it
 * consumes, than there is. */
bool cluster_overdraws(const struct cluster *cluster, const char *id);

/* Returns the device with this id, or NULL if no node offers it. */
const struct device *cluster_find_device(const struct cluster *cluster, const char *id);

/* Returns the node that offers it, or NULL. */
const struct node *cluster_find_device_node(const struct cluster *cluster, const char *id);

/* Reads the node's NVLink groups again, if it has an inventory. The cluster calls this. */
void inventory_link(struct node *node);

/* Has a new sieve learn what passes it. */
void inventories_meet(struct cluster *cluster, struct device_sieve *sieve);

/* Returns the devices that pass a sieve. One on which a selector fails does not. For a sieve that
 * takes all, none does if one that it selects is tainted or left out, or may be. */
struct device_set inventory_sift(struct inventory *inventory, const struct device_sieve *sieve);

/* Returns the index of the device with the interned `id`, or -1. */
int inventory_find(const struct inventory *inventory, const char *id);

/* Returns how many domains of a link the accelerators among `devices` lie in. */
int inventory_domains(const struct inventory *inventory, enum link_level link,
                      struct device_set devices);
