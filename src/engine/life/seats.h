/* Seats are where a gang's members sat when it was last whole. The room of a seat that falls
 * vacant is kept for the gang, so that one that is restarted, or loses a pod, finds it again. */
#pragma once

#include <stdbool.h>

#include "base/list.h"

struct cluster;
struct gang;
struct node;
struct shape;

struct seat {
    struct node *node;
    const struct shape *shape;
    bool is_claim; /* Other pods have yet to leave it. */
};

/* Zeroed, there are none. */
struct seats {
    struct seat *items;
    size_t count;
    bool controlled;  /* Something will make the members again. */
    struct list kept; /* The gang's HOLD_KEPT holds. */
};

/* Remembers where the gang's bound members are, and keeps no room. */
void seats_remember(struct seats *seats, struct cluster *cluster, const struct gang *gang);

/* Keeps the room of up to `most` vacant seats, in place of what was kept. */
void seats_keep_vacant(struct seats *seats, struct cluster *cluster, const struct gang *gang,
                       int most);

/* Keeps room for one more pod. */
void seats_keep(struct seats *seats, struct cluster *cluster, const struct gang *gang,
                struct seat seat);

/* Removes the kept holds from the ledger, but not from the list: for use under a mark. */
void seats_lift(const struct seats *seats, struct cluster *cluster);

/* Gives back the room that is kept. */
void seats_release(struct seats *seats, struct cluster *cluster);

/* Returns the nodes of the seats that would take their pods again, as a list to free. */
struct list seats_haunts(const struct seats *seats);

/* Gives back the room, and forgets the seats. */
void seats_clear(struct seats *seats, struct cluster *cluster);
