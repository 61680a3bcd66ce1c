/* What Muster keeps in its own namespace, as a one-shot command reads it: its config, the leader's
 * profile, the operators' decrees and the records. */
#pragma once

#include "base/map.h"
#include "live/stored/decree_format.h"
#include "live/stored/profile.h"

struct config;
struct engine;
struct remote;

struct home {
    struct arena *arena;
    struct list *warnings; /* Gets a text for each thing that cannot be read. */
    struct map data;       /* By the name of each ConfigMap, its `data` as a `struct json`. */
    struct profile profile;
    struct decree_book decrees;
};

/* Returns a home with no ConfigMap yet, whose profile is that of `run --take-over all`. */
struct home home_make(struct arena *arena, struct list *warnings);

/* Returns the names of the ConfigMaps that bear on a round, with NULL last. */
const char *const *home_names(struct arena *arena);

/* Takes one of them in. */
void home_add(struct home *home, const struct json *config_map);

/* Frees all but what is in its arena. */
void home_free(struct home *home);

/* Reads into the arena the config that the leader last ran with, or else the one that is installed.
 * If there is neither, `config` stays as it is. */
int home_read_config(const struct home *home, struct config *config, struct error *err);

/* Gives the records to an engine that has not run yet. */
void home_restore(const struct home *home, struct engine *engine);

/* Warns if it can be seen that no replica holds the Lease at `now`. */
void home_check_leader(const struct home *home, struct remote *remote, int64_t now);
