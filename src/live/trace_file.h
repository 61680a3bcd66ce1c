/* The file to which `muster run --record` appends its trace. */
#pragma once

struct error;
struct log;
struct trace_file;

/* Opens the file, which it begins with the header if it is new or empty. One that holds anything
 * but such a trace is refused, and left as it is. It borrows `path` and `log`. */
struct trace_file *trace_file_open(const char *path, const struct log *log, struct error *err);

/* Closes the file. Accepts NULL. */
void trace_file_close(struct trace_file *file);

/* Appends whole lines to a `struct trace_file`. A failure is logged, with the lines. */
void trace_file_append(void *context, const char *lines);
