#include "report/replay/figures.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/number.h"
#include "base/timestamp.h"

#define SLOWDOWN_FLOOR (10 * SECOND)

static double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : NAN;
}

static const char *name_class(struct arena *arena, const struct size_class *size)
{
    if (size->most == INT_MAX)
        return arena_printf(arena, "%d+", size->least);
    if (size->most == size->least)
        return arena_printf(arena, "%d", size->least);
    return arena_printf(arena, "%d-%d", size->least, size->most);
}

static void find_classes(struct arena *arena, struct comparison *comparison, const int *bounds)
{
    const struct trace *trace = comparison->trace;

    for (int below = 0; below < INT_MAX; bounds++) {
        struct size_class size = {.least = below + 1, .most = *bounds ? *bounds : INT_MAX};

        for (size_t i = 0; i < trace->job_count; i++)
            size.jobs += trace->jobs[i].gpus >= size.least && trace->jobs[i].gpus <= size.most;
        size.name = name_class(arena, &size);
        if (size.jobs > 0)
            comparison->sizes[comparison->size_count++] = size;
        below = size.most;
    }
}

size_t comparison_size_of(const struct comparison *comparison, const struct job *job)
{
    size_t index = 0;

    while (job->gpus > comparison->sizes[index].most)
        index++;
    return index;
}

static int compare_waits(const void *a, const void *b)
{
    return compare64(*(const int64_t *)a, *(const int64_t *)b);
}

/* The jobs for which `key` gives a value from `least` to `most`. */
struct selection {
    int (*key)(const struct job *job);
    int least;
    int most;
};

static int size_of(const struct job *job)
{
    return job->gpus;
}

static int queue_of(const struct job *job)
{
    return job->queue_index;
}

static int priority_of(const struct job *job)
{
    return job->priority;
}

static bool is_selected(const struct job *job, struct selection selection)
{
    return selection.key(job) >= selection.least && selection.key(job) <= selection.most;
}

/* The median of an even count lies between the middle two. The 95th percentile is the shortest wait
 * that so many jobs in a hundred do not exceed. */
static struct waits measure_waits(const struct trace *trace, const struct run *runs,
                                  struct selection selection)
{
    struct waits waits = {.median = NAN, .p95 = NAN, .longest = NAN};
    int64_t *sorted = xcalloc(trace->job_count, sizeof(*sorted));
    size_t count = 0;
    double sum = 0;

    for (size_t i = 0; i < trace->job_count; i++) {
        if (!is_selected(&trace->jobs[i], selection))
            continue;
        if (runs[i].start == TIME_NEVER) {
            waits.never_started++;
            continue;
        }
        sorted[count] = runs[i].start - trace->jobs[i].submit;
        sum += (double)sorted[count++];
    }
    qsort(sorted, count, sizeof(*sorted), compare_waits);
    waits.started = (int64_t)count;
    waits.mean = ratio(sum, (double)count);
    if (count > 0) {
        size_t rank = (count * 95 + 99) / 100;
        int64_t middle_two = sorted[(count - 1) / 2] + sorted[count / 2];

        waits.median = (double)middle_two / 2;
        waits.p95 = (double)sorted[rank - 1];
        waits.longest = (double)sorted[count - 1];
    }
    free(sorted);
    return waits;
}

static void add_run(struct account *account, const struct job *job, const struct run *run)
{
    double gpus = (double)job->pods * job->pod_gpus;

    account->runs[run->outcome]++;
    account->used += gpus * (double)(run->end - run->start);
    account->contended += gpus * (double)run->contended;
    account->restarting += gpus * (double)run->restarting;
    account->slowed += gpus * (double)run->slowed;
    if (run->outcome == OUTCOME_NODE_FAILED)
        account->failed += gpus * (double)run->lost;
    else
        account->evicted += gpus * (double)run->lost;
}

static struct account measure_account(const struct trace *trace, const struct run *runs,
                                      struct selection selection)
{
    struct account account = {.waits = measure_waits(trace, runs, selection)};

    for (size_t i = 0; i < trace->job_count; i++) {
        if (!is_selected(&trace->jobs[i], selection))
            continue;
        for (const struct run *run = &runs[i]; run && run->nodes; run = run->next)
            add_run(&account, &trace->jobs[i], run);
    }
    return account;
}

static void measure_accounts(struct arena *arena, const struct trace *trace,
                             struct figures *figures)
{
    const struct run *runs = figures->schedule->runs;
    struct account *queues = arena_alloc(arena, trace->queue_count, sizeof(*queues));
    struct account *priorities = arena_alloc(arena, trace->priority_count, sizeof(*priorities));

