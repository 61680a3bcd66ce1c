/* Ctrl-C, SIGTERM and SIGHUP for a command that waits in a loop. They are held back, and taken
 * only where the command asks, so that none cuts a request short. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Holds the signals back for the rest of the process's life. Call it before any thread starts. */
void interrupt_hold(void);

/* Waits for `duration`, which may be 0, or until a signal comes. Returns whether one did. */
bool interrupt_wait(int64_t duration);
