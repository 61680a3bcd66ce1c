/* `muster install --check`: what in a cluster stands in the way of an installation, with the fix
 * for each. It changes nothing. */
#pragma once

#include "cli/command.h"

struct installation;

/* Prints what it finds, and fails if any of it is an obstacle. The command has `remote_flags`. */
enum exit_status check_run(const struct arguments *arguments,
                           const struct installation *installation, struct error *err);
