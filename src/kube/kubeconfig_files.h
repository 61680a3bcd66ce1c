/* The files behind a kubeconfig: merging them, and reading their fields with errors that name the
 * file, the line, the entry and the field. */
#pragma once

#include <stdbool.h>

#include "base/map.h"

struct arena;
struct error;
struct io;
struct json;

enum section {
    SECTION_CLUSTER,
    SECTION_USER,
    SECTION_CONTEXT,
    SECTION_COUNT,
};

/* Files, merged: the first to define a name, or a current context, wins. */
struct kubeconfig_files {
    struct arena *arena;
    struct io *io;
    struct error *err;
    bool failed; /* `err` holds the first fault. Reading may go on, and yields NULL. */
    const char *current_context;
    struct map entries[SECTION_COUNT];
};

/* One named cluster, user or context, or a mapping inside one. */
struct kubeconfig_entry {
    struct kubeconfig_files *files;
    const char *file;
    const char *title; /* "user admin" */
    const struct json *body;
    int line;
};

/* Merges the text of one more file. */
void kubeconfig_files_add(struct kubeconfig_files *files, const char *path, const char *text,
                          size_t length);

/* Frees the index. What is in the arena stays. */
void kubeconfig_files_free(struct kubeconfig_files *files);

/* Returns the names in a section, for a message: "dev, prod". */
const char *kubeconfig_files_names(const struct kubeconfig_files *files, enum section section);

/* Records a fault in a field, unless one is recorded. `problem` may be in `files->err`. */
void entry_fail(const struct kubeconfig_entry *entry, const char *key, const char *problem);

/* Fails on a field that is not in `known`, which ends with NULL, unless its value is empty. */
void entry_allow_only(const struct kubeconfig_entry *entry, const char *const *known);

/* Returns a field's text, or NULL if it is absent or empty. */
const char *entry_text(const struct kubeconfig_entry *entry, const char *key);

/* Returns a boolean field, which is false if absent. */
bool entry_flag(const struct kubeconfig_entry *entry, const char *key);

/* Returns a field that is a path, counted from the folder of the entry's file; or NULL. */
const char *entry_path(const struct kubeconfig_entry *entry, const char *key);

/* Returns the first item of a field that is a list, or NULL. */
const struct json *entry_first(const struct kubeconfig_entry *entry, const char *key);

/* Returns the mapping `body`, found under `key`, as an entry of its own. */
struct kubeconfig_entry entry_inside(const struct kubeconfig_entry *entry, const char *key,
                                     const struct json *body);
