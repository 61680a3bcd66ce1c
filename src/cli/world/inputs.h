/* The files that a command is given: manifests with -f, and the config. */
#pragma once

#include "base/buffer.h"

struct arena;
struct buffer;
struct config;
struct error;
struct list;
struct store;

struct input {
    char *name; /* For messages. */
    struct buffer text;
};

/* Adds a `struct input` to `files` for each path: a file, "-" for standard input, or a folder, of
 * which every .yaml, .yml and .json file is read, in the order of their names. Stops at the first
 * error. */
int inputs_read(struct list *files, const struct list *paths, struct error *err);

/* Frees them. */
void inputs_free(struct list *files);

/* Puts a file's objects into the store, and frees its text. */
int input_load(struct store *store, struct input *file, struct error *err);

/* Reads the paths, and puts their objects into the store. */
int inputs_load(struct store *store, const struct list *paths, struct error *err);

/* Appends a file, or for "-" standard input, to `text`. It must be smaller than `most_mib`. */
int inputs_read_file(const char *path, int most_mib, struct buffer *text, struct error *err);

/* Returns what messages call `path`. */
const char *inputs_name(const char *path);

/* Reads the config at `path` into `arena`, or gives the default one for NULL. */
int inputs_read_config(struct arena *arena, const char *path, struct config *config,
                       struct error *err);
