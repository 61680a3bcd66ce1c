/* Flavors. Each role of a gang takes one flavor of every group that it draws on, which adds the
 * flavor's labels and tolerations to its pods' rules and picks the purses that pay. The menu lists
 * the ways to do so, in the order in which they are to be tried. Without flavors there is one. */
#pragma once

#include "engine/demand.h"
#include "model/queue.h"

struct tree;

struct menu {
    const struct demand *plain;
    struct branch *branch; /* May be NULL. */
    struct course *courses;
    size_t course_count;
    const char **roles;
    size_t role_count;
    int count;       /* How many variants; 0 if there is `why`. */
    bool is_uniform; /* There would be too many, so each role takes its nth flavor in the nth. */
    const char *why; /* The queue has nothing for one of its roles. */
};

/* Returns the menu for a gang's demand, in the scratch arena. It borrows the demand. */
struct menu menu_make(struct engine *engine, const struct life *life, const struct demand *demand);

/* Returns one variant of the demand: each member has its tab, and its pod is a copy that has the
 * flavors' rules where they add any. */
struct demand menu_variant(struct engine *engine, const struct menu *menu, int index);

/* Returns a shape with the rules of the tab's flavors, held by the scratch arena. */
const struct shape *flavors_dress(struct engine *engine, const struct shape *shape,
                                  const struct tab *tab);

/* Returns the index of the queue's group that has a resource, or -1. */
int flavors_group_of(const struct queue_facts *queue, const char *resource);

/* Returns whether a shape asks for anything in a group. */
bool flavors_are_needed(const struct flavor_group *group, const struct shape *shape);

/* Returns the group's first flavor whose labels a node has, or else its first, or else NULL. */
const char *flavors_of_node(const struct tree *tree, const struct flavor_group *group,
                            const struct node *node);
