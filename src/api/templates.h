/* The pod templates of a job, whatever its kind. */
#pragma once

#include "api/expand.h"

struct templates {
    const struct pod_set *sets; /* Only `spec` and `count` are sure to be set. */
    size_t count;
};

/* Returns the templates of a gang's object; none if that is NULL, or is no job. They borrow from
 * the record and from `arena`. */
struct templates templates_of(const struct record *object, struct arena *arena);

/* Returns how many pods they make at once, or INT_MAX. */
int templates_size(const struct templates *templates);
