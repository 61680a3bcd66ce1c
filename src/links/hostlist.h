/* Slurm's lists of names, such as "login,gpu[01-04,07]" and "r[1-2]n[1-8]". */
#pragma once

#include <stddef.h>

struct arena;
struct error;
struct list;

/* The most names that one file, or one flag, may stand for. */
#define HOSTLIST_NAMES_MAX 200000

/* Adds each name, in `arena`, to `names`. `*used` counts names across calls, and going past
 * HOSTLIST_NAMES_MAX is an error. */
int hostlist_expand(struct arena *arena, const char *text, struct list *names, size_t *used,
                    struct error *err);
