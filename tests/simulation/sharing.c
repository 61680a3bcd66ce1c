#include "simulation/sharing.h"

#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/json.h"
#include "live/live.h"

static bool may_evict(const struct workload *rival, const struct workload *victim)
{
    return rival->stage->config.settings.preemption.victims != VICTIMS_NONE &&
           (victim->movable || rival->team != victim->team || rival->priority > victim->priority ||
            victim->size > victim->least_minimum);
}

bool has_rival(const struct workload *workload)
{
    const struct stage *stage = workload->stage;

    for (int i = 0; i < stage->workload_count; i++) {
        const struct workload *other = &stage->workloads[i];

        if (other != workload && may_evict(other, workload) && other->wanted_at != TIME_NEVER &&
            stage->world->now - other->wanted_at <= LAG_MAX)
            return true;
    }
    return false;
}

/* A pod that is on its way out, or whose node has gone, no longer counts for sure. */
static int team_gpus(const struct stage *stage, const struct team *team, bool only_sure)
{
    int gpus = 0;

    for (struct map_entry *at = map_first(&stage->members); at; at = map_next(at)) {
        const struct member *member = map_value(at);
        bool is_sure = member_occupies(member) && !member->terminating && member->machine->object &&
                       !member->workload->straggled;

        if (member->workload->team == team && (only_sure ? is_sure : member_occupies(member)))
            gpus += member->workload->gpus;
    }
    return gpus;
}

bool has_quota(const struct workload *workload)
{
    const struct team *team = workload->team;

    return !team ||
           team_gpus(workload->stage, team, false) + workload_lack(workload) * workload->gpus <=
               team->ceiling;
}

/* A gang that was evicted itself may have to wait, so that there is no cascade. The ClusterQueue
 * has no policy of preemption. */
int prey_gpus(const struct workload *workload, const struct machine *machine)
{
    const struct stage *stage = workload->stage;
    int gpus = 0;

    if (stage->config.settings.preemption.victims == VICTIMS_NONE || workload->was_stopped ||
        workload->queued)
        return 0;
    for (struct map_entry *at = map_first(&stage->members); at; at = map_next(at)) {
        const struct member *member = map_value(at);
        const struct workload *other = member->workload;

        if (member->machine == machine && member_occupies(member) &&
            other->team == workload->team && other->priority < workload->priority &&
            other->running_since != TIME_NEVER)
            gpus += other->gpus;
    }
    return gpus;
}

void check_ceiling(const struct member *member)
{
    const struct workload *workload = member->workload;
    const struct team *team = workload->team;

    if (team && team_gpus(workload->stage, team, true) > team->ceiling)
        stage_fail(workload->stage, "binding %s took %s past its ceiling", member->name,
                   team->name);
}

static int count_ended(const struct stage *stage)
{
    int ended = 0;

    for (int i = 0; i < stage->workload_count; i++)
        ended += stage->workloads[i].ended;
    return ended;
}

/* Each of a gang's pods may be deleted once for every other gang, whenever room has come free. */
void check_loop(struct workload *workload)
{
    struct stage *stage = workload->stage;
    int writes_each = workload->owner == OWNER_JOB ? 1 : workload->size;

    workload->was_stopped = true;
    if (stage->world->now > stage->calm_from + LAG_MAX &&
        ++workload->calm_stops > writes_each * (stage->workload_count + count_ended(stage)))
        stage_fail(stage, "%s is evicted again and again", workload->name);
}

static bool someone_waits(const struct stage *stage)
{
    for (int i = 0; i < stage->workload_count; i++) {
        if (workload_lack(&stage->workloads[i]) > 0 && has_quota(&stage->workloads[i]))
            return true;
    }
    return false;
}

static bool holds_idle_gpus(struct live *live)
{
    struct buffer text = {0};

    live_write_metrics(live, &text);

    bool holds = !strstr(buffer_text(&text), "muster_idle_gpus{cause=\"held\"} 0\n");

    buffer_free(&text);
    return holds;
}

static const char *held_for_nobody(struct stage *stage)
{
    for (int i = 0; i < stage->machine_count; i++) {
        const struct json *node = server_get(stage->server, "nodes", "", stage->machines[i].name);

        if (json_get(json_at(node, "metadata.annotations"), "muster.dev/held-by"))
            return "a node is marked as held for nobody";
    }
    for (int i = 0; i < PROCESS_COUNT; i++) {
        if (holds_idle_gpus(stage->processes[i].live))
            return "room is held for nobody";
    }
    return NULL;
}

const char *sharing_unsettled(struct stage *stage)
{
    for (struct map_entry *at = map_first(&stage->members); at; at = map_next(at)) {
        const struct member *member = map_value(at);

        if (member_occupies(member) && !member->terminating &&
            member_note(member, "muster.dev/checkpoint-requested"))
            return arena_printf(stage->world->arena, "%s is still asked to checkpoint",
                                member->name);
    }
    return someone_waits(stage) ? NULL : held_for_nobody(stage);
}
