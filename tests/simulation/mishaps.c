#include "simulation/mishaps.h"

#include <inttypes.h>
#include <string.h>

#include "base/number.h"
#include "kube/lease.h"
#include "simulation/faults.h"
#include "simulation/replicas.h"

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

static void delete_by_force(void *context)
{
    struct member *member = context;

    if (member->object)
        server_delete_pod(member->workload->stage->server, member->object, 0);
}

/* The write is slow enough for its pod to be replaced by a namesake meanwhile. */
static struct mishap overtake(struct member *member)
{
    struct world *world = member->workload->stage->world;

    world_trace(world, "FAULT", "%s is deleted ahead of a write to it", member->name);
    world_after(world, 0, delete_by_force, member);
    return (struct mishap){.request_delay = world_between(world, 0, SECOND)};
}

/* The dry run has passed, so this leaves the gang partly bound. */
static void refuse_from_now_on(struct workload *workload)
{
    struct stage *stage = workload->stage;
    int64_t duration = world_between(stage->world, SECOND, 25 * SECOND);

    world_trace(stage->world, "FAULT", "%s has its last pod refused (%" PRId64 " ms)",
                workload->name, duration);
    workload->refused_until = stage->world->now + duration;
    stage->calm_from = max64(stage->calm_from, workload->refused_until);
}

/* The bind is still on its way when its sender has given the node up. */
static struct mishap linger(struct machine *target)
{
    struct stage *stage = target->stage;
    int64_t delay = world_between(stage->world, SECOND, 10 * SECOND);

    world_trace(stage->world, "FAULT",
                "a bind lingers, and %s may not be bound to (%" PRId64 " ms)", target->name, delay);
    target->binds_refused_until = stage->world->now + delay / 2;
    stage->calm_from = max64(stage->calm_from, stage->world->now + delay);
    return (struct mishap){MISHAP_RESET, .request_delay = delay};
}

static struct mishap ambush(struct process *process, const struct exchange *exchange,
                            struct member *member, struct machine *target)
{
    struct world *world = process->stage->world;

    if (target && world_chance(world, 15))
        return straggle(process, exchange);
    if (target && world_chance(world, 15))
        return linger(target);
    if (member && world_chance(world, 20))
        return overtake(member);
    if (member && target && world_chance(world, 40))
        refuse_from_now_on(member->workload);
    else
        faults_ambush(process, member, target);
    return (struct mishap){0};
}

/* Writes that stop a gang are few, and each step of them is worth interrupting. */
static bool is_ambushed(struct stage *stage, const struct exchange *exchange)
{
    bool stops = strcmp(exchange->method, "DELETE") == 0 ||
                 (exchange->body && strstr(exchange->body, "\"suspend\""));

    if (!exchange->is_write || strcmp(exchange->resource, LEASES) == 0)
        return false;
    return world_chance(stage->world, stops ? 3 * stage->ambush_percent : stage->ambush_percent);
}

struct mishap mishap_choose(struct process *process, const struct exchange *exchange)
{
    struct stage *stage = process->stage;
    int64_t now = stage->world->now;
    struct member *member = map_get(&stage->members, exchange->name);
    struct machine *target = bind_target(stage, exchange);

    if (now < stage->server_down_until)
        return (struct mishap){.kind = MISHAP_UNREACHABLE};
    if (now < process->cut_off_until)
        return (struct mishap){.kind = MISHAP_REQUEST_LOST};
    if (member && target && is_bind_refused(member, target))
        return (struct mishap){MISHAP_REFUSED, .status = 422};
    if (now >= stage->storm_until)
        return (struct mishap){0};
    if (is_unlucky(stage, exchange)) {
        stage->verdict.tallies[TALLY_MISHAPS]++;
        return mishap_draw(stage->world);
    }
    if (is_ambushed(stage, exchange))
        return ambush(process, exchange, member, target);
    return (struct mishap){0};
}
