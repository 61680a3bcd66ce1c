/* From the step times of the near and the far runs to a verdict. Nothing is assumed of how step
 * times are distributed: they have long tails, from checkpoints and evaluations. */
#pragma once

#include <stddef.h>

struct arena;
struct steps;

/* Fewer steps than this in a run say nothing of its median. */
#define MEASURED_STEPS_MIN 5

/* The runs of one placement, in seconds. */
struct timing {
    size_t steps;
    double median;
    double lower_quartile;
    double upper_quartile;
    double low; /* The true median is from `low` to `high`, with about 95% confidence. */
    double high;
    const double *run_medians;
    size_t runs;
};

enum ab_verdict {
    AB_PLACEMENT,     /* Far is slower than near, by more than the threshold. */
    AB_NOT_PLACEMENT, /* It is not. */
    AB_TOO_NOISY,     /* It may be either. */
};

struct judgement {
    enum ab_verdict verdict;
    double threshold; /* 0.05 for 5%. */
    double slowdown;  /* The far median over the near one. */
    double least;     /* What the two ranges leave possible. */
    double most;
};

/* Sums up `count` runs, none of them empty. Steps of one run share their circumstances, so the
 * range also covers how the runs' own medians differ. */
struct timing timing_of(struct arena *arena, const struct steps *runs, size_t count);

/* Compares the two. */
struct judgement judgement_of(const struct timing *near, const struct timing *far,
                              double threshold);
