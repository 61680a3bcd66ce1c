#include "support/workload.h"

#include "base/arena.h"
#include "base/timestamp.h"
#include "support/dice.h"

static struct job roll_job(struct dice *dice, const struct site *site)
{
    int kind = dice_roll(dice, 1, 100);
    int most_pods = kind > 97 ? site->node_count * 3 / 4 : kind > 85 ? 4 : 1;
    struct job job = {.name = "", .pods = dice_roll(dice, 1, most_pods)};

    job.pod_gpus = job.pods > 1 ? site->node_gpus : dice_roll(dice, 1, site->node_gpus);
    job.gpus = job.pods * job.pod_gpus;
    job.duration = dice_roll(dice, 1, 240) * MINUTE;
    job.limit = job.duration * dice_roll(dice, 0, 4);
    return job;
}

struct trace workload_make(struct arena *arena, const struct site *site, size_t count, int load,
                           uint64_t seed)
{
    struct job *jobs = arena_alloc(arena, count, sizeof(*jobs));
    struct dice dice = {seed};
    int64_t now = 0;

    for (size_t i = 0; i < count; i++) {
        struct job other = roll_job(&dice, site); /* The gap says nothing of the job before it. */

        jobs[i] = roll_job(&dice, site);
        jobs[i].id = arena_printf(arena, "%zu", i);
        jobs[i].submit = now / MINUTE * MINUTE;
        now += other.duration * other.gpus * 100 / (site->gpus * load);
    }
    return (struct trace){.file = "", .columns = "", .jobs = jobs, .job_count = count};
}
