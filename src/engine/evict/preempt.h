/* Making room for a gang that waits for its minimum, and remembering where that has failed, so that
 * a cluster full of gangs that cannot evict enough does not spend its rounds finding that out. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct bid;
struct demand;
struct engine;
struct life;
struct line;

/* A line's last hunt, which failed. Zeroed, there was none. */
struct appetite {
    uint64_t stamp;   /* Of all that a hunt depends on, when it failed. */
    bool is_fresh;    /* That was in this round. */
    int64_t next_at;  /* No sooner than this is the next one; the dearer the last, the later. */
    int64_t eases_at; /* It may succeed then even if nothing changes. */
    char *restraint;  /* What was in its way, for the user; or NULL. */
};

/* Returns whether a hunt for the line's head is worth a turn now. */
bool preempt_is_due(const struct engine *engine, const struct line *line);

/* Clears room for a gang in line whose bid has failed, and holds it. Returns whether it could. */
bool preempt_in_line(struct engine *engine, struct life *life, const struct demand *demand,
                     const struct bid *bid);

/* Likewise for a gang that has a berth, which is decided anew. */
bool preempt_in_berth(struct engine *engine, struct life *life, const struct bid *bid);

/* Returns whether room could be cleared for a gang in line, and does nothing about it. */
bool preempt_is_possible(struct engine *engine, struct life *life, const struct demand *demand,
                         const struct bid *bid);

/* Ends the round for the lines' hunts, and returns when the next is due, or TIME_NEVER. */
int64_t preempt_settle(struct engine *engine);
