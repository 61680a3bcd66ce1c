/* The cluster-wide objects that many gangs draw on: Namespaces, PriorityClasses and
 * RuntimeClasses. */
#pragma once

#include "api/record.h"

struct shape;

extern const struct record_type namespace_type;
extern const struct record_type priority_class_type;
extern const struct record_type runtime_class_type;

/* Returns the notes on a Namespace; none if it is not known. */
struct notes namespace_notes(const struct store *store, const char *name);

/* Sets `*value` to that of the PriorityClass called `name`. Returns false if there is none. */
bool priority_class_find(const struct store *store, const char *name, int *value);

/* Returns whether the preemptionPolicy of a PriorityClass, or of a spec, is Never. */
bool never_preempts(struct fields *fields, const struct json *object);

/* Returns whether there is a PriorityClass called `name` that never preempts. Accepts NULL. */
bool priority_class_is_meek(const struct store *store, const char *name);

/* Returns the same of the class that pods get which name none. */
bool priority_class_default_is_meek(const struct store *store);

/* Returns the priority of a pod that names no class. It looks at every class. */
int priority_class_default(const struct store *store);

/* Returns `shape` with the overhead, node selector and tolerations of the RuntimeClass `name`, held
 * by `owner`; or `shape` itself if there is no such class. */
const struct shape *runtime_class_apply(struct store *store, struct arena *owner,
                                        const struct shape *shape, const char *name);
