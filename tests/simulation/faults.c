#include "simulation/faults.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/json.h"
#include "base/number.h"
#include "kube/lease.h"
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
    VICTIM_SERVER,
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

static void set_held_by_user(struct workload *workload, bool held)
{
    struct stage *stage = workload->stage;

    workload->held_by_user = held;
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
        server_delete_pod(fault->stage->server, fault->member->object,
                          world_chance(fault->stage->world, 50) ? 0 : -1);
}

static void touch_pod(struct fault *fault)
{
    if (fault->member && fault->member->object)
        server_put(fault->stage->server, "pods", fault->member->object);
}

static const struct fault_type fault_types[] = {
    {"crashes", VICTIM_PROCESS, 20, crash, NULL},
    {"gets SIGTERM", VICTIM_PROCESS, 0, terminate, NULL},
    {"freezes", VICTIM_PROCESS, 30, freeze, NULL},
    {"is cut off", VICTIM_PROCESS, 25, cut_off, NULL},
    {"sees pods late", VICTIM_PROCESS, 30, delay_pods, NULL},
    {"sees owners late", VICTIM_PROCESS, 30, delay_owners, NULL},
    {"sees nodes late", VICTIM_PROCESS, 30, delay_nodes, NULL},
    {"has its clock set", VICTIM_PROCESS, 0, skew_clock, NULL},
    {"restarts", VICTIM_SERVER, 20, restart_server, NULL},
    {"forgets its history", VICTIM_SERVER, 0, expire_watches, NULL},
    {"dies for good", VICTIM_MACHINE, 0, kill_machine, NULL},
    {"is down", VICTIM_MACHINE, 30, kill_machine, revive_machine},
    {"is deleted", VICTIM_MACHINE, 30, remove_machine, revive_machine},
    {"is cordoned", VICTIM_MACHINE, 30, toggle_cordon, toggle_cordon},
    {"may not be bound to", VICTIM_MACHINE, 30, refuse_binds_to_machine, NULL},
    {"refuses pods", VICTIM_MACHINE, 10, refuse_pods, NULL},
    {"starts no pods", VICTIM_MACHINE, 30, stall_pods, NULL},
    {"has its last pod refused", VICTIM_WORKLOAD, 30, refuse_last_pod, NULL},
    {"may get a new minimum", VICTIM_WORKLOAD, 0, change_minimum, NULL},
    {"may be suspended by its user", VICTIM_WORKLOAD, 15, suspend_job, resume_job},
    {"is deleted", VICTIM_MEMBER, 0, delete_pod, NULL},
    {"is deleted", VICTIM_MEMBER, 0, delete_pod, NULL},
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
        return "the server";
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

static size_t draw_index(struct stage *stage, size_t count)
{
    return (size_t)world_between(stage->world, 0, (int64_t)count - 1);
}

static struct fault *fault_draw(struct stage *stage)
{
    struct fault *fault = arena_alloc(stage->world->arena, 1, sizeof(*fault));
    const struct list *members;

    fault->stage = stage;
    fault->type = &fault_types[draw_index(stage, ARRAY_LEN(fault_types))];
    fault->duration = world_between(stage->world, 0, fault->type->longest * SECOND);
    fault->process = &stage->processes[draw_index(stage, PROCESS_COUNT)];
    fault->machine = &stage->machines[draw_index(stage, (size_t)stage->machine_count)];
    fault->workload = &stage->workloads[draw_index(stage, (size_t)stage->workload_count)];
    members = &fault->workload->members;
    if (members->count > 0)
        fault->member = members->items[draw_index(stage, members->count)];
    return fault;
}

static void strike(void *stage)
{
    on_fault_begin(fault_draw(stage));
}

void faults_schedule(struct stage *stage)
{
    struct world *world = stage->world;

    for (int64_t left = world_between(world, 2, 10); left > 0; left--)
        world_after(world, world_between(world, 0, stage->storm_until), strike, stage);
}

/* Aims a fault at the sender of a write, and at the pod and node that the write is about. */
static void ambush(struct process *process, struct member *member, struct machine *machine)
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

/* The stated exception: the leader freezes, and its bind lands in its successor's term. */
static struct mishap straggle(struct process *process, const struct exchange *exchange)
{
    struct stage *stage = process->stage;
    int64_t delay = LEASE_DURATION + world_between(stage->world, 0, 5 * SECOND);

    world_trace(stage->world, "FAULT", "%s freezes with its bind of %s in flight (%" PRId64 " ms)",
                process->host->name, exchange->name, delay);
    ((struct dispatch *)exchange->note)->straggles = true;
    stage->calm_from = max64(stage->calm_from, stage->world->now + delay + SECOND);
    process_freeze(process, delay + SECOND);
    return (struct mishap){.request_delay = delay, .straggles = true};
}

static struct mishap draw_mishap(struct stage *stage)
{
    static const struct mishap mishaps[] = {
        {.kind = MISHAP_UNREACHABLE},
        {MISHAP_REFUSED, .status = 409},
        {MISHAP_REFUSED, .status = 429, .retry_after = SECOND},
        {MISHAP_REFUSED, .status = 500},
        {MISHAP_REFUSED, .status = 503},
        {MISHAP_FAILED_AFTER, .status = 500},
        {.kind = MISHAP_REQUEST_LOST},
        {.kind = MISHAP_REPLY_LOST},
        {.kind = MISHAP_RESET},
        {MISHAP_RESET, .request_delay = 3 * SECOND},
        {.kind = MISHAP_REPEATED},
        {.request_delay = 10 * SECOND},
        {.reply_delay = 10 * SECOND},
    };
    struct mishap mishap = mishaps[draw_index(stage, ARRAY_LEN(mishaps))];

    mishap.request_delay = world_between(stage->world, 0, mishap.request_delay);
    mishap.reply_delay = world_between(stage->world, 0, mishap.reply_delay);
    stage->verdict.tallies[TALLY_MISHAPS]++;
    return mishap;
}

static struct machine *bind_target(struct stage *stage, const struct exchange *exchange)
{
    if (strcmp(exchange->subresource, "binding") != 0)
        return NULL;
    return stage_find_machine(
        stage, tree_text(tree_of(stage->world->arena, "%s", exchange->body), "target.name"));
}

static bool is_bind_refused(const struct member *member, const struct machine *machine)
{
    const struct list *members = &member->workload->members;
    int64_t now = machine->stage->world->now;

    return now < machine->binds_refused_until ||
           (now < member->workload->refused_until && member == members->items[members->count - 1]);
}

/* A list or watch that is lost keeps a replica idle for a minute, so that is made rarer. */
static bool is_unlucky(struct stage *stage, const struct exchange *exchange)
{
    bool follows = strcmp(exchange->method, "GET") == 0 && !*exchange->name;

    return world_chance(stage->world, stage->mishap_percent) &&
           (!follows || world_chance(stage->world, 10));
}

struct mishap faults_befall(struct process *process, const struct exchange *exchange)
{
    struct stage *stage = process->stage;
    struct world *world = stage->world;
    struct member *member = map_get(&stage->members, exchange->name);
    struct machine *target = bind_target(stage, exchange);

    if (world->now < stage->server_down_until)
        return (struct mishap){.kind = MISHAP_UNREACHABLE};
    if (world->now < process->cut_off_until)
        return (struct mishap){.kind = MISHAP_REQUEST_LOST};
    if (member && target && is_bind_refused(member, target))
        return (struct mishap){MISHAP_REFUSED, .status = 422};
    if (world->now >= stage->storm_until)
        return (struct mishap){0};
    if (exchange->is_write && strcmp(exchange->resource, LEASES) != 0 &&
        world_chance(world, stage->ambush_percent)) {
        if (target && world_chance(world, 10))
            return straggle(process, exchange);
        ambush(process, member, target);
    }
    return is_unlucky(stage, exchange) ? draw_mishap(stage) : (struct mishap){0};
}
