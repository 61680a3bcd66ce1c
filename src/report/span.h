/* How far a gang reaches: over its pods that are bound or have room held, and of those only over
 * the ones that use accelerators, if any do. */
#pragma once

#include <stdbool.h>

struct buffer;
struct cluster;
struct gang;
struct json_writer;

/* Writes {"within": "rack", "domains": {"node": 2, "rack": 1}}, or null if no pod has a node. */
void span_write_json(struct json_writer *json, const char *key, struct cluster *cluster,
                     const struct gang *gang);

/* If the gang crosses a level wider than the node, appends a sentence that names the domains,
 * "crosses 2 racks (r1, r2) in spine s1", and returns true. */
bool span_write_crossing(struct buffer *out, struct cluster *cluster, const struct gang *gang);
