/* The log of a command that keeps running. */
#pragma once

#include "base/log.h"

struct arguments;
struct error;
struct io;

/* Makes `log` write to standard error by the clock of `io`, as --log-format says, from LOG_INFO on.
 * Returns 0, or -1 for a bad flag. */
int logging_open(struct log *log, const struct arguments *arguments, struct io *io,
                 struct error *err);
