#include "simulation/stage.h"

#include <stdarg.h>
#include <string.h>

#include "base/arena.h"
#include "base/json.h"

bool member_occupies(const struct member *member)
{
    return member->machine && member->phase <= MEMBER_RUNNING;
}

struct headcount workload_count(const struct workload *workload)
{
    struct headcount count = {0};

    for (size_t i = 0; i < workload->members.count; i++) {
        const struct member *member = workload->members.items[i];

        if (member->terminating)
            continue;
        count.unbound += !member->machine;
        count.holding += member_occupies(member);
        count.running += member->phase == MEMBER_RUNNING;
    }
    return count;
}

const char *member_note(const struct member *member, const char *key)
{
    return json_string(json_get(json_at(member->object, "metadata.annotations"), key));
}

int workload_lack(const struct workload *workload)
{
    return workload->ended
               ? 0
               : workload->minimum - workload->succeeded - workload_count(workload).holding;
}

struct machine *stage_find_machine(struct stage *stage, const char *name)
{
    for (int i = 0; i < stage->machine_count; i++) {
        if (strcmp(stage->machines[i].name, name) == 0)
            return &stage->machines[i];
    }
    return NULL;
}

int machine_gpus_used(const struct machine *machine, bool only_started)
{
    int used = 0;

    for (struct map_entry *at = map_first(&machine->stage->members); at; at = map_next(at)) {
        const struct member *member = map_value(at);

        if (member->machine == machine && member_occupies(member) &&
            (!only_started || member->phase == MEMBER_RUNNING))
            used += member->workload->gpus;
    }
    return used;
}

void stage_fail(struct stage *stage, const char *format, ...)
{
    va_list args;

    if (stage->verdict.failed)
        return;
    va_start(args, format);
    error_set(&stage->verdict.failure, "%s", arena_vprintf(stage->world->arena, format, args));
    va_end(args);
    stage->verdict.failed = true;
    world_trace(stage->world, "CHECKER", "%s", stage->verdict.failure.message);
}
