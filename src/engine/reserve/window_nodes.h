/* Which nodes a window gets. */
#pragma once

struct engine;
struct list;
struct window;

/* Fills `nodes`, in the topology's order, and returns NULL; or returns why the window cannot be
 * met, in the scratch arena. A window that asks for a number of nodes gets none that one of
 * `earlier` holds at the same time. It keeps those that it has, and else takes those that are free
 * soonest. */
const char *window_nodes_choose(struct engine *engine, const struct window *window,
                                const struct list *earlier, struct list *nodes);
