/* A shape is all that decides where a pod may go: what it asks for, and its constraints.
 *
 * Shapes are interned, so the pods of a job share one, and pods are alike exactly if their shapes
 * are the same pointer. The part that looks at nodes alone is interned on its own, because many
 * shapes share it and its verdicts are cached. Every string in a shape is interned. */
#pragma once

#include "base/map.h"
#include "model/labels.h"

struct device_spec;

#define RESOURCE_CPU "cpu"
#define RESOURCE_PODS "pods"

/* CPU is counted in thousandths, and all else in whole units. INT64_MAX is a sum that overflowed,
 * which never fits. */
struct amount {
    const char *resource;
    int64_t value;
};

/* Sorted by resource name, and without zeros. */
struct amounts {
    const struct amount *items;
    size_t count;
};

enum taint_effect {
    EFFECT_ANY, /* In a toleration only. */
    EFFECT_NO_SCHEDULE,
    EFFECT_PREFER_NO_SCHEDULE,
    EFFECT_NO_EXECUTE,
};

struct taint {
    const char *key;
    const char *value; /* Empty, never NULL, if it has none. */
    enum taint_effect effect;
};

struct toleration {
    const char *key;  /* NULL tolerates every key. */
    enum match match; /* MATCH_IN for Equal, MATCH_EXISTS, MATCH_GREATER or MATCH_LESS. */
    const char *value;
    enum taint_effect effect;
};

/* A node must match at least one of the terms; with no terms, none does. */
struct node_choice {
    const char *what; /* For messages: "node selector", "node affinity", "volume's zone". */
    bool of_volume;   /* It comes from a volume, not from the pod's own spec. */
    const struct selector *terms;
    size_t term_count;
};

struct node_preference {
    struct selector selector;
    int weight;
};

/* How an interned value is found and counted. Drafts leave it zeroed. */
struct sharing {
    struct arena *arena;
    struct map *table;
    const char *key;
    size_t references;
};

/* What a pod asks of a node, whatever else runs there. */
struct node_rules {
    struct sharing sharing;
    const struct node_choice *choices; /* All must hold. */
    size_t choice_count;
    const struct toleration *tolerations;
    size_t toleration_count;
    const struct node_preference *preferences;
    size_t preference_count;
};

struct host_port {
    const char *address; /* NULL for every address. */
    const char *protocol;
    int port;
};

/* Some pods, and the node label whose value says what "beside them" means. */
struct pod_term {
    struct selector selector;
    const char *const *namespaces; /* The pod's own is listed here where it is the default. */
    size_t namespace_count;
    struct selector namespace_selector; /* Adds namespaces; `matches_nothing` if there is none. */
    const char *topology_key;
    int weight; /* Of a preference: above zero draws, below zero repels. */
};

struct pod_terms {
    const struct pod_term *items;
    size_t count;
};

/* A topology spread constraint that must hold. */
struct spread_rule {
    struct pod_term term;
    int max_skew;
    int min_domains;
    bool honours_affinity;
    bool honours_taints;
};

struct shape {
    struct sharing sharing;
    struct amounts requests; /* Includes one of RESOURCE_PODS. */
    const char *accelerator; /* The requested resource that is a GPU or the like, or NULL. */
    const struct node_rules *rules;
    const struct host_port *ports;
    size_t port_count;
    struct pod_terms affinity;
    struct pod_terms anti_affinity;
    struct pod_terms preferences;
    const struct spread_rule *spreads;
    size_t spread_count;

    /* Of the claims that the pod has to itself. Their GPUs are among `requests` as well. */
    const struct device_spec *const *claims;
    size_t claim_count;
    struct amounts leeway;   /* What its claims may take beyond those, and quota must cover. */
    bool claims_accelerator; /* It gets that by claims alone, and not from a device plugin. */
    /* The names of claim templates, in a shape to which the store has not applied them yet. */
    const char *const *templates;
    size_t template_count;
};

/* The interned shapes and rules. A zeroed table is empty, as it is again when no owner is left. */
struct shapes {
    struct map shapes;
    struct map rules;
};

/* Returns the shared rules that equal `draft`, held until `owner` is reset or destroyed.
 * Takes over `parts`, the arena in which the draft's arrays and strings are held. */
const struct node_rules *node_rules_intern(struct shapes *table, struct arena *owner,
                                           struct arena *parts, const struct node_rules *draft);

/* As node_rules_intern(), for a shape. Its `rules` are interned already, and held by `parts`. */
const struct shape *shape_intern(struct shapes *table, struct arena *owner, struct arena *parts,
                                 const struct shape *draft);

/* Returns the table's value for `key`, which is a copy of `draft` if there was none. The value
 * begins with its `struct sharing`. Frees `key`, and `parts` unless the copy needs it. */
void *sharing_find(struct map *table, struct buffer *key, struct arena *parts, const void *draft,
                   size_t size);

/* Adds a reference to an interned value. */
void sharing_hold(const struct sharing *sharing);

/* Drops a reference, and frees the value with the last one. */
void sharing_drop(const struct sharing *sharing);

/* Adds a reference that lasts until `owner` is reset or destroyed. */
void sharing_lend(const struct sharing *sharing, struct arena *owner);

/* Returns whether two taints are the same. */
bool taints_equal(const struct taint *a, const struct taint *b);

/* Returns the amount of the interned `resource`, or 0. */
int64_t amounts_get(const struct amounts *amounts, const char *resource);

/* Returns the most of the interned `resource` that a pod of the shape may come to hold. */
int64_t shape_most(const struct shape *shape, const char *resource);

/* Returns how many accelerators a shape asks for. */
int64_t shape_gpus(const struct shape *shape);

/* Returns whether two lists hold the same amounts. */
bool amounts_equal(const struct amounts *a, const struct amounts *b);

/* Appends an amount as people write it: "250m" of CPU, "64Gi" of memory, "8" GPUs. */
void amount_write(struct buffer *out, const char *resource, int64_t value);
