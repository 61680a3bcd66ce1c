/* The pod templates of a job, whatever its kind, and what the API server will make of them. */
#pragma once

#include "api/jobs/expand.h"

struct templates {
    const struct pod_set *sets; /* Only `spec` and `count` are sure to be set. */
    size_t count;
    int64_t deadline; /* How long the job may be active, or 0. */
};

/* Returns the templates of a gang's object; none if that is NULL, or is no job. They borrow from
 * the record and from `arena`. */
struct templates templates_of(const struct record *object, struct arena *arena);

/* Returns how many pods they make at once, or INT_MAX. */
int templates_size(const struct templates *templates);

/* Returns a spec with the defaults of its namespace's LimitRanges and with its RuntimeClass, unless
 * it has them already. What is new is held by `arena`. */
struct pod_spec template_complete(struct store *store, const char *namespace,
                                  const struct pod_spec *spec, struct arena *arena);

/* Returns a declaration's outline, with the shapes that its templates have once complete. */
struct gang_outline templates_outline(struct store *store, const struct declaration *declaration,
                                      struct arena *arena);
