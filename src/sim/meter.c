#include "sim/meter.h"

#include "base/arena.h"

struct meter meter_make(struct arena *arena, const struct site *site)
{
    struct meter meter = {
        .site = site,
        .free = arena_alloc(arena, site->node_count, sizeof(int)),
        .nodes_by_free = arena_alloc(arena, site->most_gpus + 1, sizeof(int)),
        .pods_waiting = arena_alloc(arena, site->most_gpus + 1, sizeof(int)),
    };

    for (int i = 0; i < site->node_count; i++) {
        meter.free[i] = site->nodes[i].gpus;
        meter.nodes_by_free[meter.free[i]]++;
    }
    return meter;
}

static void occupy(struct meter *meter, int node, int gpus)
{
    meter->nodes_by_free[meter->free[node]]--;
    meter->free[node] -= gpus;
    meter->nodes_by_free[meter->free[node]]++;
    meter->bound_gpus += gpus;
}

void meter_submit(struct meter *meter, const struct job *job)
{
    meter->pods_waiting[job->pod_gpus] += job->pods;
}

void meter_bind(struct meter *meter, const struct job *job, int node)
{
    meter->pods_waiting[job->pod_gpus]--;
    occupy(meter, node, job->pod_gpus);
}

void meter_start(struct meter *meter, const struct job *job)
{
    meter->running_gpus += job->pods * job->pod_gpus;
}

void meter_stop(struct meter *meter, const struct job *job)
{
    meter->running_gpus -= job->pods * job->pod_gpus;
}

void meter_leave(struct meter *meter, const struct job *job, int node)
{
    if (node < 0)
        meter->pods_waiting[job->pod_gpus]--;
    else
        occupy(meter, node, -job->pod_gpus);
}

/* Returns how many GPUs the smallest waiting pod asks for, or 0 if none waits. */
static int smallest_waiting(const struct meter *meter)
{
    for (int gpus = 1; gpus <= meter->site->most_gpus; gpus++) {
        if (meter->pods_waiting[gpus] > 0)
            return gpus;
    }
    return 0;
}

void meter_pass(struct meter *meter, int64_t span, const struct reservation *reservation)
{
    struct usage *usage = &meter->usage;
    double time = (double)span;
    int smallest = smallest_waiting(meter);
    int64_t fragmented = 0;
    int64_t held = 0;

    for (int gpus = 1; gpus < smallest; gpus++)
        fragmented += gpus * meter->nodes_by_free[gpus];
    for (size_t i = 0; i < reservation->node_count; i++) {
        int free = meter->free[reservation->nodes[i]->id];

        held += free;
        fragmented -= free < smallest ? free : 0;
    }
    usage->offered += time * (double)meter->site->gpus;
    usage->used += time * (double)meter->running_gpus;
    usage->held += time * (double)held;
    usage->fragmented += time * (double)fragmented;
    usage->stranded += time * (double)(meter->bound_gpus - meter->running_gpus);
    if (smallest > 0) {
        meter->contended += span;
        usage->offered_in_demand += time * (double)meter->site->gpus;
        usage->used_in_demand += time * (double)meter->running_gpus;
    }
}
