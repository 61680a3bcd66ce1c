/* Runs a replica until it is told to stop. */
#pragma once

struct event_base;
struct live;
struct log;

/* Dispatches `base`. SIGTERM or SIGINT shuts the replica down in good order and then returns; a
 * second signal returns at once. */
void signals_dispatch(struct event_base *base, struct live *live, const struct log *log);
