/* Structured logs: one line for each event, as text or as JSON. Whoever makes the log says where
 * its lines go and what time it is, so that a test can read them and run on its own clock. */
#pragma once

#include <stdint.h>

enum log_level {
    LOG_DEBUG,
    LOG_INFO,
    LOG_WARNING,
    LOG_ERROR,
};

enum log_format {
    LOG_TEXT,
    LOG_JSON,
};

struct log {
    enum log_level least; /* Lines below this level are dropped. */
    enum log_format format;
    int64_t (*now)(void *context);
    void (*emit)(void *context, const char *line); /* The line ends with a newline. */
    void *context;
};

/* Writes one line. `message` is followed by pairs of a key and its text, and then by NULL. A pair
 * whose text is NULL is left out. Every text is escaped. A NULL `log` drops the line. */
void log_write(const struct log *log, enum log_level level, const char *message, ...)
    __attribute__((sentinel));
