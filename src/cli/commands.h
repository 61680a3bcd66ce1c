/* The commands, each defined in the file of its name. */
#pragma once

#include "cli/command.h"

extern const struct command install_command;
extern const struct command run_command;
extern const struct command plan_command;
extern const struct command simulate_command;
