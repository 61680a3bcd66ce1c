/* The manifest of the job that an A/B run compares with itself. Its objects keep their names, by
 * which ranks find each other, so only one run exists at a time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/list.h"

struct arena;
struct error;
struct json;

struct job_object {
    const char *api_version;
    const char *kind;
    const char *name;
    const char *namespace;   /* As written, or NULL. */
    const struct json *tree; /* Without what a cluster had added to it. */
    /* It has pods or groups them, and is made again for each run. Any other, such as a Service,
     * is made once, and only if the cluster lacks it. */
    bool is_of_job;

    /* From the cluster. */
    const char *resource; /* "jobs" */
    bool namespaced;
    bool is_borrowed; /* It was there before, and is left alone. */
};

struct job_manifest {
    struct arena *arena;
    struct list objects; /* Each a `struct job_object`, in the order of the files. */
    const char *namespace;
};

/* Returns an empty manifest in `arena`. */
struct job_manifest *manifest_create(struct arena *arena);

/* Adds the objects of a file. Errors name it, and the line. */
int manifest_read(struct job_manifest *manifest, const char *file, const char *text, size_t length,
                  struct error *err);

/* Fails unless some object has a pod template. */
int manifest_check(const struct job_manifest *manifest, struct error *err);

/* Settles the one namespace of all the objects, as kubectl does. `asked` may be NULL. */
int manifest_choose_namespace(struct job_manifest *manifest, const char *asked,
                              const char *otherwise, struct error *err);

/* Returns the first object of the job. */
const struct job_object *manifest_job(const struct job_manifest *manifest);

/* Returns whether `value` is a Pod or a pod template. */
bool is_pod_template(const struct json *value);
