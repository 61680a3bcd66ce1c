/* Clusters are small and overfull, so that gangs contend, and timeouts are short, so that they run
 * out while faults last. */
#include <inttypes.h>

#include "base/arena.h"
#include "base/number.h"
#include "simulation/stage.h"

static int draw(struct stage *stage, int least, int most)
{
    return (int)world_between(stage->world, least, most);
}

static void draw_manners(struct workload *workload)
{
    struct stage *stage = workload->stage;
    struct world *world = stage->world;

    workload->team =
        stage->team_count ? &stage->teams[draw(stage, 0, stage->team_count - 1)] : NULL;
    workload->movable =
        stage->config.settings.preemption.victims != VICTIMS_NONE && world_chance(world, 15);
    workload->grace = world_chance(world, 30) ? draw(stage, 2, 15) : 0;
    workload->answers = world_chance(world, 70);
    world_trace(world, "scenario", "%s: in queue %s, with a grace of %d s%s", workload->name,
                workload->team ? workload->team->name : "default", workload->grace,
                workload->movable ? ", movable" : "");
}

static void draw_teams(struct stage *stage)
{
    int gpus = stage->machine_count * GPUS_PER_MACHINE;

    stage->team_count = world_chance(stage->world, 50) ? draw(stage, 2, TEAMS_MAX) : 0;
    for (int i = 0; i < stage->team_count; i++) {
        struct team *team = &stage->teams[i];

        team->name = arena_printf(stage->world->arena, "q%d", i);
        team->weight = draw(stage, 1, 3);
        team->ceiling = world_chance(stage->world, 50) ? gpus : draw(stage, gpus / 3, gpus);
        world_trace(stage->world, "scenario", "%s: weight %d, at most %d GPUs", team->name,
                    team->weight, team->ceiling);
    }
}

static void draw_workload(struct stage *stage, int index)
{
    static const char *const owners[] = {"bare", "replicas", "stateful", "job"};
    static const char *const dialects[] = {"own", "Volcano", "Coscheduling"};
    struct world *world = stage->world;
    struct workload *workload = &stage->workloads[index];

    workload->stage = stage;
    workload->owner = (enum owner)draw(stage, 0, OWNER_COUNT - 1);
    workload->name = arena_printf(world->arena, "%s%d", owners[workload->owner], index);
    workload->size = draw(stage, 1, 5);
    workload->minimum = workload->size;
    if (workload->owner != OWNER_JOB)
        workload->dialect = (enum dialect)draw(stage, 0, DIALECT_COUNT - 1);
    if (workload->owner == OWNER_REPLICA_SET && world_chance(world, 30))
        workload->minimum = draw(stage, 1, workload->size);
    workload->least_minimum = workload->minimum;
    workload->gpus = 1 << draw(stage, 1, 3);
    workload->priority = draw(stage, 0, 2);
    workload->backoff_limit = draw(stage, 0, 6);
    workload->one_rack = world_chance(world, 25);
    workload->arrival = world_between(world, 0, min64(stage->storm_until, MINUTE) / 2);
    workload->run_time = world_chance(world, 35) ? TIME_NEVER : draw(stage, 2, 20) * SECOND;
    workload->partial_since = TIME_NEVER;
    workload->running_since = TIME_NEVER;
    workload->wanted_at = TIME_NEVER;
    world_trace(world, "scenario", "%s: %d pods of %d GPUs, at least %d%s, priority %d, %s dialect",
                workload->name, workload->size, workload->gpus, workload->minimum,
                workload->one_rack ? ", in one rack" : "", workload->priority,
                dialects[workload->dialect]);
    draw_manners(workload);
}

static void draw_settings(struct stage *stage)
{
    struct settings *settings = &stage->config.settings;

    stage->config = config_default();
    settings->permit_timeout = draw(stage, 2, 10) * SECOND;
    settings->recovery_timeout = draw(stage, 2, 15) * SECOND;
    settings->ready_timeout = draw(stage, 8, 20) * SECOND;
    settings->force_delete_after = draw(stage, 1, 10) * SECOND;
    settings->preemption.victims = world_chance(stage->world, 30) ? VICTIMS_NONE : VICTIMS_ANY;
    world_trace(stage->world, "scenario",
                "permit %" PRId64 " ms, recovery %" PRId64 " ms, ready %" PRId64 " ms%s",
                settings->permit_timeout, settings->recovery_timeout, settings->ready_timeout,
                settings->preemption.victims == VICTIMS_NONE ? ", no victims" : "");
}

void scenario_draw(struct stage *stage)
{
    int racks = draw(stage, 1, RACKS_MAX);

    stage->storm_until = (world_chance(stage->world, 3) ? 200 : draw(stage, 15, 50)) * SECOND;
    stage->calm_from = stage->storm_until;
    stage->mishap_percent = world_chance(stage->world, 25) ? 0 : draw(stage, 1, 25);
    stage->ambush_percent = world_chance(stage->world, 25) ? 0 : draw(stage, 1, 25);
    stage->server->page_max = (size_t)draw(stage, 3, 20);
    stage->machine_count = draw(stage, 2, MACHINES_MAX);
    for (int i = 0; i < stage->machine_count; i++) {
        stage->machines[i] = (struct machine){
            .stage = stage,
            .name = arena_printf(stage->world->arena, "n%d", i),
            .rack = i % racks,
        };
    }
    world_trace(stage->world, "scenario",
                "%d nodes dealt into %d racks; for %" PRId64 " s, %d%% of requests go wrong",
                stage->machine_count, racks, stage->storm_until / SECOND, stage->mishap_percent);
    draw_settings(stage);
    draw_teams(stage);
    stage->workload_count = draw(stage, 3, WORKLOADS_MAX);
    for (int i = 0; i < stage->workload_count; i++)
        draw_workload(stage, i);
}
