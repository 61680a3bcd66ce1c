/* The map of the cluster: the tree of domains, and who has or is promised each node's GPUs. */
#pragma once

struct arena;
struct json_writer;
struct roll;
struct term;

/* Writes the member "map". A domain is {level, name, domains} or {level, name, nodes}. A node's
 * "use" lists pairs of a gang's index on the roll, or null for other pods, and a count of GPUs. */
void floor_write_json(struct json_writer *json, const struct term *term, const struct roll *roll,
                      struct arena *arena);
