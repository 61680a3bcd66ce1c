/* muster extend: raises a gang's time limit, which its owner cannot once it has started. */
#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/timestamp.h"
#include "cli/commands.h"
#include "cli/control.h"
#include "engine/engine.h"
#include "live/objects.h"
#include "model/cluster.h"

#define LIMIT_MAX (36500 * DAY)

static const struct flag flags[] = {
    {"to", 0, "DURATION", "The whole new limit, in place of a DURATION to add"},
};

/* Reads what is to be added, or with --to the whole limit. */
static int read_duration(const struct arguments *arguments, int64_t *duration, struct error *err)
{
    const char *whole = argument_value(arguments, "to", NULL);

    if ((arguments->operands.count == 2) == (whole != NULL))
        return error_set(err, "say by how much, as in \"%s extend GANG 2h\", or give --to 12h",
                         arguments->program);
    if (duration_parse(whole ? whole : arguments->operands.items[1], duration, err) < 0)
        return -1;
    return *duration > 0 ? 0 : error_set(err, "the duration must be above zero");
}

static const char *duration_text(struct arena *arena, int64_t duration)
{
    struct buffer text = {0};

    duration_write(&text, duration);
    return buffer_finish(&text, arena);
}

/* Returns why the limit cannot be raised to `limit`, or NULL. */
static const char *find_hindrance(const struct control *control, int64_t old, int64_t limit)
{
    const struct gang *gang = control->gang;
    struct arena *arena = control->world.arena;

    if (engine_state(gang) == GANG_ENDED || engine_run_times(control->world.engine, gang).is_over)
        return "has ended, and is not started again";
    if (!old && (gang->facts.timing.run_limit || gang->facts.timing.deadline))
        return "has no limit but activeDeadlineSeconds, which Kubernetes enforces and not Muster";
    if (!old)
        return "has no time limit";
    if (limit <= old)
        return arena_printf(arena, "has a time limit of %s already", duration_text(arena, old));
    return limit > LIMIT_MAX ? "cannot run for more than a hundred years" : NULL;
}

static void warn_of_other_ends(struct control *control)
{
    const struct gang_timing *timing = &control->gang->facts.timing;
    struct world *world = &control->world;

    if (timing->run_limit || timing->deadline)
        list_add(&world->warnings, (void *)"Kubernetes still enforces its activeDeadlineSeconds");
    if (timing->window)
        list_add(
            &world->warnings,
            arena_printf(world->arena, "it still ends with the reservation %s", timing->window));
}

static enum exit_status extend(struct control *control, struct error *err)
{
    struct arena *arena = control->world.arena;
    struct run_times times = engine_run_times(control->world.engine, control->gang);
    struct decree decree = control_draft(control, DECREE_EXTEND);

    if (read_duration(control->arguments, &decree.limit, err) < 0)
        return EXIT_BAD_INPUT;
    if (!argument_given(control->arguments, "to"))
        decree.limit += times.limit;

    const char *hindrance = find_hindrance(control, times.limit, decree.limit);
    const char *limit = duration_text(arena, decree.limit);

    if (hindrance)
        return control_refuse(control, hindrance, err);
    if (control_give(control, &decree, 1, err) < 0)
        return EXIT_FAILED;
    control_leave_event(control, "Extended",
                        arena_printf(arena, "The gang's time limit was raised from %s to %s",
                                     duration_text(arena, times.limit), limit));
    warn_of_other_ends(control);
    if (times.started)
        limit = arena_printf(arena, "%s, until %s", limit,
                             time_text(arena, times.started + decree.limit));
    return control_tell(control, arena_printf(arena, "may run for %s", limit), err);
}

static enum exit_status run_extend(const struct arguments *arguments, struct error *err)
{
    int64_t duration = 0;

    /* A slip is reported before the cluster is read. */
    if (read_duration(arguments, &duration, err) < 0)
        return EXIT_BAD_INPUT;
    return control_run(arguments, extend, err);
}

const struct command extend_command = {
    .name = "extend",
    .summary = "Raise a gang's time limit.",
    .flags = flags,
    .flag_count = ARRAY_LEN(flags),
    .shared = {&control_flags, &namespace_flags, &remote_flags},
    .operands = "GANG [DURATION]",
    .operands_min = 1,
    .operands_max = 2,
    .run = run_extend,
};
