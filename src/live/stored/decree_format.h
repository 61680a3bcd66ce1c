/* How an operator's decrees are stored: each as one entry of one ConfigMap in Muster's namespace,
 * where RBAC says who may write.
 *
 *     hold.3f9a...c1: {"version":1,"decree":"hold","gang":"KEY","note":"by alice","pods":["UID"]}
 *
 * An entry is only ever written or removed whole, so a merge patch needs no precondition. A field
 * that is unknown is passed over, so only a change of meaning needs a new version. */
#pragma once

#include "base/list.h"
#include "model/decrees.h"

struct arena;
struct json;

#define DECREES_CONFIG_MAP "muster-decrees"

/* All that the ConfigMap says. */
struct decree_book {
    struct decree *decrees;
    const char **names; /* Of their entries. */
    size_t count;
    const char **faults; /* A message for each entry that is damaged, or too new. */
    size_t fault_count;
};

/* Returns the name of a decree's entry. A gang has at most one of each kind. */
const char *decree_entry_name(struct arena *arena, const struct decree *decree);

/* Returns the text of its entry. */
const char *decree_entry_text(struct arena *arena, const struct decree *decree);

/* Reads the ConfigMap's `data`, which may be NULL, into `arena`. */
struct decree_book decree_book_read(struct arena *arena, const struct json *data);
