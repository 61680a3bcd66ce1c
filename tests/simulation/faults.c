#include "simulation/faults.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/json.h"
#include "base/number.h"
#include "live/live.h"
#include "simulation/nodes.h"
#include "simulation/replicas.h"
#include "simulation/workloads.h"

/* One fault. It has a victim of each sort, and uses those that it needs. */
struct fault {
    struct stage *stage;
    const struct fault_type *type;
    struct process *process;
    struct machine *machine;
    struct workload *workload;
    struct member *member; /* May be NULL. */
    int64_t duration;
};

enum victim {
    VICTIM_CLUSTER,
    VICTIM_PROCESS,
    VICTIM_MACHINE,
    VICTIM_WORKLOAD,
    VICTIM_MEMBER,
};

struct fault_type {
    const char *name;
    enum victim victim;
    int longest; /* In seconds. */
    void (*begin)(struct fault *fault);
    void (*end)(struct fault *fault); /* May be NULL. */
};

static int64_t fault_end(const struct fault *fault)
{
    return fault->stage->world->now + fault->duration;
}

static void crash(struct fault *fault)
{
    process_crash(fault->process, fault->duration);
}

static void terminate(struct fault *fault)
{
    process_terminate(fault->process);
}

static void freeze(struct fault *fault)
{
    process_freeze(fault->process, fault->duration);
}

static void cut_off(struct fault *fault)
{
    fault->process->cut_off_until = fault_end(fault);
    host_stall_watches(fault->process->host, NULL, fault->duration);
}

static void delay_pods(struct fault *fault)
{
    host_stall_watches(fault->process->host, "pods", fault->duration);
}

static void leave_to_a_laggard(struct fault *fault)
{
    for (int i = 0; i < PROCESS_COUNT; i++)
        host_stall_watches(fault->stage->processes[i].host, "pods", fault->duration);
    process_terminate(fault->process);
}

static void delay_owners(struct fault *fault)
{
    host_stall_watches(fault->process->host, JOBS, fault->duration);
    host_stall_watches(fault->process->host, VOLCANO_GROUPS, fault->duration);
    host_stall_watches(fault->process->host, COSCHEDULING_GROUPS, fault->duration);
}

static void delay_nodes(struct fault *fault)
{
    host_stall_watches(fault->process->host, "nodes", fault->duration);
}

static void skew_clock(struct fault *fault)
{
    fault->process->host->wall_skew = world_between(fault->stage->world, -30 * SECOND, 30 * SECOND);
}

static void restart_server(struct fault *fault)
{
    struct stage *stage = fault->stage;

    stage->server_down_until = max64(stage->server_down_until, fault_end(fault));
    for (int i = 0; i < PROCESS_COUNT; i++)
        host_break_watches(stage->processes[i].host);
    server_compact(stage->server);
}

static void expire_watches(struct fault *fault)
{
    server_compact(fault->stage->server);
    server_end_watches(fault->stage->server, "pods", 410);
}

static void toggle_pause(struct fault *fault)
{
    struct stage *stage = fault->stage;

    stage->config.settings.paused = !stage->config.settings.paused;
    for (int i = 0; i < PROCESS_COUNT; i++) {
        if (stage->processes[i].live)
            live_configure(stage->processes[i].live, &stage->config);
    }
}

static void kill_machine(struct fault *fault)
{
    machine_die(fault->machine);
}

static void remove_machine(struct fault *fault)
{
    machine_remove(fault->machine);
}

static void revive_machine(struct fault *fault)
{
    machine_revive(fault->machine);
}

static void toggle_cordon(struct fault *fault)
{
    fault->machine->cordoned = !fault->machine->cordoned;
    if (fault->machine->object)
        machine_publish(fault->machine);
}

static void refuse_binds_to_machine(struct fault *fault)
{
    fault->machine->binds_refused_until = fault_end(fault);
}

static void refuse_pods(struct fault *fault)
{
    fault->machine->pods_refused_until = fault_end(fault);
}

static void stall_pods(struct fault *fault)
{
    fault->machine->pods_stuck_until = fault_end(fault);
}

static void refuse_last_pod(struct fault *fault)
{
    fault->workload->refused_until = fault_end(fault);
}

