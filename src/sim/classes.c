#include "sim/classes.h"

#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/number.h"

enum {
    QUEUES_MAX = 1000,
    PRIORITIES_MAX = 16, /* With more, they are scores and not classes. */
};

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int find_queues(struct arena *arena, struct trace *trace, struct job *jobs,
                       struct error *err)
{
    const char **names = arena_alloc(arena, QUEUES_MAX, sizeof(*names));
    size_t count = 0;

    for (size_t i = 0; i < trace->job_count; i++) {
        if (bsearch(&jobs[i].queue, names, count, sizeof(*names), compare_names))
            continue;
        if (count == QUEUES_MAX)
            return error_set(err, "it names more than %d queues", QUEUES_MAX);
        names[count++] = jobs[i].queue;
        qsort(names, count, sizeof(*names), compare_names);
    }
    for (size_t i = 0; i < trace->job_count; i++) {
        const char **name = bsearch(&jobs[i].queue, names, count, sizeof(*names), compare_names);

        jobs[i].queue_index = (int)(name - names);
    }
    trace->queues = names;
    trace->queue_count = count;
    return 0;
}

static int compare_priorities(const void *a, const void *b)
{
    return compare64(*(const int *)b, *(const int *)a);
}

static void find_priorities(struct arena *arena, struct trace *trace)
{
    int *values = arena_alloc(arena, PRIORITIES_MAX, sizeof(*values));
    size_t count = 0;

    for (size_t i = 0; i < trace->job_count; i++) {
        if (bsearch(&trace->jobs[i].priority, values, count, sizeof(*values), compare_priorities))
            continue;
        if (count == PRIORITIES_MAX)
            return;
        values[count++] = trace->jobs[i].priority;
        qsort(values, count, sizeof(*values), compare_priorities);
    }
    trace->priorities = values;
    trace->priority_count = count > 1 ? count : 0;
}

int classes_find(struct arena *arena, struct trace *trace, struct job *jobs, struct error *err)
{
    find_priorities(arena, trace);
    return jobs[0].queue ? find_queues(arena, trace, jobs, err) : 0;
}
