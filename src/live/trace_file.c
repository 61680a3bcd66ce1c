#include "live/trace_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/runs.h"
#include "base/alloc.h"
#include "base/error.h"
#include "base/log.h"

struct trace_file {
    FILE *stream;
    const char *path;
    const struct log *log;
};

static int append(FILE *stream, const char *text)
{
    return fputs(text, stream) < 0 || fflush(stream) != 0 ? -1 : 0;
}

/* Leaves the file ready for a new line. */
static int prepare(FILE *stream, struct error *err)
{
    char first[sizeof(RUNS_HEADER)] = "";
    const char *lacking = RUNS_HEADER;

    /* This fails on a pipe, which has nothing to read back. */
    if (fseek(stream, -1, SEEK_END) == 0) {
        lacking = fgetc(stream) == '\n' ? "" : "\n";
        if (fseek(stream, 0, SEEK_SET) < 0 || !fgets(first, sizeof(first), stream) ||
            strncmp(first, RUNS_HEADER, strlen(RUNS_HEADER) - 1) != 0)
            return error_set(err, "it holds something other than a recorded trace");
        (void)fseek(stream, 0, SEEK_END);
    }
    return append(stream, lacking) < 0 ? error_set(err, "%s", strerror(errno)) : 0;
}

struct trace_file *trace_file_open(const char *path, const struct log *log, struct error *err)
{
    FILE *stream = fopen(path, "a+e");

    if (!stream) {
        error_set(err, "%s: %s", path, strerror(errno));
        return NULL;
    }
    if (prepare(stream, err) < 0) {
        error_wrap(err, "%s", path);
        (void)fclose(stream);
        return NULL;
    }

    struct trace_file *file = xcalloc(1, sizeof(*file));

    *file = (struct trace_file){stream, path, log};
    return file;
}

void trace_file_close(struct trace_file *file)
{
    if (file)
        (void)fclose(file->stream);
    free(file);
}

void trace_file_append(void *context, const char *lines)
{
    struct trace_file *file = context;

    if (append(file->stream, lines) < 0)
        log_write(file->log, LOG_ERROR, "cannot record", "file", file->path, "error",
                  strerror(errno), "lost", lines, NULL);
}
