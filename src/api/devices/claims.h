/* The record of a ResourceClaim. That of a ResourceClaimTemplate is one that is never allocated. */
#pragma once

#include "api/devices/wishes.h"

struct pod_record;

#define FINALIZER_CLAIM "resource.kubernetes.io/delete-protection"

/* An entry of `reservedFor`. */
struct consumer {
    const char *group; /* Empty for the core group. */
    const char *resource;
    const char *name;
    const char *uid;
};

/* Who has a claim. */
struct claim_census {
    bool is_shared;
    bool is_stray;     /* It is allocated, and no bound pod's hold stands for its devices. */
    const char *payer; /* The name of the pod whose shape has its GPUs. From strings_hold(). */
};

struct device_claim_record {
    struct record record;
    const char *key; /* "NAMESPACE/NAME". Interned. */
    struct wishes wishes;
    struct controller controller;
    struct texts finalizers;
    bool is_protected; /* FINALIZER_CLAIM is among them. */
    bool is_ours;      /* Muster wrote its allocation. */
    bool allocated;
    struct texts devices;           /* Their ids. */
    const char *const *options;     /* By device, the name of the option that it is for. */
    const struct node_rules *reach; /* Where its devices can be used; NULL for anywhere. */
    const struct consumer *consumers;
    size_t consumer_count;

    /* Derived. */
    const struct device_spec *spec; /* NULL if there is a problem. */
    const char *problem;
    struct claim_census census;
    bool counted;                      /* The cluster knows of its devices. */
    bool listed;                       /* For a census in this sync. */
    const struct pod_record *stand_in; /* The payer among pods that a plan has made up. */
};

/* Returns the unfinished pod that a consumer of the claim is, or NULL. */
const struct pod_record *consumer_pod(const struct store *store,
                                      const struct device_claim_record *claim,
                                      const struct consumer *consumer);

/* Returns whether a consumer is a pod. */
bool consumer_is_pod(const struct consumer *consumer);

/* Returns whether nobody has the claim any more, and Kubernetes will not free it. */
bool claim_is_left_to_muster(const struct device_claim_record *claim);
