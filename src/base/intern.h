/* Interned strings: equal texts share one copy, so they compare by pointer. Each copy is counted
 * and freed with its last reference, so a long run does not collect the names of past jobs. */
#pragma once

#include <stddef.h>

struct arena;
struct strings;

/* Returns an empty table. */
struct strings *strings_create(void);

/* Frees the table, every reference to which must have been dropped. Accepts NULL. */
void strings_destroy(struct strings *strings);

/* Returns the shared copy of `text`, held until `owner` is reset or destroyed. NULL gives NULL. */
const char *intern(struct strings *strings, struct arena *owner, const char *text);

/* Returns the shared copy of `text`, held until strings_drop(). NULL gives NULL. */
const char *strings_hold(struct strings *strings, const char *text);

/* As strings_hold(), in constant time, for a string that is interned already. */
const char *strings_keep(const char *interned);

/* Drops one reference to a string from strings_hold(). Accepts NULL. */
void strings_drop(const char *interned);

/* Returns a hash of an interned string's text, in constant time. */
unsigned strings_hash(const char *interned);
