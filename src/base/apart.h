/* Work that is done apart: in a copy of the process, which sees all memory as it was at that moment
 * and may change it freely. Only the text that it writes comes back. The copy has no file or socket
 * but standard error, runs at a low priority, and dies with its parent.
 *
 * Beginning costs the caller a fork: about a millisecond for each 100 MiB that it has. */
#pragma once

#include <sys/types.h>

struct buffer;
struct error;

/* The copy is ended when it has used this much CPU time. */
#define APART_SECONDS_MAX 60

typedef void apart_work(void *context, struct buffer *out);

/* Zeroed, no work is under way. */
struct apart {
    pid_t pid;
    int file;
};

/* Begins the work, and returns at once. */
int apart_begin(struct apart *apart, apart_work *work, void *context, struct error *err);

/* Returns 0 while the work goes on, and never blocks. Once it is over, appends its text to `out`
 * and returns 1, or fails. */
int apart_collect(struct apart *apart, struct buffer *out, struct error *err);

/* Ends any work that is under way. */
void apart_abandon(struct apart *apart);

/* Does the work, waits for it, and appends its text to `out`. */
int apart_run(apart_work *work, void *context, struct buffer *out, struct error *err);
