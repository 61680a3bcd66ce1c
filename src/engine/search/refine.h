/* Looks for a placement with better devices than a given one: earlier options of its claims, and
 * then fewer NVLink groups on each node. Either outranks a tight fit, and neither is worth one more
 * node or domain. Each try is the search again, with a stricter nearness. */
#pragma once

#include "engine/search/cost.h"
#include "engine/search/search.h"

/* An answer, and if it fits what it costs. */
struct outcome {
    struct answer answer;
    struct cost cost;
};

typedef struct outcome plain_search(struct searcher *searcher, const struct request *request,
                                    struct arena *arena);

/* Returns `found`, which fits, or a better answer. It costs nothing much if there can be none. */
struct answer refine(struct searcher *searcher, const struct request *request, struct outcome found,
                     plain_search *again, struct arena *arena);
