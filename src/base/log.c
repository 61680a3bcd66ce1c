#include "base/log.h"

#include <stdarg.h>

#include "base/buffer.h"
#include "base/escape.h"
#include "base/timestamp.h"

static const char *const level_names[] = {"debug", "info", "warning", "error"};

static void add_field(struct buffer *line, enum log_format format, const char *key,
                      const char *text)
{
    if (!text)
        return;
    buffer_printf(line, format == LOG_JSON ? ",\"%s\":" : " %s=", key);
    escape_json(line, text);
}

static void add_head(struct buffer *line, const struct log *log, enum log_level level,
                     const char *message)
{
    if (log->format == LOG_JSON) {
        buffer_add(line, "{\"time\":\"");
        timestamp_write_micro(line, log->now(log->context));
        buffer_add(line, "\"");
        add_field(line, LOG_JSON, "level", level_names[level]);
        add_field(line, LOG_JSON, "message", message);
    } else {
        timestamp_write_micro(line, log->now(log->context));
        buffer_printf(line, " %-7s ", level_names[level]);
        escape_terminal(line, message);
    }
}

void log_write(const struct log *log, enum log_level level, const char *message, ...)
{
    struct buffer line = {0};
    va_list args;

    if (!log || level < log->least)
        return;
    add_head(&line, log, level, message);
    va_start(args, message);
    for (const char *key = va_arg(args, const char *); key; key = va_arg(args, const char *))
        add_field(&line, log->format, key, va_arg(args, const char *));
    va_end(args);
    buffer_add(&line, log->format == LOG_JSON ? "}\n" : "\n");
    log->emit(log->context, buffer_text(&line));
    buffer_free(&line);
}
