/* The hooks that stand in for Volcano's. None is strict: without them a Job gets the same defaults,
 * and one that breaks a rule fails or waits, with the cause on its status. */
#pragma once

#include "admission/admission.h"

/* Writes a new Job's defaults into it. */
extern const struct hook volcano_job_defaults_hook;

/* Refuses a Job that cannot be run, and a change to what may not change. */
extern const struct hook volcano_job_rules_hook;

/* Refuses a new PodGroup that cannot be read, or whose Queue takes none. */
extern const struct hook volcano_group_rules_hook;

/* Writes a new Queue's defaults into it. */
extern const struct hook volcano_queue_defaults_hook;

/* Keeps the amounts of Queues consistent, and the Queues that others need. */
extern const struct hook volcano_queue_rules_hook;

/* Refuses the request unless the Queue called `name` takes new gangs. */
void volcano_require_open_queue(struct verdict *verdict, const char *name);
