#include "sim/stage.h"

#include "base/arena.h"
#include "base/intern.h"

#define RESOURCE_GPU "nvidia.com/gpu"

/* A Job's controller makes twenty pods a second, so the pods of jobs that arrive together take
 * turns in a line that knows no gangs. In milliseconds. */
enum {
    POD_INTERVAL = 50
};

static const char *text_of(const struct stage *stage, const char *text)
{
    return intern(stage->cluster->strings, stage->arena, text);
}

static struct amounts amounts_of(const struct stage *stage, int gpus, int pods)
{
    struct amount items[] = {{text_of(stage, RESOURCE_GPU), gpus},
                             {text_of(stage, RESOURCE_PODS), pods}};

    return (struct amounts){arena_copy(stage->arena, items, 2, sizeof(*items)), 2};
}

static void add_node(struct stage *stage, const struct site_node *node)
{
    struct node_facts facts = {
        .allocatable = amounts_of(stage, node->gpus, node->gpus),
        .clique = text_of(stage, node->clique),
    };

    for (size_t i = 0; i < TREE_LEVELS_MAX; i++) {
        facts.places[i].name = text_of(stage, node->places[i].name);
        facts.places[i].scope = text_of(stage, node->places[i].scope);
    }
    cluster_put_node(stage->cluster, node->name, &facts);
}

static const struct shape *make_shape(struct stage *stage, int gpus)
{
    struct shapes *table = &stage->cluster->shapes;
    const struct node_rules anywhere = {0};
    struct shape draft = {
        .requests = amounts_of(stage, gpus, 1),
        .accelerator = text_of(stage, RESOURCE_GPU),
        .rules = node_rules_intern(table, stage->arena, arena_create(), &anywhere),
    };

    return shape_intern(table, stage->arena, arena_create(), &draft);
}

struct stage stage_open(const struct site *site)
{
    struct stage stage = {.arena = arena_create(), .cluster = cluster_create()};

    stage.namespace = text_of(&stage, "default");
    stage.shapes = arena_alloc(stage.arena, site->node_gpus + 1, sizeof(*stage.shapes));
    for (int gpus = 1; gpus <= site->node_gpus; gpus++)
        stage.shapes[gpus] = make_shape(&stage, gpus);
    cluster_set_levels(stage.cluster, site->levels, site->level_count);
    for (int i = 0; i < site->node_count; i++)
        add_node(&stage, &site->nodes[i]);
    return stage;
}

void stage_close(struct stage *stage)
{
    arena_destroy(stage->arena);
    cluster_destroy(stage->cluster);
}

static struct gang *add_gang(struct stage *stage, const struct cast *cast, const char *name,
                             int64_t created, bool per_pod)
{
    struct gang_facts facts = {
        .key = name,
        .namespace = stage->namespace,
        .name = name,
        .created = created,
        .sequence = (int64_t)cast->index,
        .minimum = per_pod ? 1 : cast->job->pods,
        .timing.run_limit = per_pod ? 0 : cast->job->limit,
    };

    return cluster_add_gang(stage->cluster, &facts);
}

struct cast *stage_enter(struct stage *stage, const struct trace *trace, size_t index, int64_t now,
                         bool per_pod)
{
    const struct job *job = &trace->jobs[index];
    struct arena *arena = arena_create();
    struct cast *cast = arena_alloc(arena, 1, sizeof(*cast));
    struct pod_facts facts = {
        .namespace = stage->namespace,
        .uid = "",
        .shape = stage->shapes[job->pod_gpus],
        .created = now,
        .started = now,
        .evictable = true,
        .controlled = true,
    };

    *cast = (struct cast){.arena = arena, .job = job, .index = index};
    cast->pods = arena_alloc(arena, job->pods, sizeof(*cast->pods));
    for (int i = 0; i < job->pods; i++) {
        facts.name = arena_printf(arena, "%zu-%d", index, i);
        facts.rank.pod_index = i;
        if (i == 0 || per_pod)
            facts.gang = add_gang(stage, cast, facts.name, now + i * POD_INTERVAL, per_pod);
        cast->pods[i] = cluster_add_pod(stage->cluster, &facts);
        cast->pods[i]->record = cast;
    }
    return cast;
}

void stage_bind(struct stage *stage, struct pod *pod, const struct node *node, int64_t now)
{
    struct pod_facts facts = pod->facts;

    facts.node = node->name;
    facts.phase = POD_RUNNING;
    facts.started = now;
    cluster_update_pod(stage->cluster, pod, &facts);
}

void stage_leave(struct stage *stage, struct cast *cast)
{
    for (int i = 0; i < cast->job->pods; i++) {
        struct gang *gang = cast->pods[i]->facts.gang;

        cluster_remove_pod(stage->cluster, cast->pods[i]);
        if (gang->pods.count == 0)
            cluster_remove_gang(stage->cluster, gang);
    }
    arena_destroy(cast->arena);
}
