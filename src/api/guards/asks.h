/* From a gang, or from an object that is about to be written, to what it asks of the guards. Both
 * go through the same readers and rules, so the webhook and the store cannot disagree. */
#pragma once

#include "api/guards/guards.h"

struct declaration;
struct group;
struct kind;
struct record;
struct ruling;

/* Returns what a group asks for. Its texts last as long as the ruling's, and as `arena`. */
struct ask ask_of_group(const struct group *group, const struct declaration *declaration,
                        const struct ruling *ruling, struct arena *arena);

/* Whether an object is Muster's to judge. */
enum concern {
    CONCERN_NONE,
    CONCERN_MAYBE, /* A group whose pods are yet to name their scheduler. */
    CONCERN_SURE,
};

struct proposal {
    enum concern concern;
    struct ask ask;
    struct ask granted; /* Of a pod: what its gang asks for, if that runs. Else zeroed. */
};

/* Returns whether objects of a kind are pods, or have a say in gangs. */
bool kind_makes_gangs(const struct kind *kind);

/* Returns what such an object, from store_preview(), would ask for. The texts last as long as the
 * record and `arena`, and no longer than the next sync. */
struct proposal proposal_of(struct store *store, struct record *record, struct arena *arena);
