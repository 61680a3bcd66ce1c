/* Labels, and the selectors that match them. Every string here is interned. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct arena;
struct buffer;
struct strings;

struct label {
    const char *key;
    const char *value;
};

/* A zeroed set is empty. */
struct labels {
    const struct label *items; /* Sorted by key. */
    size_t count;
    uint64_t digest; /* One bit for each label; see selector_digest(). */
};

enum match {
    MATCH_IN,
    MATCH_NOT_IN,
    MATCH_EXISTS,
    MATCH_DOES_NOT_EXIST,
    MATCH_GREATER,
    MATCH_LESS,
};

struct requirement {
    const char *key; /* NULL stands for the name, in a selector of nodes or namespaces. */
    enum match match;
    const char *const *values;
    size_t value_count;
    int64_t bound; /* For MATCH_GREATER and MATCH_LESS. */
};

/* Matches what meets every requirement, so a zeroed selector matches everything. */
struct selector {
    const struct requirement *items;
    size_t count;
    bool matches_nothing;
};

/* Makes a set in `arena` from `count` labels in any order, whose strings need not be interned. */
struct labels labels_make(struct strings *strings, struct arena *arena, const struct label *items,
                          size_t count);

/* Returns the value of the interned `key`, or NULL. */
const char *labels_get(const struct labels *labels, const char *key);

/* As labels_get(), for a key that is not interned. */
const char *labels_find(const struct labels *labels, const char *key);

/* Returns whether two sets hold the same labels. */
bool labels_equal(const struct labels *a, const struct labels *b);

/* Returns whether `all` has each label of `some`. */
bool labels_include(const struct labels *all, const struct labels *some);

/* Reads a label's value as an integer. Returns false if it is none, or is NULL. */
bool label_number(const char *value, int64_t *number);

/* Returns whether the object with these labels matches. `name` is NULL for a pod. */
bool selector_matches(const struct selector *selector, const struct labels *labels,
                      const char *name);

/* Returns bits that are in the digest of every set that `selector` matches: a quick first test. */
uint64_t selector_digest(const struct selector *selector);

/* Appends the selector as kubectl shows it: "app=web,gen in (8,9)". */
void selector_write(struct buffer *out, const struct selector *selector);

/* Returns whether two selectors say the same. */
bool selectors_equal(const struct selector *a, const struct selector *b);
