/* The parts of `muster ab`: plan.c chooses the two placements, objects.c makes and removes the job,
 * and watch.c follows one run of it. */
#pragma once

#include "ab/outcome.h"
#include "ab/steps.h"
#include "cli/world/world.h"

struct experiment {
    struct arena *arena;
    struct job_manifest *manifest;
    struct world world;
    const char *id; /* The value of LABEL_AB_RUN. */

    const char *spread; /* The level that the far run must cross, or NULL for the widest. */
    const struct step_pattern *pattern;
    int warmup;
    int steps;
    int64_t timeout; /* For each run. */

    struct outcome outcome;
};

/* Plans both sides with the engine, on the room that is free now. */
enum exit_status ab_plan(struct experiment *experiment, struct error *err);

/* Asks the cluster about each object's kind, and whether it is there. The job must not be. */
enum exit_status ab_look_up(struct experiment *experiment, struct error *err);

/* Creates the objects of the job for one side, or with NULL those that support it. */
enum exit_status ab_create(struct experiment *experiment, const struct side *side,
                           struct error *err);

/* Deletes those of the job, or else the supporting ones, that this experiment has made; and waits
 * until they and the pods have gone, or a signal comes. The error says what is left. */
int ab_remove(struct experiment *experiment, bool of_job, struct error *err);

/* Follows the job until it has made enough steps, which it returns without the warm-up, and sets
 * the side's footprint to where it ran. A signal makes it fail. */
enum exit_status ab_watch(struct experiment *experiment, struct side *side, struct steps *steps,
                          struct error *err);

/* Returns the request that lists the experiment's pods. Its query lives in `arena`. */
struct request ab_pods_request(const struct experiment *experiment, struct arena *arena);

/* Tells the user, on standard error, what is going on. */
void ab_say(const char *format, ...) __attribute__((format(printf, 1, 2)));
