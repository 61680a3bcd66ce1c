#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

int error_set(struct error *err, const char *format, ...)
{
    struct error made; /* The arguments may point into `err`. */
    va_list args;

    va_start(args, format);
    (void)vsnprintf(made.message, sizeof(made.message), format, args);
    va_end(args);
    *err = made;
    return -1;
}

int error_wrap(struct error *err, const char *format, ...)
{
    struct error context;
    va_list args;

    va_start(args, format);
    (void)vsnprintf(context.message, sizeof(context.message), format, args);
    va_end(args);
    return error_set(err, "%s: %s", context.message, err->message);
}
