/* muster requeue: stops a running gang, which keeps its place in line. */
#include "base/alloc.h"
#include "base/arena.h"
#include "cli/commands.h"
#include "cli/control.h"
#include "model/cluster.h"

static const struct flag flags[] = {
    {"hold", 0, NULL, "Hold it too, so that it does not start again"},
};

/* Returns why the gang's pods could not all be stopped and made again, or NULL. */
static const char *find_hindrance(const struct gang *gang, struct arena *arena)
{
    for (size_t i = 0; i < gang->pods.count; i++) {
        const struct pod *pod = gang->pods.items[i];

        if (pod_is_active(pod) && (!pod->facts.controlled || !pod->facts.evictable))
            return arena_printf(arena, "cannot be requeued: its pod %s %s", pod->facts.name,
                                pod->facts.evictable ? "has no controller to make it again"
                                                     : "is another scheduler's");
    }
    return NULL;
}

static enum exit_status requeue(struct control *control, struct error *err)
{
    struct decree decrees[] = {control_draft(control, DECREE_REQUEUE),
                               control_draft(control, DECREE_HOLD)};
    const char *hindrance = find_hindrance(control->gang, control->world.arena);
    bool holds = argument_given(control->arguments, "hold");

    if (decrees[0].pod_count == 0)
        return control_refuse(control, "does not run, so there is nothing to requeue", err);
    if (hindrance)
        return control_refuse(control, hindrance, err);
    if (control_give(control, decrees, holds ? 2 : 1, err) < 0)
        return EXIT_FAILED;
    control_leave_event(control, "Requeued",
                        holds ? "The gang was requeued and held" : "The gang was requeued");
    if (control->world.config.settings.paused)
        list_add(&control->world.warnings, (void *)"Muster is paused, and stops nothing meanwhile");
    return control_tell(control, holds ? "is requeued and held" : "is requeued", err);
}

static enum exit_status run_requeue(const struct arguments *arguments, struct error *err)
{
    return control_run(arguments, requeue, err);
}

const struct command requeue_command = {
    .name = "requeue",
    .summary = "Stop a running gang, and put it back in line.",
    .flags = flags,
    .flag_count = ARRAY_LEN(flags),
    .shared = {&control_flags, &namespace_flags, &remote_flags},
    .operands = "GANG",
    .operands_min = 1,
    .operands_max = 1,
    .run = run_requeue,
};
