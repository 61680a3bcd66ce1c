/* Finds step times in a container's log. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct arena;
struct error;
struct step_pattern;

/* What a pattern that has no group called `unit` counts in. */
enum step_unit {
    STEP_SECONDS,
    STEP_MILLISECONDS,
};

struct steps {
    double *seconds; /* In the order of the log. */
    size_t count;
    const char *sample; /* A line that gave no time, and looks most as if it had one; or NULL. */
    int likeness;       /* How much it does, to compare with another log's. */
};

/* Compiles a PCRE2 pattern into `arena`; NULL gives one for the usual frameworks. The time is its
 * group `time`, or else its first. With no group it only marks the end of a step, and the time is
 * that between such lines. */
const struct step_pattern *step_pattern_compile(struct arena *arena, const char *text,
                                                enum step_unit unit, struct error *err);

/* Returns the pattern as it was written. */
const char *step_pattern_text(const struct step_pattern *pattern);

/* Reads a log whose lines may begin with the kubelet's timestamps. A last line that has no end yet
 * is left out, and so is one that gives the same step's number as the one before. The result lives
 * in `arena`. */
struct steps steps_read(struct arena *arena, const struct step_pattern *pattern, const char *log,
                        size_t length);

/* Returns whether the times rise throughout, as those of a clock or a running total do. */
bool steps_only_rise(const struct steps *steps);
