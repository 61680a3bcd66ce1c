/* The fleet's queues, and gangs that compete. */
#include <string.h>

#include "base/arena.h"
#include "support/fleet.h"

struct gang *fleet_urgent(struct fleet *fleet, const char *name, int count, int gpus, int priority)
{
    struct gang *gang = fleet_job(fleet, name, count, gpus);

    gang->facts.priority = priority;
    return gang;
}

struct gang *fleet_resident(struct fleet *fleet, const char *name, int priority, int gpus,
                            const char *nodes)
{
    struct list names = {0};
    char *rest = arena_strdup(fleet->arena, nodes);

    while (rest)
        list_add(&names, strsep(&rest, " "));

    struct gang *gang = fleet_urgent(fleet, name, (int)names.count, gpus, priority);

    for (size_t i = 0; i < names.count; i++)
        fleet_run(fleet, gang->pods.items[i], names.items[i]);
    list_free(&names);
    return gang;
}

struct queue_facts fleet_queue_facts(struct fleet *fleet, const char *name, const char *parent,
                                     struct quota gpus)
{
    struct queue_facts facts = queue_facts_default();

    gpus.resource = fleet_text(fleet, FLEET_GPU);
    facts.name = fleet_text(fleet, name);
    facts.title = fleet_text(fleet, arena_printf(fleet->arena, "queue %s", name));
    facts.parent = fleet_text(fleet, parent);
    facts.quotas = arena_copy(fleet->arena, &gpus, 1, sizeof(gpus));
    facts.quota_count = 1;
    return facts;
}

void fleet_queue(struct fleet *fleet, struct queue_facts facts)
{
    cluster_put_queue(fleet->cluster, facts.name, &facts);
}

struct gang *fleet_enqueue(struct fleet *fleet, struct gang *gang, const char *queue)
{
    struct gang_facts facts = gang->facts;

    facts.queue_key = fleet_text(fleet, queue);
    facts.queue = facts.queue_key;
    cluster_update_gang(fleet->cluster, gang, &facts);
    return gang;
}

void fleet_checkpoint(struct fleet *fleet, struct pod *pod, int64_t time)
{
    struct pod_facts facts = pod->facts;

    facts.checkpointed = time;
    cluster_update_pod(fleet->cluster, pod, &facts);
}

void fleet_reap(struct fleet *fleet, bool remade)
{
    for (size_t i = fleet->pods.count; i > 0; i--) {
        struct pod *pod = fleet->pods.items[i - 1];
        struct pod_facts facts = pod->facts;

        if (!facts.gone_by)
            continue;
        fleet_delete(fleet, pod);
        if (remade)
            fleet_pods(fleet, facts.gang, 1, facts.shape);
    }
}
