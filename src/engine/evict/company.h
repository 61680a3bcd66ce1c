/* A demand's company: the running pods to which its members have required affinity. */
#pragma once

#include "base/list.h"

struct demand;
struct engine;

/* Returns the victims that have no such pod, in their order. The list is not to be freed. */
struct list company_leave_out(struct engine *engine, const struct demand *demand,
                              const struct list *victims);
