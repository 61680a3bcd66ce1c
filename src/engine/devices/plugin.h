/* GPUs that a device plugin hands out. The kubelet chooses them and does not say which are free, so
 * all that can be known is what a node's NVLink groups leave if the worst ones are taken. */
#pragma once

#include "engine/search/fit.h"

/* Returns the most pods of a shape that the node's plugin can serve as near as the asker wants. */
int plugin_slots(const struct ledger *ledger, const struct shape *shape, const struct node *node,
                 struct asker asker);

/* Returns whether all that the node has of `resource` is in one NVLink group. */
bool plugin_is_one_group(const struct node *node, const char *resource);
