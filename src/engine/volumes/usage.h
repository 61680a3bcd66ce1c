/* Who else uses the volumes of some members, and what is attached to each node. */
#pragma once

#include <stdbool.h>

struct arena;
struct gang;
struct ledger;
struct member;
struct mount;
struct node;
struct pod;
struct usage;

/* The pods that have one claim. */
struct users {
    int members;
    int holders;               /* Those that have a node. The caller counts members that get one. */
    const struct pod *example; /* One that had a node from the start, or NULL. */
};

/* Returns the usage in `arena`. Room that is only planned for `gang` does not count, since its pods
 * are about to be placed anew. */
struct usage *usage_create(struct arena *arena, const struct ledger *ledger,
                           const struct gang *gang, const struct member *members, int count);

/* Returns the users of a member's claim. */
struct users *usage_of(const struct usage *usage, const struct mount *mount);

/* Returns whether any pod but that member has its claim or its volume. */
bool usage_is_shared(const struct usage *usage, const struct mount *mount);

/* Attaches the mount's volume to a node; or, unless `shared`, a new one like it. Returns false,
 * with nothing attached, if that is one more than the driver's limit allows. */
bool usage_attach(struct usage *usage, const struct mount *mount, bool shared,
                  const struct node *node);

/* Takes back the latest that was attached to the node. */
void usage_detach(struct usage *usage, const struct node *node);
