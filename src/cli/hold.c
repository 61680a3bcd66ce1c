/* muster hold and muster release. */
#include "cli/commands.h"
#include "cli/control.h"
#include "engine/engine.h"
#include "model/cluster.h"

static enum exit_status hold(struct control *control, struct error *err)
{
    struct decree decree = control_draft(control, DECREE_HOLD);
    const struct decree *earlier =
        cluster_find_decree(control->world.cluster, control->gang, DECREE_HOLD);

    /* One that followed its pods from another gang is replaced, so that one release will do. */
    if (earlier)
        decree.gang = earlier->gang;
    if (control_give(control, &decree, 1, err) < 0)
        return EXIT_FAILED;
    control_leave_event(control, "Held", "The gang was held");
    if (engine_state(control->gang) == GANG_RUNNING)
        return control_tell(control, "is held: it runs on, but neither grows nor starts again",
                            err);
    return control_tell(control, "is held", err);
}

static enum exit_status release(struct control *control, struct error *err)
{
    const struct decree *decree =
        cluster_find_decree(control->world.cluster, control->gang, DECREE_HOLD);

    if (!decree)
        return control_tell(control, "is not held", err);
    if (control_revoke(control, decree, err) < 0)
        return EXIT_FAILED;
    control_leave_event(control, "HoldReleased", "The gang was released from its hold");
    return control_tell(control, "is released", err);
}

static enum exit_status run_hold(const struct arguments *arguments, struct error *err)
{
    return control_run(arguments, hold, err);
}

static enum exit_status run_release(const struct arguments *arguments, struct error *err)
{
    return control_run(arguments, release, err);
}

const struct command hold_command = {
    .name = "hold",
    .summary = "Keep a gang from starting until it is released.",
    .shared = {&control_flags, &namespace_flags, &remote_flags},
    .operands = "GANG",
    .operands_min = 1,
    .operands_max = 1,
    .run = run_hold,
};

const struct command release_command = {
    .name = "release",
    .summary = "Let a held gang start.",
    .shared = {&control_flags, &namespace_flags, &remote_flags},
    .operands = "GANG",
    .operands_min = 1,
    .operands_max = 1,
    .run = run_release,
};
