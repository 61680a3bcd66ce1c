#include "sim/stage.h"

#include "base/arena.h"
#include "base/intern.h"
#include "base/number.h"
#include "sim/replay.h"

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

static void add_queue(struct stage *stage, const struct site_queue *queue)
{
    struct queue_facts facts = queue->facts;
    struct quota quota = queue->gpus;

    quota.resource = text_of(stage, RESOURCE_GPU);
    facts.name = text_of(stage, facts.name);
    facts.title = text_of(stage, arena_printf(stage->arena, "queue %s", facts.name));
    facts.parent = text_of(stage, facts.parent);
    facts.quotas = arena_copy(stage->arena, &quota, 1, sizeof(quota));
    facts.quota_count = 1;
    cluster_put_queue(stage->cluster, facts.name, &facts);
}

/* A queue that only the trace names has a weight of 1, under the root if there is one. */
static void add_queues(struct stage *stage, const struct site *site)
{
    const struct trace *trace = stage->trace;
    const struct map *queues = &stage->cluster->queues;
    struct site_queue plain = {queue_facts_default(), quota_unset(NULL, NULL)};

    for (size_t i = 0; i < site->queue_count; i++)
        add_queue(stage, &site->queues[i]);
    plain.facts.parent = map_get(queues, "root") ? "root" : NULL;
    stage->queue_keys = arena_alloc(stage->arena, trace->queue_count + 1, sizeof(char *));
    for (size_t i = 0; i < trace->queue_count; i++) {
        plain.facts.name = trace->queues[i];
        stage->queue_keys[i] = text_of(stage, trace->queues[i]);
        if (!map_get(queues, plain.facts.name))
            add_queue(stage, &plain);
    }
}

struct stage stage_open(const struct site *site, const struct trace *trace,
                        const struct policy *policy)
{
    struct stage stage = {
        .arena = arena_create(), .cluster = cluster_create(), .trace = trace, .policy = policy};
    struct taint failure = {text_of(&stage, "failed"), text_of(&stage, ""), EFFECT_NO_SCHEDULE};

    stage.namespace = text_of(&stage, "default");
    stage.rack = text_of(&stage, "rack");
    stage.failure = arena_copy(stage.arena, &failure, 1, sizeof(failure));
    stage.shapes = arena_alloc(stage.arena, site->node_gpus + 1, sizeof(*stage.shapes));
    for (int gpus = 1; gpus <= site->node_gpus; gpus++)
        stage.shapes[gpus] = make_shape(&stage, gpus);
    cluster_set_levels(stage.cluster, site->levels, site->level_count);
    for (int i = 0; i < site->node_count; i++)
        add_node(&stage, &site->nodes[i]);
    add_queues(&stage, site);
    return stage;
}

void stage_close(struct stage *stage)
{
    arena_destroy(stage->arena);
    cluster_destroy(stage->cluster);
}

void stage_set_failed(struct stage *stage, int node, bool failed)
{
    const struct node *found = stage->cluster->nodes.items[node];
    struct node_facts facts = found->facts;

    facts.taints = stage->failure;
    facts.taint_count = failed ? 1 : 0;
    cluster_put_node(stage->cluster, found->name, &facts);
}

static void add_gang_wishes(const struct stage *stage, const struct job *job,
                            struct gang_facts *facts)
{
    const struct premises *premises = &stage->trace->premises;

    facts->minimum = job->pods;
    facts->timing.run_limit = job->limit;
    facts->timing.movable = job->movable;
    if (job->checkpoint_interval && premises->checkpoint_time)
        facts->manners.grace = premises->checkpoint_time + SECOND;
    if (stage->policy->patient) {
        facts->rules.preferred = stage->rack;
        facts->rules.patience = premises->patience;
    }
}

