/* How many pods of a shape one node has room for, going by what is on that node alone. */
#pragma once

#include "engine/search/search.h"

struct gang;
struct hold;
struct host_port;
struct ledger;
struct node;
struct shape;

/* More than any gang has pods, and few enough to add up over 100,000 nodes in an int. */
#define SLOTS_MAX 20000

/* Who asks: a gang may join its own exclusive pods, and no other's. */
struct asker {
    const struct gang *gang; /* NULL for a gang that holds nothing. */
    bool exclusive;
    struct access access;
    struct nearness nearness;
    int most; /* For a room: no node offers more slots than this, unless it is 0. */
};

/* Returns how many pods of the shape the node's free resources hold, up to SLOTS_MAX. */
int fit_resources(const struct ledger *ledger, const struct shape *shape, const struct node *node);

/* Returns a hold that keeps the shape off the node, by a host port or by exclusiveness; or NULL. */
const struct hold *fit_obstacle(const struct ledger *ledger, const struct shape *shape,
                                const struct node *node, struct asker asker);

/* Returns the most pods that ports, exclusive gangs, windows, bookings and devices allow there. */
int fit_neighbours(const struct ledger *ledger, const struct shape *shape, const struct node *node,
                   struct asker asker);

/* Returns how many pods fit by both of the above, or 0 if the shape's rules forbid the node. */
int fit_slots(const struct ledger *ledger, const struct shape *shape, const struct node *node,
              struct asker asker);

/* Returns whether pods of these two shapes want a host port in common. */
bool fit_ports_clash(const struct shape *a, const struct shape *b);
