/* Reads labels and selectors. Arrays and interned strings are held by the given arena. */
#pragma once

#include "api/record.h"
#include "model/shape.h"

/* Where the parts of a value that is being read are kept. */
struct parts {
    struct fields *fields;
    struct strings *strings;
    struct arena *arena;
};

/* Returns parts that are kept in `arena`. */
struct parts parts_in(const struct reading *reading, struct arena *arena);

/* Returns `text`, interned and held by the parts. NULL gives NULL. */
const char *parts_intern(const struct parts *parts, const char *text);

/* Returns an object's labels, with each of the `count` labels in `implied` that it lacks. */
struct labels labels_read(const struct reading *reading, const struct label *implied, size_t count);

/* Returns the interned texts in an array; there are json_count() of them. */
const char *const *texts_read(const struct parts *parts, const struct json *array);

/* Returns the requirement that `key` has the one `value`, or with MATCH_NOT_IN that it has not. */
struct requirement requirement_of(const struct parts *parts, const char *key, enum match match,
                                  const char *value);

/* Reads a LabelSelector. One that is NULL matches nothing. */
struct selector label_selector_read(const struct parts *parts, const struct json *selector);

/* Reads a LabelSelector of namespaces. It can choose by name one whose object is not known. */
struct selector namespace_selector_read(const struct parts *parts, const struct json *selector);

/* Reads a NodeSelectorTerm. One that is empty matches nothing. */
struct selector node_term_read(const struct parts *parts, const struct json *term);

/* Reads a NodeSelector. `what` must be a constant. */
struct node_choice node_choice_read(const struct parts *parts, const struct json *selector,
                                    const char *what);

/* Reads a map of labels that a node must all have. `what` must be a constant. */
struct node_choice node_labels_read(const struct parts *parts, const struct json *map,
                                    const char *what);