static struct gang *add_gang(struct stage *stage, const struct cast *cast, int rank)
{
    const char *name = arena_printf(cast->arena, "%zu-%d", cast->index, rank);
    struct gang_facts facts = {
        .key = name,
        .namespace = stage->namespace,
        .name = name,
        .queue = cast->job->queue,
        .queue_key = stage->queue_keys[cast->job->queue_index],
        .created = cast->job->submit + CLOCK_LEAD + rank * POD_INTERVAL,
        .sequence = (int64_t)cast->index,
        .priority = cast->job->priority,
        .minimum = 1,
        .manners.meek = stage->policy->per_pod,
    };

    if (!stage->policy->per_pod)
        add_gang_wishes(stage, cast->job, &facts);
    return cluster_add_gang(stage->cluster, &facts);
}

static void add_pod(struct stage *stage, struct cast *cast, int rank, struct gang *gang,
                    int64_t now)
{
    const char *name = arena_printf(cast->arena, "%zu-%d", cast->index, rank);
    struct pod_facts facts = {
        .namespace = stage->namespace,
        .name = name,
        .uid = "",
        .shape = stage->shapes[cast->job->pod_gpus],
        .gang = gang,
        .rank.pod_index = rank,
        .created = now + CLOCK_LEAD,
        .started = now + CLOCK_LEAD,
        .evictable = true,
        .controlled = true,
    };

    cast->pods[rank] = cluster_add_pod(stage->cluster, &facts);
    cast->pods[rank]->record = cast;
}

static void add_members(struct stage *stage, struct cast *cast, int64_t now)
{
    struct gang *gang = NULL;

    for (int i = 0; i < cast->job->pods; i++) {
        if (i == 0 || stage->policy->per_pod)
            gang = add_gang(stage, cast, i);
        add_pod(stage, cast, i, gang, now);
    }
    cast->bound = 0;
}

static void remove_members(struct stage *stage, struct cast *cast)
{
    for (int i = 0; i < cast->job->pods; i++) {
        struct gang *gang = cast->pods[i]->facts.gang;

        cluster_remove_pod(stage->cluster, cast->pods[i]);
        if (gang->pods.count == 0)
            cluster_remove_gang(stage->cluster, gang);
    }
}

struct cast *stage_enter(struct stage *stage, size_t index)
{
    const struct job *job = &stage->trace->jobs[index];
    struct arena *arena = arena_create();
    struct cast *cast = arena_alloc(arena, 1, sizeof(*cast));

    *cast = (struct cast){.arena = arena, .job = job, .index = index, .work = job->duration};
    cast->pods = arena_alloc(arena, job->pods, sizeof(*cast->pods));
    add_members(stage, cast, job->submit);
    return cast;
}

void stage_bind(struct stage *stage, struct pod *pod, const struct node *node, int64_t now)
{
    struct pod_facts facts = pod->facts;

    facts.node = node->name;
    facts.phase = POD_RUNNING;
    facts.started = now + CLOCK_LEAD;
    cluster_update_pod(stage->cluster, pod, &facts);
}

void stage_report(struct stage *stage, const struct cast *cast, int64_t checkpointed)
{
    const struct stint *stint = &cast->stint;
    struct gang *gang = cast->pods[0]->facts.gang;
    struct gang_facts facts = gang->facts;

    if (checkpointed)
        facts.manners.checkpointed = checkpointed + CLOCK_LEAD;
    if (facts.timing.run_limit)
        facts.timing.run_limit = max64(facts.timing.run_limit, stint->end - stint->start);
    cluster_update_gang(stage->cluster, gang, &facts);
}

void stage_replace_pods(struct stage *stage, struct cast *cast, int64_t now)
{
    for (int i = 0; i < cast->job->pods; i++) {
        struct gang *gang = cast->pods[i]->facts.gang;

        cluster_remove_pod(stage->cluster, cast->pods[i]);
        add_pod(stage, cast, i, gang, now);
    }
    cast->bound = 0;
}

void stage_resubmit(struct stage *stage, struct cast *cast, int64_t now)
{
    remove_members(stage, cast);
    add_members(stage, cast, now);
}

void stage_leave(struct stage *stage, struct cast *cast)
{
    remove_members(stage, cast);
    arena_destroy(cast->arena);
}
