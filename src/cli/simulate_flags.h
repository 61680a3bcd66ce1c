/* The flags of `muster simulate`, and what they ask for. */
#pragma once

#include "cli/command.h"
#include "report/replay/figures.h"
#include "sim/site.h"
#include "sim/trace.h"

enum {
    SIMULATE_FLAG_COUNT = 28
};

extern const struct flag simulate_flags[SIMULATE_FLAG_COUNT];

struct simulate_options {
    struct site_layout layout; /* With manifests, at most `node_gpus` is set. */
    struct trace_options trace;
    struct list policies;              /* Each `struct policy` once, in the order asked for. */
    int size_bounds[SIZE_CLASSES_MAX]; /* For comparison_make(). */
    bool as_json;
};

/* Fills zeroed `options`, but for the trace's site. Free `policies` either way. */
int simulate_read_flags(struct arena *arena, const struct arguments *arguments,
                        struct simulate_options *options, struct error *err);
