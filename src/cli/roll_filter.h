/* The flags of `muster queue` that choose gangs. A name that is not known suggests the nearest. */
#pragma once

#include "cli/command.h"

struct arena;
struct roll;

/* Checks --state and --reason, which takes no cluster. */
int roll_filter_check(const struct arguments *arguments, struct error *err);

/* Keeps the gangs of `namespace`, or with NULL of all, that pass --queue, --state, --reason and
 * --node; and the queues that --queue names, with their children. Each flag may be repeated. */
int roll_filter(struct roll *roll, const struct arguments *arguments, const char *namespace,
                struct arena *arena, struct error *err);
