/* A task's template, with all that its Job adds and that bears on where a pod can go: scheduler,
 * priority class, claims and ports. A plan and the controller both begin from it. */
#pragma once

#include <stdbool.h>

struct arena;
struct json;
struct volcano_spec;
struct volcano_task;

/* Returns a task's `template` completed, in `arena`. A claim without a name yet is left out. */
const struct json *volcano_template(struct arena *arena, const struct volcano_spec *spec,
                                    const struct volcano_task *task, const struct json *template);

/* Returns a pod or template with `items` added to the array `key` of each of its containers, and
 * with `init_too` of each init container. */
const struct json *template_add_to_containers(struct arena *arena, const struct json *template,
                                              bool init_too, const char *key,
                                              const struct json *items);

/* Returns a pod or template with one more volume. */
const struct json *template_add_volume(struct arena *arena, const struct json *template,
                                       const struct json *volume);

/* Returns the container of this name in a pod or template, or NULL. */
const struct json *template_find_container(const struct json *template, const char *name);

/* Returns a pod or template with `container` in the place of the one that has its name. */
const struct json *template_with_container(struct arena *arena, const struct json *template,
                                           const struct json *container);
