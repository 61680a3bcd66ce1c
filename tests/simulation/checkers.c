#include "simulation/checkers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/json.h"
#include "base/number.h"
#include "live/live.h"
#include "report/metrics.h"
#include "simulation/queueing.h"
#include "simulation/sharing.h"
#include "simulation/workloads.h"

void check_request(struct process *process, const struct exchange *exchange)
{
    struct stage *stage = process->stage;

    if (!exchange->is_write)
        return;
    if (process->woke_at != TIME_NEVER)
        stage_fail(stage, "%s woke, and wrote to %s before it had read the Lease",
                   process->identity, exchange->resource);
    if (strcmp(exchange->resource, LEASES) != 0 &&
        strcmp(stage->lease_holder, process->identity) != 0)
        stage_fail(stage, "%s wrote to %s while the Lease named \"%s\"", process->identity,
                   exchange->resource, stage->lease_holder);
}

void check_note_answer(struct process *process, const struct exchange *exchange, int status,
                       const char *text)
{
    static const char uid[] = "\"uid\":\"uid-";
    const struct dispatch *dispatch = exchange->note;

    if (status != 200 && status != 404)
        return;
    if (strcmp(exchange->resource, LEASES) == 0 && dispatch->sent_at >= process->woke_at)
        process->woke_at = TIME_NEVER;
    if (strcmp(exchange->resource, "pods") != 0 || *exchange->name)
        return;
    for (const char *at = strstr(text, uid); at; at = strstr(at + 1, uid))
        process->newest_pod = max64(process->newest_pod, strtoll(at + strlen(uid), NULL, 10));
}

static bool has_straggler(const struct machine *machine)
{
    for (struct map_entry *at = map_first(&machine->stage->members); at; at = map_next(at)) {
        const struct member *member = map_value(at);

        if (member->machine == machine && member->straggled)
            return true;
    }
    return false;
}

/* Returns a rack other than `rack` in which the gang holds room, or -1. */
static int other_rack(const struct workload *workload, int rack)
{
    for (size_t i = 0; i < workload->members.count; i++) {
        const struct member *member = workload->members.items[i];

        if (member_occupies(member) && !member->terminating && member->machine->object &&
            member->machine->rack != rack)
            return member->machine->rack;
    }
    return -1;
}

static void check_bind(struct member *member, const struct dispatch *dispatch)
{
    struct workload *workload = member->workload;
    struct stage *stage = workload->stage;
    const struct machine *machine = member->machine;

    stage->verdict.tallies[TALLY_BINDS]++;
    stage->verdict.tallies[TALLY_STRAGGLERS] += dispatch->straggles;
    member->straggled = dispatch->straggles;
    workload->straggled |= dispatch->straggles;
    if (machine_gpus_used(machine, false) > GPUS_PER_MACHINE && !has_straggler(machine))
        stage_fail(stage, "binding %s overcommitted %s", member->name, machine->name);
    if (workload->one_rack && !workload->straggled && other_rack(workload, machine->rack) >= 0)
        stage_fail(stage, "binding %s took its gang out of one rack", member->name);
    check_ceiling(member);
}

static void check_stopping(struct workload *workload)
{
    struct stage *stage = workload->stage;

    check_loop(workload);
    if (workload->running_since != TIME_NEVER && !workload->straggled && !has_rival(workload) &&
        stage->world->now - workload->running_since > LAG_MAX)
        stage_fail(stage, "%s was stopped after it had long been running whole", workload->name);
}

static void check_eviction(const struct member *member)
{
    struct stage *stage = member->workload->stage;

    stage->verdict.tallies[TALLY_EVICTIONS]++;
    if (member->workload->owner == OWNER_NONE && !has_rival(member->workload))
        stage_fail(stage, "the bare pod %s was deleted", member->name);
    if (member->workload->owner == OWNER_JOB && !member->counted)
        stage_fail(stage, "deleting %s spent one of its Job's retries", member->name);
    check_stopping(member->workload);
}

void check_pod_write(const struct member *before, struct member *member,
                     const struct exchange *cause)
{
    const struct dispatch *dispatch = cause->note;
    struct stage *stage = member->workload->stage;

    if (member->serial > dispatch->newest_pod)
        stage_fail(stage, "a %s meant for an earlier %s landed on its namesake", cause->method,
                   member->name);
    if (member->machine && !before->machine)
        check_bind(member, dispatch);
    if (before->terminating && !member->object)
        stage->verdict.tallies[TALLY_FORCED_DELETIONS]++;
    else if (!before->terminating && (member->terminating || !member->object))
        check_eviction(before);
}

void check_job_write(struct workload *workload, const struct change *change)
{
    bool was = json_is_true(json_at(change->before, "spec.suspend"));
    bool is = json_is_true(json_at(change->after, "spec.suspend"));

    if (was && !is && workload->held_by_user)
        stage_fail(workload->stage, "%s was resumed against its user's will", workload->name);
    if (was && !is && workload->queued)
        queueing_check_start(workload, change->after);
    if (is && !was) {
        workload->stage->verdict.tallies[TALLY_SUSPENSIONS]++;
        check_stopping(workload);
    }
}

