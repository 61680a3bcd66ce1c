/* Job traces: CSV and the like with a header, Slurm's sacct, and the Standard Workload Format.
 * Every row becomes a job or is counted under the cause for which it did not. A value that could
 * mean two things stops the reading, with the flag that settles it. */
#pragma once

#include "model/history.h"
#include "sim/cells.h"
#include "sim/columns.h"

enum limits {
    LIMITS_TRACE,
    LIMITS_EXACT, /* Each job's limit is its duration. */
    LIMITS_NONE,
};

/* Zeroed but for `site`, it reads a file as it comes. */
struct trace_options {
    const struct site *site; /* Jobs are cut into pods for it, and left out if they cannot fit. */
    enum limits limits;
    struct mapping mappings[FIELD_COUNT];
    struct notation notation;
    const char *where_column; /* Unless NULL, only rows with `where_value` there are jobs. */
    const char *where_value;
    struct premises premises;
};

/* Reads `length` bytes into a trace that lives in `arena`. The order of the rows does not matter.
 * It is an error if none can be used. */
int trace_parse(struct arena *arena, const char *text, size_t length,
                const struct trace_options *options, struct trace *trace, struct error *err);

/* As trace_parse(), for a file that may be gzipped, or "-" for standard input. */
int trace_load(struct arena *arena, const char *path, const struct trace_options *options,
               struct trace *trace, struct error *err);
