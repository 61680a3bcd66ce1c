#include "ab/verdict.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "ab/steps.h"
#include "base/arena.h"

/* The normal distribution's 97.5th percentile. */
#define Z_95 1.96

struct sample {
    const double *values; /* Rising. */
    size_t count;
};

static int compare_doubles(const void *first, const void *second)
{
    double a = *(const double *)first;
    double b = *(const double *)second;

    return (a > b) - (a < b);
}

static struct sample sorted(struct arena *arena, const double *values, size_t count)
{
    double *copy = arena_copy(arena, values, count, sizeof(*values));

    qsort(copy, count, sizeof(*copy), compare_doubles);
    return (struct sample){copy, count};
}

static double quantile(struct sample sample, double share)
{
    double place = share * (double)(sample.count - 1);
    double below = sample.values[(size_t)floor(place)];

    return below + (sample.values[(size_t)ceil(place)] - below) * (place - floor(place));
}

/* How many values lie below the true median is binomial. Returns how many of them at each end lie
 * outside the median's confidence interval. */
static size_t outside_interval(size_t count)
{
    double rank = floor(((double)count + 1 - Z_95 * sqrt((double)count)) / 2);

    return rank > 1 ? (size_t)rank - 1 : 0;
}

static void cover(struct timing *timing, struct sample sample)
{
    size_t outside = outside_interval(sample.count);

    timing->low = fmin(timing->low, sample.values[outside]);
    timing->high = fmax(timing->high, sample.values[sample.count - 1 - outside]);
}

static struct sample pool(struct arena *arena, const struct steps *runs, size_t count)
{
    size_t total = 0;

    for (size_t i = 0; i < count; i++)
        total += runs[i].count;

    double *values = arena_alloc(arena, total, sizeof(*values));

    for (size_t i = 0, used = 0; i < count; used += runs[i++].count)
        memcpy(values + used, runs[i].seconds, runs[i].count * sizeof(*values));
    return sorted(arena, values, total);
}

struct timing timing_of(struct arena *arena, const struct steps *runs, size_t count)
{
    struct sample all = pool(arena, runs, count);
    double *medians = arena_alloc(arena, count, sizeof(*medians));
    struct timing timing = {
        .steps = all.count,
        .median = quantile(all, 0.5),
        .lower_quartile = quantile(all, 0.25),
        .upper_quartile = quantile(all, 0.75),
        .low = INFINITY,
        .run_medians = medians,
        .runs = count,
    };

    for (size_t i = 0; i < count; i++)
        medians[i] = quantile(sorted(arena, runs[i].seconds, runs[i].count), 0.5);
    cover(&timing, all);
    cover(&timing, sorted(arena, medians, count));
    return timing;
}

struct judgement judgement_of(const struct timing *near, const struct timing *far, double threshold)
{
    struct judgement judgement = {
        .verdict = AB_TOO_NOISY,
        .threshold = threshold,
        .slowdown = far->median / near->median,
        .least = far->low / near->high,
        .most = far->high / near->low,
    };

    if (judgement.least > 1 + threshold)
        judgement.verdict = AB_PLACEMENT;
    else if (judgement.most <= 1 + threshold)
        judgement.verdict = AB_NOT_PLACEMENT;
    return judgement;
}
