#include "cli/logging.h"

#include <stdio.h>

#include "cli/command.h"
#include "kube/io.h"

static int64_t now(void *context)
{
    struct io *io = context;

    return io->wall(io);
}

static void emit(void *context, const char *line)
{
    (void)context;
    (void)fputs(line, stderr);
}

int logging_open(struct log *log, const struct arguments *arguments, struct io *io,
                 struct error *err)
{
    int format = argument_choice(arguments, "log-format", err);

    *log = (struct log){LOG_INFO, format > 0 ? LOG_JSON : LOG_TEXT, now, emit, io};
    return format < 0 ? -1 : 0;
}
