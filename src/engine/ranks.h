/* A demand's members in the order of their ranks, and the segments that those make. */
#pragma once

#include "engine/demand.h"

/* Lists the demand's members from `all` pods, and returns how many have a rank. */
int ranks_list(struct demand *demand, const struct list *all, struct arena *arena);

/* Returns how many of the first `ready` members make `need` in whole segments, unranked members
 * aside. It may be more than there are. */
int ranks_in_whole_segments(const struct demand *demand, int need);

/* Returns why the gang's `ranked` members do not make the segments that it needs, if so. */
struct obstacle ranks_check_segments(const struct demand *demand, const struct gang *gang,
                                     int ranked, struct arena *arena);
