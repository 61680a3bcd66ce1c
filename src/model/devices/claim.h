/* What pods claim of devices. Every string here is interned.
 *
 *     claim -> spec -> requests -> options, best first -> a sieve and a count
 *
 * Specs and sieves are interned as shapes are, so the claims that are made from one template share
 * them, and a selector is compiled once and runs once on each device. */
#pragma once

#include "model/shape.h"

struct cel;
struct cluster;
struct device;
struct error;

/* Kubernetes' limits on one claim. */
#define CLAIM_DEVICES_MAX 32
#define CLAIM_CONSTRAINTS_MAX 32
#define CLAIM_OPTIONS_MAX 8

/* Which devices will do. */
struct device_sieve {
    struct sharing sharing;
    const char *const *selectors; /* The class's, and then the request's. All must hold. */
    size_t selector_count;
    const struct node_rules *tolerant; /* Only its tolerations count. */
    bool takes_all;                    /* Of a node's devices that pass it. */

    /* The rest is filled in, and follows the devices that have been seen to pass. */
    const struct cel **programs;
    uint64_t serial;      /* Stands for it in caches. */
    bool is_met;          /* There are any. */
    const char *resource; /* What they count as; if it is set, no other device passes. */
    bool is_variant;      /* That is of variants, and gives way to a whole GPU's. */
    int fewest;           /* With `takes_all`: on a node that has any. Else 0. */
    int most;             /* Likewise. */
};

struct device_option {
    const char *name; /* As an allocation gives it: "REQUEST" or "REQUEST/SUBREQUEST". */
    const char *class;
    const struct device_sieve *sieve;
    int count;            /* Unless the sieve takes all. */
    bool is_selective;    /* It has selectors beside its class's. */
    uint32_t constraints; /* A bit for each of the spec's that binds it. */
};

struct device_request {
    const struct device_option *options;
    int option_count;
};

/* Devices must have an attribute, and all the same value of it or all different ones. */
struct device_constraint {
    const char *attribute;
    bool distinct;
};

struct device_spec {
    struct sharing sharing;
    const struct device_request *requests;
    int request_count;
    const struct device_constraint *constraints;
    int constraint_count;
};

/* One claim of one pod. */
struct device_claim {
    const char *key;                /* "NAMESPACE/NAME"; NULL if the pod needs none, or has none. */
    const struct device_spec *spec; /* NULL if it cannot be read. */
    bool shared;                    /* Other pods have it too, so it is not in their shapes. */
    bool is_charged;                /* To this pod, as its shape shows. */
    bool allocated;
    const char *const *devices; /* The ids of those that it is allocated. */
    size_t device_count;
};

/* In the order of the pod's spec. */
struct device_claims {
    const struct device_claim *items;
    size_t count;
};

/* Returns the sieve that equals `draft`, held by `owner`; or NULL, with an error that quotes the
 * selector which cannot be compiled. A new one may cost a pass over all devices. */
const struct device_sieve *device_sieve_intern(struct cluster *cluster, struct arena *owner,
                                               const struct device_sieve *draft, struct error *err);

/* Returns 1 if the device passes the selectors, 0 if not, and -1, with an error that quotes the
 * selector, if one has no answer. */
int device_sieve_selects(const struct device_sieve *sieve, const struct device *device,
                         struct error *err);

/* As device_sieve_selects(), but returns 0 for a device with a taint that is not tolerated. */
int device_sieve_test(const struct device_sieve *sieve, const struct device *device,
                      struct error *err);

/* As node_rules_intern(), for a spec. Its sieves are held by `parts`. */
const struct device_spec *device_spec_intern(struct cluster *cluster, struct arena *owner,
                                             struct arena *parts, const struct device_spec *draft);

/* Returns the fewest devices that an option takes. */
int option_least(const struct device_option *option);

/* Returns the most devices that an option takes. */
int option_most(const struct device_option *option);

/* Returns the most devices that a claim with this spec can get. */
int device_spec_most(const struct device_spec *spec);

/* Returns the index of the claim with the interned `key`, or -1. */
int device_claims_find(const struct device_claims *claims, const char *key);

/* Returns whether devices are still to be chosen for the claim. */
bool claim_is_open(const struct device_claim *claim);

/* Returns whether the engine would treat two lists of claims alike. */
bool device_claims_equal(const struct device_claims *a, const struct device_claims *b);
