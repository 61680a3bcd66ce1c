/* A virtual clock, a queue of what happens next, and one seeded source of chance. Everything in a
 * simulated run hangs on these, so one seed replays it. A run is short, so all that the simulation
 * allocates goes into the world's arena and stays until the end. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

struct arena;
struct happening;

/* What a true wall clock shows when a world begins: 2026-01-01T00:00:00Z. */
#define WORLD_EPOCH INT64_C(1767225600000)

struct world {
    struct arena *arena;
    int64_t now;     /* Milliseconds since the beginning. */
    uint64_t steps;  /* How much has happened. */
    FILE *trace;     /* May be NULL. */
    uint64_t chance; /* The generator's state. */
    struct happening *heap;
    size_t count;
    size_t capacity;
    uint64_t scheduled;
};

typedef void world_action(void *context);

/* Returns a world in which nothing is going to happen yet. */
struct world *world_create(uint64_t seed);

/* Frees the world and its arena. */
void world_destroy(struct world *world);

/* Calls `action` after `delay`. Two that are due together go in the order of scheduling. */
void world_after(struct world *world, int64_t delay, world_action *action, void *context);

/* Lets the next thing happen. If that is after `until`, moves only there and returns false. */
bool world_step(struct world *world, int64_t until);

/* Lets `duration` pass. */
void world_run(struct world *world, int64_t duration);

/* Returns random bits. */
uint64_t world_random(struct world *world);

/* Returns a number from `least` to `most`, both included. */
int64_t world_between(struct world *world, int64_t least, int64_t most);

/* Returns an index into `count` items. */
size_t world_pick(struct world *world, size_t count);

/* Returns true `percent` times in a hundred. */
bool world_chance(struct world *world, int percent);

/* Returns the true time after `delay` as Kubernetes writes it. */
const char *world_timestamp(struct world *world, int64_t delay);

/* Adds a line to the trace, if there is one. */
void world_trace(struct world *world, const char *who, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
