/* The files that a command is given: manifests with -f, and the config. */
#pragma once

struct arena;
struct config;
struct error;
struct list;
struct store;

/* Loads each path into the store: a file, "-" for standard input, or a folder, of which every
 * .yaml, .yml and .json file is read, in the order of their names. Stops at the first error. */
int inputs_load(struct store *store, const struct list *paths, struct error *err);

/* Reads the config at `path` into `arena`, or gives the default one for NULL. */
int inputs_read_config(struct arena *arena, const char *path, struct config *config,
                       struct error *err);
