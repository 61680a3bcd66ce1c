/* One pass over all that a round reads in a cluster: first Muster's own ConfigMaps, and then every
 * object of each kind that the store reads. */
#pragma once

#include <stdbool.h>

struct arena;
struct error;
struct json;
struct kind;
struct list;
struct remote;

struct surveyor {
    /* Is given each object, with the API version in which it came. It lasts until this returns. */
    void (*take)(void *context, const struct kind *kind, const char *version,
                 const struct json *object);
    void *context;
    struct arena *arena;
    struct list *warnings; /* Gets a text in `arena` for each thing that the user may not read. */
    bool needs_home;       /* It fails if Muster's ConfigMaps are forbidden. */
};

/* Returns whether a survey lists a kind. */
bool survey_lists(const struct kind *kind);

/* Makes the pass. It fails if nodes or pods are forbidden. */
int survey(struct remote *remote, const struct surveyor *surveyor, struct error *err);

/* Passes over only what a tenant may read in `namespace`, or with NULL in all, and warns of
 * nothing. It fails if pods are forbidden. */
int survey_namespace(struct remote *remote, const struct surveyor *surveyor, const char *namespace,
                     struct error *err);
