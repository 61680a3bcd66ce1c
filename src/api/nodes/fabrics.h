/* The node labels with which clouds and NVIDIA's tools describe a network. What a node's labels
 * give depends on no other node. Every string that is returned is interned. */
#pragma once

#include "model/node.h"

struct node_record;
struct store;

/* Returns the value of a label, or NULL if it is absent or says that nothing is known. */
const char *fabric_label(const struct labels *labels, const char *key);

/* Returns the node's zone, within its region. */
struct place fabric_zone(const struct labels *labels);

/* Returns the NVLink domain that the node shares with others, or NULL. */
const char *fabric_clique(const struct labels *labels);

/* Returns the key of the label by which the node's fabric names its rack, or NULL. */
const char *fabric_rack_key(const struct labels *labels);

/* Finds the node's spine and rack. The tiers above the spine become its scope, which is held by
 * the node's record. */
void fabric_detect(struct store *store, struct node_record *node, struct place *spine,
                   struct place *rack);