void check_replica(struct process *process)
{
    const struct metrics *metrics = live_metrics(process->live);
    uint64_t *tallies = process->stage->verdict.tallies;

    tallies[TALLY_PREEMPTIONS] += (uint64_t)metrics->evicted_pods[CAUSE_PREEMPTION];
    tallies[TALLY_RECLAIMS] += (uint64_t)metrics->evicted_pods[CAUSE_RECLAIM];
    if (metrics->counters[COUNT_PLACEMENTS_REJECTED] > 0)
        stage_fail(process->stage, "the verifier of %s refused a placement", process->identity);
}

void check_wholeness(struct stage *stage)
{
    const struct settings *settings = &stage->config.settings;
    int64_t limit = LAG_MAX + settings->permit_timeout + settings->recovery_timeout;

    for (int i = 0; i < stage->workload_count; i++) {
        const struct workload *workload = &stage->workloads[i];

        if (workload->owner != OWNER_NONE &&
            stage->world->now - max64(workload->partial_since, stage->calm_from) > limit)
            stage_fail(stage, "%s is still partly bound, %" PRId64 " s after the last fault",
                       workload->name, (stage->world->now - stage->calm_from) / SECOND);
    }
}

/* Returns how many more of the workload's pods a rack holds, or with -1 the cluster; with
 * `by_force`, once its prey has gone. */
static int room_in(const struct workload *workload, int rack, bool by_force)
{
    const struct stage *stage = workload->stage;
    int room = 0;

    for (int i = 0; i < stage->machine_count; i++) {
        const struct machine *machine = &stage->machines[i];
        int spare = GPUS_PER_MACHINE - machine_gpus_used(machine, false) +
                    (by_force ? prey_gpus(workload, machine) : 0);

        if (machine->object && !machine->dead && !machine->cordoned && spare > 0 &&
            (rack < 0 || machine->rack == rack))
            room += spare / workload->gpus;
    }
    return room;
}

static bool fits(const struct workload *workload, int count, bool by_force)
{
    if (!workload->one_rack)
        return room_in(workload, -1, by_force) >= count;
    for (int rack = 0; rack < RACKS_MAX; rack++) {
        if (other_rack(workload, rack) < 0 && room_in(workload, rack, by_force) >= count)
            return true;
    }
    return false;
}

/* Returns the most room, in the workload's pods, that may be held for one other gang that is
 * blocked: a whole machine for each of that gang's pods. */
static int room_held_from(const struct workload *workload)
{
    const struct stage *stage = workload->stage;
    int most = 0;

    for (int i = 0; i < stage->workload_count; i++) {
        const struct workload *other = &stage->workloads[i];

        if (other != workload && workload_lack(other) > 0 && has_quota(other) &&
            !fits(other, workload_lack(other), false))
            most = (int)max64(most, workload_lack(other) * (GPUS_PER_MACHINE / workload->gpus));
    }
    return most;
}

static const char *workload_unsettled(const struct workload *workload)
{
    struct headcount count = workload_count(workload);
    int lacking = workload_lack(workload);

    for (size_t i = 0; i < workload->members.count; i++) {
        const struct member *member = workload->members.items[i];

        if (member->terminating && !(member->machine->dead && workload->ended))
            return "has a pod that is still terminating";
    }
    if (workload->ended)
        return NULL;
    if (workload->sync_due || count.running < count.holding ||
        (workload->run_time != TIME_NEVER && workload->running_since != TIME_NEVER))
        return "is still on its way";
    if (json_is_true(json_at(workload_job(workload), "spec.suspend")) && !workload->queued)
        return "is still suspended";
    if (workload->owner != OWNER_NONE && workload->partial_since != TIME_NEVER)
        return "is partly bound";
    if (lacking <= 0 || !has_quota(workload))
        return NULL;
    if (fits(workload, lacking + room_held_from(workload), false))
        return "fits, and has not started";
    if (fits(workload, lacking + room_held_from(workload), true))
        return "could preempt, and has not";
    return NULL;
}

const char *check_settled(struct stage *stage)
{
    int leaders = 0;

    for (int i = 0; i < stage->workload_count; i++) {
        const char *problem = workload_unsettled(&stage->workloads[i]);

        if (problem)
            return arena_printf(stage->world->arena, "%s %s", stage->workloads[i].name, problem);
    }
    if (queueing_unsettled(stage))
        return queueing_unsettled(stage);
    for (int i = 0; i < PROCESS_COUNT; i++) {
        const struct live *live = stage->processes[i].live;
        struct buffer why = {0};

        if (!live)
            return "a replica is down";
        if (!live_is_ready(live, &why))
            return buffer_finish(&why, stage->world->arena);
        leaders += live_is_leading(live);
    }
    return leaders == 1 ? sharing_unsettled(stage) : "no replica leads";
}
