/* What goes wrong with processes, nodes, workloads and the server. A fault strikes at a random
 * time, or in ambush just as a replica sends a write. Each pushes `calm_from` past its own end. */
#pragma once

#include "simulation/stage.h"

/* Chooses the faults that strike at random times. */
void faults_schedule(struct stage *stage);

/* Aims a fault at the sender of a write, and at the pod and the node, if any, that it is about. */
void faults_ambush(struct process *process, struct member *member, struct machine *machine);
