/* Advance reservations and maintenance windows: which nodes each holds, whom it keeps off them, and
 * clearing them when it begins. */
#pragma once

#include "engine/demand.h"

/* What the windows were last worked out for. Zeroed, they never were. */
struct calendar {
    struct list open; /* The windows that hold nodes. */
    uint64_t window_revision;
    uint64_t node_revision;
    int64_t next_time; /* When one of them begins or ends. */
    bool to_enforce;
};

/* Chooses each window's nodes anew, if anything has changed that bears on them. */
void windows_review(struct engine *engine);

/* Requeues, after their checkpoints, the gangs that are on the nodes of a window that has begun,
 * and not in it. */
void windows_enforce(struct engine *engine);

/* Returns which windows' nodes a gang on these terms may use, if it starts at `start`. */
struct access windows_access(const struct engine *engine, const struct terms *terms, int64_t start);

/* Returns why a gang cannot run in the window that it names, if it cannot. */
struct obstacle windows_check(struct engine *engine, const struct gang *gang);

/* Returns the first time after `time` at which a window that holds nodes ends, or TIME_NEVER. */
int64_t windows_next_end(const struct engine *engine, int64_t time);

/* Returns a message, in the scratch arena, that names the windows with these bits. */
const char *windows_describe(struct engine *engine, uint64_t bits);

/* Has every window hold nothing. */
void windows_clear(struct engine *engine);
