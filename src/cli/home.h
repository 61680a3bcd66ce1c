/* What Muster keeps in its own namespace, as a one-shot command reads it. */
#pragma once

#include "base/map.h"

struct arena;
struct config;
struct engine;
struct error;
struct json;
struct list;

struct home {
    struct arena *arena;
    struct map data; /* By the name of each ConfigMap, its `data` as a `struct json`. */
};

/* Returns the names of the ConfigMaps that bear on a round, with NULL last. */
const char *const *home_names(struct arena *arena);

/* Keeps a copy of one of them. */
void home_add(struct home *home, const struct json *config_map);

/* Frees all but what is in its arena. */
void home_free(struct home *home);

/* Reads the cluster's config into the arena. If it has none, `config` stays as it is. */
int home_read_config(const struct home *home, struct config *config, struct error *err);

/* Gives the records to an engine that has not run yet, with a warning for each that is damaged. */
void home_restore(const struct home *home, struct engine *engine, struct list *warnings);
