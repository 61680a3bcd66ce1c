/* uthash, as base/map.c and base/intern.c use it. Each link of a chain is a cache miss in a large
 * table, so a table grows at half the chain length that uthash would allow. */
#pragma once

#include <uthash.h>

#undef HASH_BKT_CAPACITY_THRESH
#define HASH_BKT_CAPACITY_THRESH 5U
