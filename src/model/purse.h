/* Quota in the ledger. A purse counts what one queue and its children hold of one resource, and a
 * hold's tab says which purses it is charged to. So quota is taken and undone with holds. */
#pragma once

#include "model/shape.h"

struct branch;

struct purse {
    const struct branch *branch; /* Its queue, as the engine sees it. */
    struct purse *parent;
    const char *flavor; /* May be NULL. */
    const char *resource;
    size_t column; /* Equal for the purses of one resource. */

    int64_t deserved;  /* Or QUOTA_UNSET. */
    int64_t guarantee; /* Or 0. */
    int64_t ceiling;   /* Or INT64_MAX. */
    int64_t share;     /* Use above it is borrowed; INT64_MAX where none is. */

    int64_t used;
    int64_t load;    /* As `used`, but each child counts with its guarantee at least. */
    int64_t claimed; /* Of `used`, for gangs that wait for pods to leave, which may be in it too. */
    int64_t booked;  /* By holds of kind HOLD_BOOKED, which are in neither of those. */
    int64_t taken;   /* Of `used`, by the victims that are being considered. */
};

/* One purse for each resource that counts. */
struct tab {
    struct purse **purses;
    size_t count;
    const char **flavors; /* By the queue's flavor groups; NULL for one that it does not draw on. */
    size_t flavor_count;
};

/* Returns what a shape takes from a purse. It is bounded, so that sums can be taken back. */
int64_t purse_price(const struct purse *purse, const struct shape *shape);

/* Returns by how much its parent's load rises if the purse's goes from `load` up by `amount`. */
int64_t purse_passes_on(const struct purse *purse, int64_t load, int64_t amount);

/* Adds (+1) or takes back (-1) a pod's use. `tab` may be NULL. */
void tab_use(const struct tab *tab, const struct shape *shape, int sign);

/* Likewise for a booking. */
void tab_book(const struct tab *tab, const struct shape *shape, int sign);

/* Likewise for the part of that use which is a claim. */
void tab_claim(const struct tab *tab, const struct shape *shape, int sign);

/* Returns the use that people are shown. It leaves out claims, since room that changes hands
 * would count twice. */
int64_t purse_shown(const struct purse *purse);
