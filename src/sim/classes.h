/* The queues and priorities that the jobs of a trace have, by which its figures are split. */
#pragma once

#include "model/history.h"

struct error;

/* Lists them in the trace, whose jobs are `jobs`, and gives each job the index of its queue. Fails
 * if there are more queues than a replay takes. */
int classes_find(struct arena *arena, struct trace *trace, struct job *jobs, struct error *err);
