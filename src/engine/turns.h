/* Whose turn it is, among lines in many queues. Each queue keeps a heap of its lines and of its
 * children, so that an admission, which changes the shares along one path, reorders only that. */
#pragma once

#include "base/list.h"

struct arena;
struct line;
struct tree;

/* Set `tree`, which may be NULL, and leave the rest zeroed. */
struct turns {
    const struct tree *tree;
    struct arena *arena;
    struct turn *forks; /* The root's, and then one for each branch. */
    struct turn *taken;
};

enum comeback {
    COMEBACK_LINE,  /* The line that was taken has another turn. */
    COMEBACK_QUEUE, /* Only the others of its queue do. */
    COMEBACK_NONE,
};

/* Adds a line that is not empty. */
void turns_add(struct turns *turns, struct line *line);

/* Puts the lines that were added in order. */
void turns_arrange(struct turns *turns);

/* Returns the line whose turn it is, or NULL. It must be put back before the next is taken. */
struct line *turns_take(struct turns *turns);

/* Ends the turn of the line that was taken. No other line may have changed its head meanwhile. */
void turns_put_back(struct turns *turns, enum comeback comeback);

/* Forgets all lines. */
void turns_clear(struct turns *turns);