    for (int i = 0; i < (int)trace->queue_count; i++)
        queues[i] = measure_account(trace, runs, (struct selection){queue_of, i, i});
    for (size_t i = 0; i < trace->priority_count; i++) {
        int priority = trace->priorities[i];

        priorities[i] =
            measure_account(trace, runs, (struct selection){priority_of, priority, priority});
    }
    figures->total = measure_account(trace, runs, (struct selection){size_of, 1, INT_MAX});
    figures->by_queue = queues;
    figures->by_priority = priorities;
}

int64_t account_evictions(const struct account *account)
{
    return account->runs[OUTCOME_PREEMPTED] + account->runs[OUTCOME_RECLAIMED] +
           account->runs[OUTCOME_MOVED];
}

double account_share(const struct account *account, const struct figures *figures)
{
    return ratio(account->contended, figures->total.contended);
}

bool comparison_has_stops(const struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->policy_count; i++) {
        const struct account *total = &comparison->policies[i].total;

        if (account_evictions(total) + total->runs[OUTCOME_NODE_FAILED] > 0)
            return true;
    }
    return false;
}

static int64_t last_end(const struct run *run)
{
    while (run->next)
        run = run->next;
    return run->end;
}

static void measure_means(const struct trace *trace, struct figures *figures)
{
    double gpu_waits = 0;
    double gpus = 0;
    double slowdowns = 0;
    double turnarounds = 0;

    for (size_t i = 0; i < trace->job_count; i++) {
        const struct job *job = &trace->jobs[i];
        int64_t start = figures->schedule->runs[i].start;

        if (start == TIME_NEVER)
            continue;

        double wait = (double)(start - job->submit);
        double turnaround = (double)(last_end(&figures->schedule->runs[i]) - job->submit);

        gpu_waits += wait * job->gpus;
        gpus += job->gpus;
        turnarounds += turnaround;
        slowdowns += fmax(1, turnaround / (double)max64(job->duration, SLOWDOWN_FLOOR));
    }
    figures->weighted_wait = ratio(gpu_waits, gpus);
    figures->slowdown = ratio(slowdowns, (double)figures->total.waits.started);
    figures->turnaround = ratio(turnarounds, (double)figures->total.waits.started);
}

static double measure_racks(const struct comparison *comparison, const struct run *runs)
{
    const struct site_node *nodes = comparison->site->nodes;
    bool has_racks = false;
    double several = 0;
    double together = 0;

    for (int i = 0; i < comparison->site->node_count; i++)
        has_racks |= nodes[i].rack >= 0;
    for (size_t i = 0; has_racks && i < comparison->trace->job_count; i++) {
        for (const struct run *run = &runs[i]; run && run->nodes; run = run->next) {
            const int *on = run->nodes;
            bool one_node = true;
            bool one_rack = true;

            for (int pod = 1; pod < comparison->trace->jobs[i].pods; pod++) {
                one_node &= on[pod] == on[0];
                one_rack &= nodes[on[pod]].rack == nodes[on[0]].rack && nodes[on[0]].rack >= 0;
            }
            several += !one_node;
            together += !one_node && one_rack;
        }
    }
    return ratio(together, several);
}

static struct figures measure(struct arena *arena, const struct comparison *comparison,
                              const struct schedule *schedule)
{
    const struct trace *trace = comparison->trace;
    const struct usage *usage = &schedule->usage;
    struct figures figures = {
        .schedule = schedule,
        .makespan = (double)(schedule->end - trace->jobs[0].submit),
        .utilisation = ratio(usage->used, usage->offered),
        .utilisation_in_demand = ratio(usage->used_in_demand, usage->offered_in_demand),
        .in_one_rack = measure_racks(comparison, schedule->runs),
    };

    for (size_t i = 0; i < comparison->size_count; i++) {
        const struct size_class *size = &comparison->sizes[i];

        figures.by_size[i] = measure_waits(trace, schedule->runs,
                                           (struct selection){size_of, size->least, size->most});
    }
    measure_accounts(arena, trace, &figures);
    measure_means(trace, &figures);
    return figures;
}

struct comparison comparison_make(struct arena *arena, const struct trace *trace,
                                  const struct site *site, const struct schedule *schedules,
                                  size_t count, const int *bounds)
{
    struct figures *policies = arena_alloc(arena, count, sizeof(*policies));
    struct comparison comparison = {
        .trace = trace,
        .site = site,
        .policies = policies,
        .policy_count = count,
    };

    find_classes(arena, &comparison, bounds);
    for (size_t i = 0; i < count; i++)
        policies[i] = measure(arena, &comparison, &schedules[i]);
    return comparison;
}
