/* Reads YAML into the tree of base/json.h, as kubectl reads it: anchors and merge keys are
 * resolved, and plain scalars get YAML 1.1's types, so `no` is false and `010` is 8. A repeated key
 * is an error. Every value knows its line, and every error begins with one: "line 7: ...". */
#pragma once

#include <stddef.h>

struct arena;
struct error;
struct json;

/* How deep values may nest. */
#define YAML_DEPTH_MAX 100

/* How many values the aliases in a file may stand for, and ten more for each of its bytes. */
#define YAML_ALIASED_MAX 1000000

struct yaml_handler {
    /* Is given each document that is not empty, which lasts until it returns. Returns 0 or -1. */
    int (*document)(void *context, const struct json *root, struct error *err);
    /* Is offered each item of a document's top-level `items` as soon as it is complete, so that a
     * list need not fit in memory. Returns 1 to take it, 0 to leave it in the document, or -1.
     * May be NULL. */
    int (*item)(void *context, const struct json *item, struct error *err);
    void *context;
};

/* Reads every document in `length` bytes whose first line is `first_line`. A handler's error ends
 * the reading, and is passed on as it is. */
int yaml_read(const char *text, size_t length, int first_line, const struct yaml_handler *handler,
              struct error *err);

/* Reads a file of one document, which may be JSON too. An empty file gives a null value. */
const struct json *yaml_parse(struct arena *arena, const char *text, size_t length,
                              struct error *err);