static void change_minimum(struct fault *fault)
{
    struct workload *workload = fault->workload;

    if (workload->dialect == DIALECT_OWN || !workload->uid)
        return;
    workload->minimum = (int)world_between(fault->stage->world, 1, workload->size);
    workload->least_minimum = (int)min64(workload->least_minimum, workload->minimum);
    workload_publish_group(workload);
}

/* The next leader takes such a gang to be whole as it stands, even if it has just lost a member. */
static void damage_record(struct fault *fault)
{
    struct server *server = fault->stage->server;
    const struct map *objects = &server_collection(server, "configmaps")->objects;

    for (struct map_entry *at = map_first(objects); at; at = map_next(at)) {
        const struct json *object = ((const struct change *)map_value(at))->after;
        const struct json *entry = json_first(json_get(object, "data"));

        for (; entry; entry = json_next(entry)) {
            if (!strstr(json_string(entry), fault->workload->name))
                continue;
            fault->workload->least_minimum = 1;
            server_patch(server, "configmaps", object,
                         tree_of(server->world->arena, "{'data':{'%s':'?'}}", json_key(entry)));
        }
    }
}

static void make_anew(struct fault *fault)
{
    if (fault->workload->uid)
        workload_make_anew(fault->workload);
}

static void set_held_by_user(struct workload *workload, bool held)
{
    struct stage *stage = workload->stage;

    workload->held_by_user = held && !workload->queued; /* Admission resumes it, as in Kueue. */
    server_patch(stage->server, JOBS, workload_job(workload),
                 tree_of(stage->world->arena, "{'spec':{'suspend':%s}}", held ? "true" : "false"));
}

static void suspend_job(struct fault *fault)
{
    const struct json *job = workload_job(fault->workload);

    if (job && !json_is_true(json_at(job, "spec.suspend")))
        set_held_by_user(fault->workload, true);
}

static void resume_job(struct fault *fault)
{
    if (fault->workload->held_by_user)
        set_held_by_user(fault->workload, false);
}

static void delete_pod(struct fault *fault)
{
    if (fault->member && fault->member->object)
        server_delete_pod(fault->stage->server, fault->member->object, -1);
}

static void force_delete_pod(struct fault *fault)
{
    if (fault->member && fault->member->object)
        server_delete_pod(fault->stage->server, fault->member->object, 0);
}

static void touch_pod(struct fault *fault)
{
    if (fault->member && fault->member->object)
        server_put(fault->stage->server, "pods", fault->member->object);
}

static const struct fault_type fault_types[] = {
    {"crashes", VICTIM_PROCESS, 20, crash, NULL},
    {"gets SIGTERM", VICTIM_PROCESS, 0, terminate, NULL},
    {"gets SIGTERM while all see pods late", VICTIM_PROCESS, 30, leave_to_a_laggard, NULL},
    {"freezes", VICTIM_PROCESS, 30, freeze, NULL},
    {"is cut off", VICTIM_PROCESS, 25, cut_off, NULL},
    {"sees pods late", VICTIM_PROCESS, 30, delay_pods, NULL},
    {"sees owners late", VICTIM_PROCESS, 30, delay_owners, NULL},
    {"sees nodes late", VICTIM_PROCESS, 30, delay_nodes, NULL},
    {"has its clock set", VICTIM_PROCESS, 0, skew_clock, NULL},
    {"has its server down", VICTIM_CLUSTER, 20, restart_server, NULL},
    {"forgets its history", VICTIM_CLUSTER, 0, expire_watches, NULL},
    {"has its config paused", VICTIM_CLUSTER, 15, toggle_pause, toggle_pause},
    {"dies for good", VICTIM_MACHINE, 0, kill_machine, NULL},
    {"is down", VICTIM_MACHINE, 30, kill_machine, revive_machine},
    {"is deleted", VICTIM_MACHINE, 30, remove_machine, revive_machine},
    {"is cordoned", VICTIM_MACHINE, 30, toggle_cordon, toggle_cordon},
    {"may not be bound to", VICTIM_MACHINE, 30, refuse_binds_to_machine, NULL},
    {"refuses pods", VICTIM_MACHINE, 10, refuse_pods, NULL},
    {"starts no pods", VICTIM_MACHINE, 30, stall_pods, NULL},
    {"has its last pod refused", VICTIM_WORKLOAD, 30, refuse_last_pod, NULL},
    {"may get a new minimum", VICTIM_WORKLOAD, 0, change_minimum, NULL},
    {"is deleted and made again", VICTIM_WORKLOAD, 0, make_anew, NULL},
    {"may have its record damaged", VICTIM_WORKLOAD, 0, damage_record, NULL},
    {"may be suspended by its user", VICTIM_WORKLOAD, 15, suspend_job, resume_job},
    {"is deleted", VICTIM_MEMBER, 0, delete_pod, NULL},
    {"is deleted by force", VICTIM_MEMBER, 0, force_delete_pod, NULL},
    {"is changed", VICTIM_MEMBER, 0, touch_pod, NULL},
};

