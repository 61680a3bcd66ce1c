/* What goes wrong. A fault strikes at a random time, or in ambush just as a replica sends a write;
 * a mishap befalls one request. Each pushes `calm_from` past its own end. */
#pragma once

#include "simulation/stage.h"

/* Chooses the faults that strike at random times. */
void faults_schedule(struct stage *stage);

/* Decides what befalls a request that is leaving a replica. */
struct mishap faults_befall(struct process *process, const struct exchange *exchange);
