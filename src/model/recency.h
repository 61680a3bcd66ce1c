/* Small integers in the order of their last change, so that any number of readers can each catch
 * up on just what changed since they last looked:
 *
 *     for (size_t id = recency_first(r, seen); id != RECENCY_END; id = recency_next(r, id, seen))
 *         refresh(id);
 *     seen = r->clock;
 *
 * A zeroed one is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define RECENCY_END SIZE_MAX

struct recency_link {
    uint64_t stamp; /* 0 until it is first touched. */
    size_t newer;
    size_t older;
};

struct recency {
    struct recency_link *links;
    size_t capacity;
    size_t newest;
    uint64_t clock;
};

/* Makes `id` the most recently changed. */
void recency_touch(struct recency *recency, size_t id);

/* Returns the most recently changed id, if it changed after `since`; else RECENCY_END. */
size_t recency_first(const struct recency *recency, uint64_t since);

/* Returns the id that changed before `id`, if it changed after `since`; else RECENCY_END. */
size_t recency_next(const struct recency *recency, size_t id, uint64_t since);

/* Frees the links, and leaves it empty. */
void recency_free(struct recency *recency);
