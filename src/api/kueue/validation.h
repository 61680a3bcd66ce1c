/* The rules that Kueue's objects must keep, beyond the types of their fields. This reads JSON
 * alone, so the webhook refuses exactly what the store would report. */
#pragma once

#include <stdint.h>

struct fields;
struct json;
struct kind;

/* Gives the first fault of an object of one of Kueue's kinds to `fields`. */
void kueue_validate(const struct kind *kind, const struct json *object, struct fields *fields);

/* Returns the cohort that the spec of a ClusterQueue or Cohort names, in any version; or NULL. */
const char *kueue_parent_name(struct fields *fields, const struct json *spec);

/* Returns a field that is a quantity of `resource`, or QUOTA_UNSET if it is absent. */
int64_t kueue_amount(struct fields *fields, const struct json *object, const char *key,
                     const char *resource);
