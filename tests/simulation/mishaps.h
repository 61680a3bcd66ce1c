/* What goes wrong with one request: it is refused, lost or late, or it sets off a fault. */
#pragma once

#include "simulation/stage.h"

/* Decides what befalls a request that is leaving a replica. */
struct mishap mishap_choose(struct process *process, const struct exchange *exchange);
