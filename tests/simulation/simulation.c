/* Sets the stage, keeps it in step with the server, and runs it until it has settled. */
#include "simulation/simulation.h"

#include <string.h>

#include "base/json.h"
#include "simulation/checkers.h"
#include "simulation/faults.h"
#include "simulation/nodes.h"
#include "simulation/queueing.h"
#include "simulation/replicas.h"
#include "simulation/workloads.h"

/* How long the cluster may take to settle once the faults have stopped, back-offs included. */
#define SETTLING_MAX (20 * MINUTE)
#define SETTLED_FOR (5 * SECOND)
#define STEPS_PER_SECOND_MAX 20000

const char *tally_name(enum tally tally)
{
    static const char *const names[TALLY_COUNT] = {
        [TALLY_FAULTS] = "faults",
        [TALLY_MISHAPS] = "spoiled requests",
        [TALLY_REQUESTS] = "requests",
        [TALLY_BINDS] = "binds",
        [TALLY_EVICTIONS] = "evictions",
        [TALLY_SUSPENSIONS] = "Jobs suspended",
        [TALLY_ADMISSIONS] = "Workloads admitted",
        [TALLY_REQUEUES] = "Workloads requeued",
        [TALLY_PREEMPTIONS] = "pods preempted",
        [TALLY_RECLAIMS] = "pods reclaimed",
        [TALLY_CHECKPOINTS] = "checkpoints answered",
        [TALLY_FORCED_DELETIONS] = "forced deletions",
        [TALLY_LEADERS] = "elections",
        [TALLY_WAKINGS] = "wakings after a long freeze",
        [TALLY_NAMESAKES] = "namesake pods",
        [TALLY_STRAGGLERS] = "straggling binds",
        [TALLY_SECONDS] = "simulated seconds",
    };

    return names[tally];
}

static void read_member(struct member *member, const struct change *change)
{
    static const char *const phases[] = {"Pending", "Running", "Succeeded", "Failed"};
    struct stage *stage = member->workload->stage;
    const struct json *pod = change->after;

    member->object = pod;
    if (!change->before)
        member->serial = change->revision;
    if (!pod) {
        list_remove(&member->workload->members, member);
        map_remove(&stage->members, member->name);
        return;
    }
    member->machine = stage_find_machine(stage, tree_text(pod, "spec.nodeName"));
    member->terminating = json_at(pod, "metadata.deletionTimestamp") != NULL;
    while (!tree_is(pod, "status.phase", phases[member->phase]))
        member->phase++;
}

/* As the Job controller does, this counts a pod that anyone else deletes as a failure. */
static void count_for_job(struct member *member)
{
    struct workload *workload = member->workload;

    if (member->counted || workload->owner != OWNER_JOB ||
        (member->object && !member->terminating && member->phase <= MEMBER_RUNNING))
        return;
    member->counted = true;
    if (member->phase == MEMBER_SUCCEEDED)
        workload->succeeded++;
    else
        workload->failed++;
}

static void time_state(int64_t *since, bool holds, int64_t now)
{
    if (!holds)
        *since = TIME_NEVER;
    else if (*since == TIME_NEVER)
        *since = now;
}

static void review_workload(struct workload *workload)
{
    struct headcount count = workload_count(workload);
    int needed = workload->least_minimum - workload->succeeded;
    int64_t now = workload->stage->world->now;

    if (count.unbound > 0 || (workload->queued && workload->uid && workload_lack(workload) > 0))
        workload->wanted_at = now;
    time_state(&workload->partial_since, count.holding > 0 && count.holding < needed, now);
    time_state(&workload->running_since,
               count.running > 0 && count.running >= workload->minimum - workload->succeeded, now);
}

static void trace_member(const struct member *member)
{
    struct world *world = member->workload->stage->world;

    if (!member->object)
        world_trace(world, member->name, "is gone");
    else
        world_trace(world, member->name, "is %s on %s%s", tree_text(member->object, "status.phase"),
                    member->machine ? member->machine->name : "no node",
                    member->terminating ? ", terminating" : "");
}

static void on_pod_changed(struct stage *stage, const struct change *change, const char *name)
{
    struct member *member = map_get(&stage->members, name);
    struct member before = *member;

    read_member(member, change);
    if (change->cause)
        check_pod_write(&before, member, change->cause);
    member_notice_request(member);
    if (change->before && change->after && before.machine == member->machine &&
        before.phase == member->phase && before.terminating == member->terminating)
        return;
    trace_member(member);
    count_for_job(member);
    review_workload(member->workload);
    workload_notice(member->workload);
    if (member->machine)
        kubelet_notice(member);
}

