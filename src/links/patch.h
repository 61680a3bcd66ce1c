/* What `muster topology import` prints: labels and annotations for some nodes, as partial Node
 * objects. One of them is a patch for `kubectl patch`, and any number suit `kubectl apply`. */
#pragma once

#include "base/list.h"

struct arena;
struct buffer;
struct error;

#define PATCH_TIERS_MAX 7
#define PATCH_NAMED_TIERS 2 /* The rack and the spine. */

struct node_patch {
    const char *name;         /* NULL in a patch for whichever node it is applied to. */
    const char *const *tiers; /* PATCH_TIERS_MAX names from the rack outward, or NULL. */
    const char *nvlink_groups;
};

struct patch {
    struct arena *arena; /* Holds all that the lists point to. */
    struct list nodes;   /* Each a `struct node_patch`. */
    struct list notes;   /* Sentences for the user. */
};

/* Adds a node, whose name it borrows, with nothing set. */
struct node_patch *patch_add_node(struct patch *patch, const char *name);

/* Adds a note. */
void patch_note(struct patch *patch, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Frees the lists, but not the arena. */
void patch_free(struct patch *patch);

/* Fails unless Kubernetes allows `name` for a node. */
int patch_check_node(const char *name, struct error *err);

/* Fails unless Kubernetes allows `value` for a label, and it is not empty. */
int patch_check_label(const char *value, struct error *err);

/* Appends a YAML document for each node. */
void patch_write_yaml(struct buffer *out, const struct patch *patch);

/* Appends the only node, or a List of them, as JSON. */
void patch_write_json(struct buffer *out, const struct patch *patch);

/* Appends the merge patch of one node. */
void node_patch_write_json(struct buffer *out, const struct node_patch *node);
