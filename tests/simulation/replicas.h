/* The processes in which the two replicas run. */
#pragma once

#include "simulation/stage.h"

/* Gives a process its machine, and starts its replica after `delay`. */
void process_set_up(struct process *process, struct stage *stage, const char *name, int64_t delay);

/* Kills the replica, if it is up. */
void process_kill(struct process *process);

/* Kills it, and starts another after `downtime`. */
void process_crash(struct process *process, int64_t downtime);

/* Asks it to shut down, as SIGTERM does, and starts another soon after it has. */
void process_terminate(struct process *process);

/* Freezes it for `duration`, unless it is frozen already. */
void process_freeze(struct process *process, int64_t duration);
