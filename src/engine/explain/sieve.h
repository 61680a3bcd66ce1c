/* Sifts the nodes for one kind of pod: which constraint rules out each, or how much room it has. */
#pragma once

#include "engine/demand.h"
#include "engine/explain/inquiry.h"

struct domain;
struct topology;

/* Sifts for the pods like the demand's ready `member`. Sets `slots`, by position. */
struct sieve sieve_make(struct engine *engine, const struct demand *demand, int member, int *slots,
                        struct arena *arena);

/* Returns the sum of the slots of a domain's nodes. */
int sieve_room_in(const struct domain *domain, const int *slots);

/* The domain of a level whose nodes' slots add up to the most; the first among equals. */
struct roomiest {
    int domain; /* Its index, or -1 if the level has none with a name. */
    int room;
};

/* Finds it, given `slots` by position. */
struct roomiest sieve_roomiest(const struct topology *topology, int level, const int *slots);
