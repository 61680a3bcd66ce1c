/* One pass over all that a round reads in a cluster: first Muster's own ConfigMaps, and then every
 * object of each kind that the store reads. */
#pragma once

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
};

/* Makes the pass. Of what is forbidden, only nodes and pods make it fail. */
int survey(struct remote *remote, const struct surveyor *surveyor, struct error *err);