static const char *victim_name(const struct fault *fault)
{
    switch (fault->type->victim) {
    case VICTIM_PROCESS:
        return fault->process->host->name;
    case VICTIM_MACHINE:
        return fault->machine->name;
    case VICTIM_WORKLOAD:
        return fault->workload->name;
    case VICTIM_MEMBER:
        return fault->member ? fault->member->name : "no pod";
    default:
        return "the cluster";
    }
}

static void on_fault_end(void *context)
{
    struct fault *fault = context;

    world_trace(fault->stage->world, "FAULT", "%s no longer %s", victim_name(fault),
                fault->type->name);
    fault->type->end(fault);
}

static void on_fault_begin(void *context)
{
    struct fault *fault = context;
    struct stage *stage = fault->stage;

    world_trace(stage->world, "FAULT", "%s %s (%" PRId64 " ms)", victim_name(fault),
                fault->type->name, fault->duration);
    stage->verdict.tallies[TALLY_FAULTS]++;
    stage->calm_from = max64(stage->calm_from, fault_end(fault));
    fault->type->begin(fault);
    if (fault->type->end)
        world_after(stage->world, fault->duration, on_fault_end, fault);
}

static const struct fault_type *draw_type(struct stage *stage)
{
    size_t index;

    do
        index = world_pick(stage->world, ARRAY_LEN(fault_types));
    while (!(stage->fault_mask >> index & 1));
    return &fault_types[index];
}

/* Faults hurt most where things are going on: at the leader, and under a pod. */
static void aim(struct fault *fault)
{
    struct stage *stage = fault->stage;

    for (int i = 0; i < PROCESS_COUNT; i++) {
        if (stage->processes[i].live && live_is_leading(stage->processes[i].live))
            fault->process = &stage->processes[i];
    }
    if (fault->member && fault->member->machine)
        fault->machine = fault->member->machine;
}

static struct fault *fault_draw(struct stage *stage)
{
    struct fault *fault = arena_alloc(stage->world->arena, 1, sizeof(*fault));
    const struct list *members;

    fault->stage = stage;
    fault->type = draw_type(stage);
    fault->duration = world_between(stage->world, 0, fault->type->longest * SECOND);
    fault->process = &stage->processes[world_pick(stage->world, PROCESS_COUNT)];
    fault->machine = &stage->machines[world_pick(stage->world, (size_t)stage->machine_count)];
    fault->workload = &stage->workloads[world_pick(stage->world, (size_t)stage->workload_count)];
    members = &fault->workload->members;
    if (members->count > 0)
        fault->member = members->items[world_pick(stage->world, members->count)];
    if (world_chance(stage->world, 60))
        aim(fault);
    return fault;
}

static void strike(void *stage)
{
    on_fault_begin(fault_draw(stage));
}

/* A seed knows only some types of fault, so that it may meet each of them several times. */
void faults_schedule(struct stage *stage)
{
    struct world *world = stage->world;

    stage->fault_mask = world_random(world);
    stage->fault_mask &= world_random(world);
    stage->fault_mask |= UINT64_C(1) << world_pick(world, ARRAY_LEN(fault_types));
    for (int64_t left = world_between(world, 3, 12); left > 0; left--)
        world_after(world, world_between(world, 0, stage->storm_until), strike, stage);
}

void faults_ambush(struct process *process, struct member *member, struct machine *machine)
{
    struct stage *stage = process->stage;
    struct fault *fault = fault_draw(stage);

    fault->process = process;
    if (machine)
        fault->machine = machine;
    if (member) {
        fault->member = member;
        fault->workload = member->workload;
    }
    world_after(stage->world, world_between(stage->world, 0, 3), on_fault_begin, fault);
}
