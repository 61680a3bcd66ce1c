/* Marks: what Muster puts on a node that it holds, so that others leave the node alone.
 *
 * The opt-outs from scale-down are annotations that operators set too. So the write that adds them
 * also records, on the node, which ones Muster added and which installation did; only those are
 * ever removed, by whoever leads that installation then. */
#pragma once

#include <stdbool.h>

struct arena;
struct buffer;
struct map;
struct patch;
struct reading;
struct store;

#define TAINT_HELD "muster.dev/held"

enum marking {
    MARKING_NONE,
    MARKING_KEPT,    /* Autoscalers are to keep it. */
    MARKING_TAINTED, /* And other schedulers are to keep off. */
};

/* What a node has. The masks have a bit for each opt-out. */
struct node_marks {
    const char *held_by; /* The namespace of the installation that marked it, or NULL. */
    unsigned present;
    unsigned own;
    bool tainted;
    const char *other_taints; /* As JSON, with commas between them. */
};

/* Reads the marks of a Node. */
struct node_marks marks_read(const struct reading *reading);

/* Returns the nodes that any installation has marked, as the keys of a map. */
const struct map *store_marked_nodes(const struct store *store);

/* Returns how the installation in the namespace `owner` has marked a node. */
enum marking marks_find(const struct store *store, const char *name, const char *owner);

/* Makes the patch that marks a node as `wanted`, on the precondition of its version. Returns false
 * if it is so already, has gone, or bears the marks of another installation. */
bool marks_patch(struct arena *arena, const struct store *store, const char *name,
                 const char *owner, enum marking wanted, struct patch *patch);

/* Appends the kubectl commands that take the marks off one of store_marked_nodes(). */
void marks_write_removal(struct buffer *out, const struct store *store, const char *name);
