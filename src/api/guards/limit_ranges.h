/* LimitRanges, of which only the defaults matter: the API server gives them to each new pod. */
#pragma once

#include "api/pods/requests.h"

extern const struct record_type limit_range_type;

/* Returns what a container in this namespace gets if it says nothing. Where LimitRanges disagree
 * the largest counts, since the API server may take any. It lasts until the sync ends. */
struct amounts limit_range_defaults(const struct store *store, const char *namespace,
                                    enum side side);
