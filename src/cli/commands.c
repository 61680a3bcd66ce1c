#include "cli/commands.h"

const struct command *const commands[] = {
    &run_command,
    &plan_command,
    &queue_command,
    &explain_command,
    &hold_command,
    &release_command,
    &requeue_command,
    &extend_command,
    &snapshot_command,
    &simulate_command,
    &install_command,
    &uninstall_command,
    &topology_command,
    &topology_import_command,
    &agent_command,
    &ab_command,
    &completion_command,
    &manual_command,
    NULL,
};