static void on_job_changed(struct stage *stage, const struct change *change, const char *name)
{
    struct workload *workload = stage->workloads;

    while (strcmp(workload->name, name) != 0)
        workload++;
    if (change->cause)
        check_job_write(workload, change);
    workload_notice(workload);
}

static void on_lease_changed(struct stage *stage, const struct change *change)
{
    const char *holder = tree_text(change->after, "spec.holderIdentity");

    if (strcmp(holder, stage->lease_holder) == 0)
        return;
    world_trace(stage->world, "the Lease", "names \"%s\"", holder);
    stage->verdict.tallies[TALLY_LEADERS] += *holder != '\0';
    stage->lease_holder = holder;
}

static void on_changed(void *context, const struct change *change)
{
    struct stage *stage = context;
    const char *name = tree_text(change->after ? change->after : change->before, "metadata.name");

    stage->verdict.digest =
        stage->verdict.digest * 1000003 + (uint64_t)stage->world->now + strlen(change->text);
    if (strcmp(change->resource, "pods") == 0)
        on_pod_changed(stage, change, name);
    else if (strcmp(change->resource, JOBS) == 0)
        on_job_changed(stage, change, name);
    else if (strcmp(change->resource, KUEUE_WORKLOADS) == 0)
        queueing_check_change(stage, change);
    else if (strcmp(change->resource, LEASES) == 0)
        on_lease_changed(stage, change);
}

static void publish_team(struct stage *stage, const struct team *team)
{
    server_put(stage->server, VOLCANO_QUEUES,
               tree_of(stage->world->arena,
                       "{'metadata':{'name':'%s'},"
                       "'spec':{'weight':%d,'capability':{'nvidia.com/gpu':'%d'}}}",
                       team->name, team->weight, team->ceiling));
}

static void set_stage(struct stage *stage)
{
    struct world *world = stage->world;

    stage->server->changed = on_changed;
    stage->server->context = stage;
    stage->kubeconfig.server = "https://cluster";
    stage->lease_holder = "";
    scenario_draw(stage);
    queueing_draw(stage);
    if (world_chance(world, 20)) /* The CRD then comes with its first object. */
        server_serve(stage->server, VOLCANO_GROUPS, "");
    server_put(stage->server, "namespaces",
               tree_of(world->arena, "{'metadata':{'name':'" TENANT "'}}"));
    for (int i = 0; i < stage->team_count; i++)
        publish_team(stage, &stage->teams[i]);
    for (int i = 0; i < stage->machine_count; i++)
        machine_publish(&stage->machines[i]);
    for (int i = 0; i < stage->workload_count; i++)
        workload_schedule(&stage->workloads[i]);
    process_set_up(&stage->processes[0], stage, "A", 0);
    process_set_up(&stage->processes[1], stage, "B", world_between(world, 0, SECOND));
    faults_schedule(stage);
}

static void run_one_second(struct stage *stage)
{
    struct world *world = stage->world;
    uint64_t step_limit = world->steps + STEPS_PER_SECOND_MAX;
    int64_t until = world->now + SECOND;

    while (!stage->verdict.failed && world_step(world, until)) {
        if (world->steps > step_limit)
            stage_fail(stage, "something spins");
    }
    for (int i = 0; i < stage->workload_count; i++) {
        struct workload *workload = &stage->workloads[i];

        review_workload(workload);
        if (!workload->finishing && workload->running_since != TIME_NEVER &&
            world->now - workload->running_since >= workload->run_time)
            workload_notice(workload);
    }
    check_wholeness(stage);
}

static void run_until_settled(struct stage *stage)
{
    struct world *world = stage->world;
    int64_t settled_since = TIME_NEVER;

    while (!stage->verdict.failed && world->now - SETTLED_FOR < settled_since) {
        const char *problem;

        run_one_second(stage);
        problem = world->now > stage->calm_from ? check_settled(stage) : "faults are under way";
        time_state(&settled_since, !problem, world->now);
        if (problem && world->now > stage->calm_from + SETTLING_MAX)
            stage_fail(stage, "long after the last fault, %s", problem);
    }
}

struct verdict simulation_run(uint64_t seed, FILE *trace)
{
    struct stage stage = {.world = world_create(seed)};

    stage.world->trace = trace;
    stage.server = server_create(stage.world);
    set_stage(&stage);
    run_until_settled(&stage);
    stage.verdict.tallies[TALLY_SECONDS] = (uint64_t)(stage.world->now / SECOND);
    for (int i = 0; i < PROCESS_COUNT; i++)
        process_kill(&stage.processes[i]);
    for (int i = 0; i < stage.workload_count; i++)
        list_free(&stage.workloads[i].members);
    map_clear(&stage.members, NULL);
    world_destroy(stage.world);
    return stage.verdict;
}
