/* Chores: objects, known by name, that are patched until they say what they should. A chore is a
 * report, so it never delays a bind, unless it is urgent. */
#pragma once

#include <stdbool.h>

#include "base/map.h"

struct arena;
struct patch;
struct term;

/* Its owner sets the first group, and zeroes the rest. */
struct chores {
    struct term *term;
    /* Makes the patch that the object needs now, or returns false if it needs none. */
    bool (*make)(void *context, struct arena *arena, const char *name, struct patch *patch);
    void *context;
    bool urgent; /* They go with the evictions. */

    struct map by_name;
};

/* Sees to an object, if it needs a patch. `scratch` holds what it takes to find that out. */
void chores_post(struct chores *chores, struct arena *scratch, const char *name);

/* Drops what is not written yet. */
void chores_clear(struct chores *chores);
