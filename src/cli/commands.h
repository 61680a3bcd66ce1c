/* The commands, each defined in the file of its name. */
#pragma once

#include "cli/command.h"

extern const struct command install_command;
extern const struct command uninstall_command;
extern const struct command run_command;
extern const struct command plan_command;
extern const struct command simulate_command;
extern const struct command queue_command;
extern const struct command explain_command;
extern const struct command snapshot_command;
extern const struct command hold_command;
extern const struct command release_command;
extern const struct command requeue_command;
extern const struct command extend_command;
extern const struct command topology_command;
extern const struct command topology_import_command;
extern const struct command ab_command;
extern const struct command agent_command;
extern const struct command completion_command;
extern const struct command manual_command;

/* All of them, in the order of the help. Ends with NULL. */
extern const struct command *const commands[];
