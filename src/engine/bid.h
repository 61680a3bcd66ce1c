/* A bid decides quota and nodes together. It tries the ways in which the gang's queue could pay for
 * a demand (quota/flavors.h), in their order, until one has both. Without flavors there is one way.
 * All of a bid lives in the scratch arena. */
#pragma once

#include "engine/choose.h"

struct way {
    int index;            /* On the menu. */
    struct demand demand; /* Its members have their tabs. */
    struct choice choice;
};

struct bid {
    struct way *ways; /* Those that were tried. */
    int count;        /* 0 if the queue has nothing for one of the gang's roles. */
    struct way *won;  /* NULL if none has both quota and nodes. */
};

/* Bids for as many members as the demand needs. */
struct bid bid_make(struct engine *engine, const struct demand *demand);

/* Bids for as many members as can be had, and at least as many as the demand needs. */
struct bid bid_for_most(struct engine *engine, const struct demand *demand);

/* As bid_make(), but first around `haunts`, and then, since they are only a wish, anywhere. */
struct bid bid_near(struct engine *engine, const struct demand *demand, const struct list *haunts);

/* Returns whether more free room could help a way that has failed, and not only more quota. */
bool way_wants_room(const struct way *way);

/* Returns whether that is so for any way of a bid that has failed. */
bool bid_wants_room(const struct bid *bid);
