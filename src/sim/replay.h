/* Replays a trace through the engine, as a driver whose clock jumps from one event to the next and
 * whose binds take no time. Equal inputs give equal schedules. */
#pragma once

#include "model/history.h"
#include "model/settings.h"

struct error;

struct policy {
    const char *name;
    enum blocking blocking;
    bool by_age_alone;
    bool per_pod; /* Each pod is a gang of its own; a job still runs only with all its pods. */
    bool by_priority_alone;
    bool patient; /* Gangs wait for one rack. */
    bool variant; /* It differs from Muster's only under some premises, so "all" leaves it out. */
};

/* Returns every policy, Muster's first, and then one with no name. */
const struct policy *policies_all(void);

/* Returns the policy called `name`, or NULL. */
const struct policy *policy_find(const char *name);

/* Is told, now and then, how many of the jobs have ended. */
struct progress {
    void (*tell)(void *context, size_t done, size_t total);
    void *context;
};

/* Replays the trace on the site for which it was read, until nothing more can happen. The schedule
 * lives in `arena`. `progress` may be NULL. Fails only if the engine asks for what no job of a
 * trace calls for, which is a bug. */
int replay_run(struct arena *arena, const struct trace *trace, const struct site *site,
               const struct policy *policy, const struct progress *progress,
               struct schedule *schedule, struct error *err);
