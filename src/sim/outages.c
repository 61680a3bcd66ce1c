#include "sim/outages.h"

#include <math.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/error.h"
#include "base/number.h"
#include "base/timestamp.h"

enum {
    FAILURES_MAX = 1000000
};

static int64_t horizon_of(const struct trace *trace)
{
    int64_t horizon = 0;

    for (size_t i = 0; i < trace->job_count; i++)
        horizon = max64(horizon, trace->jobs[i].submit + trace->jobs[i].duration);
    return horizon;
}

int outages_check(const struct trace *trace, const struct site *site, struct error *err)
{
    double node_time = (double)(horizon_of(trace) - trace->jobs[0].submit) * site->node_count;
    double mtbf = (double)trace->premises.node_mtbf;

    if (mtbf > 0 && node_time / mtbf > FAILURES_MAX)
        return error_set(err,
                         "--node-mtbf: that gives %.0f failures, and a replay takes at most %d",
                         node_time / mtbf, FAILURES_MAX);
    return 0;
}

static void roll_next_failure(struct outages *outages)
{
    double mean = (double)outages->premises->node_mtbf / outages->node_count;

    outages->next_failure -= mean * log1p(-erand48(outages->dice));
}

static int compare_repairs(const void *a, const void *b)
{
    int order = compare64(*(const int64_t *)a, *(const int64_t *)b);

    return order ? order : compare64((const int64_t *)a - (const int64_t *)b, 0);
}

struct outages outages_open(const struct trace *trace, const struct site *site)
{
    unsigned seed = (unsigned)trace->premises.seed;
    struct outages outages = {
        .premises = &trace->premises,
        .node_count = site->node_count,
        .dice = {0x330E, (unsigned short)seed, (unsigned short)(seed >> 16)}, /* As srand48(). */
        .horizon = trace->premises.node_mtbf ? horizon_of(trace) : 0,
        .next_failure = (double)trace->jobs[0].submit,
        .repairs = xcalloc(site->node_count, sizeof(int64_t)),
        .down.order = compare_repairs,
    };

    roll_next_failure(&outages);
    return outages;
}

void outages_close(struct outages *outages)
{
    list_free(&outages->down.items);
    free(outages->repairs);
}

static int64_t next_failure(const struct outages *outages)
{
    return outages->next_failure < (double)outages->horizon ? llround(outages->next_failure)
                                                            : TIME_NEVER;
}

int64_t outages_next(const struct outages *outages)
{
    const int64_t *repair = heap_top(&outages->down);

    return min64(next_failure(outages), repair ? *repair : TIME_NEVER);
}

int outages_take_repair(struct outages *outages, int64_t now)
{
    int64_t *repair = heap_top(&outages->down);

    if (!repair || *repair > now)
        return -1;
    heap_pop(&outages->down);
    *repair = 0;
    return (int)(repair - outages->repairs);
}

int outages_take_failure(struct outages *outages, int64_t now)
{
    while (next_failure(outages) <= now) {
        int node = (int)(erand48(outages->dice) * outages->node_count);

        roll_next_failure(outages);
        if (outages->repairs[node])
            continue;
        outages->repairs[node] = now + outages->premises->node_repair;
        heap_push(&outages->down, &outages->repairs[node]);
        return node;
    }
    return -1;
}
