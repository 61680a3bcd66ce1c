#include "simulation/nodes.h"

#define UNREACHABLE "{'key':'node.kubernetes.io/unreachable','effect':"

void machine_publish(struct machine *machine)
{
    struct stage *stage = machine->stage;
    const char *taints =
        machine->unreachable ? UNREACHABLE "'NoSchedule'}," UNREACHABLE "'NoExecute'}" : "";

    machine->object =
        server_put(stage->server, "nodes",
                   tree_of(stage->world->arena,
                           "{'metadata':{'name':'%s','labels':{'muster.dev/rack':'r%d'}},"
                           "'spec':{'unschedulable':%s,'taints':[%s]},"
                           "'status':{'allocatable':{'pods':'110','nvidia.com/gpu':'%d'},"
                           "'conditions':[{'type':'Ready','status':'%s'}]}}",
                           machine->name, machine->rack, machine->cordoned ? "true" : "false",
                           taints, GPUS_PER_MACHINE, machine->unreachable ? "Unknown" : "True"));
}

static void set_phase(struct member *member, const char *phase, const char *reason)
{
    struct stage *stage = member->workload->stage;
    struct world *world = stage->world;
    const struct json *patch =
        tree_of(world->arena, "{'status':{'phase':'%s','reason':'%s','startTime':'%s'}}", phase,
                reason, world_timestamp(world, 0));

    server_patch(stage->server, "pods", member->object, patch);
}

static void admit(struct member *member)
{
    struct machine *machine = member->machine;
    int64_t now = machine->stage->world->now;

    if (now < machine->pods_refused_until)
        set_phase(member, "Failed", "UnexpectedAdmissionError");
    else if (machine_gpus_used(machine, true) + member->workload->gpus > GPUS_PER_MACHINE)
        set_phase(member, "Failed", "OutOfnvidia.com/gpu");
    else if (now < machine->pods_stuck_until)
        kubelet_notice(member);
    else
        set_phase(member, "Running", "");
}

static void tend(void *context)
{
    struct member *member = context;
    struct machine *machine = member->machine;
    struct stage *stage = machine->stage;

    if (!member->object || (machine->object && machine->dead))
        return;
    if (member->terminating && member_occupies(member) && world_chance(stage->world, 50))
        set_phase(member, "Failed", "");
    else if (member->terminating || !machine->object)
        server_remove(stage->server, "pods", member->object);
    else if (member->phase == MEMBER_PENDING)
        admit(member);
    else if (member->phase == MEMBER_RUNNING && member->workload->finishing)
        set_phase(member, "Succeeded", "");
}

/* The taint manager's part. */
static void evict_if_unreachable(void *context)
{
    struct member *member = context;

    if (member->object && member->machine->unreachable)
        server_delete_pod(member->machine->stage->server, member->object, -1);
}

void kubelet_notice(struct member *member)
{
    struct world *world = member->workload->stage->world;

    world_after(world, world_between(world, 20, 2 * SECOND), tend, member);
    if (member->machine->unreachable && member_occupies(member) && !member->terminating)
        world_after(world, world_between(world, 0, 4 * SECOND), evict_if_unreachable, member);
}

static void notice_all(struct machine *machine)
{
    for (struct map_entry *at = map_first(&machine->stage->members); at; at = map_next(at)) {
        struct member *member = map_value(at);

        if (member->machine == machine)
            kubelet_notice(member);
    }
}

static void mark_unreachable(void *context)
{
    struct machine *machine = context;

    if (!machine->dead || !machine->object)
        return;
    machine->unreachable = true;
    machine_publish(machine);
    notice_all(machine);
}

void machine_die(struct machine *machine)
{
    struct world *world = machine->stage->world;

    machine->dead = true;
    world_after(world, world_between(world, 0, 4 * SECOND), mark_unreachable, machine);
}

void machine_revive(struct machine *machine)
{
    machine->dead = false;
    machine->unreachable = false;
    machine_publish(machine);
    notice_all(machine);
}

void machine_remove(struct machine *machine)
{
    if (!machine->object)
        return;
    server_remove(machine->stage->server, "nodes", machine->object);
    machine->object = NULL;
    notice_all(machine);
}
