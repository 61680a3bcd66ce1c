/* An alarm: a timer that its owner embeds, and sets again and again.
 *     owner->alarm = (struct alarm){.io = io, .ring = on_alarm, .context = owner};  */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "kube/io.h"

struct alarm {
    struct io *io;
    io_tick *ring;
    void *context;
    struct io_task *task;
    int64_t due; /* On the monotonic clock, while it is set. */
};

/* Makes it ring once after `delay`, and not when it would have. TIME_NEVER stops it. */
void alarm_set(struct alarm *alarm, int64_t delay);

/* As alarm_set(), unless it would ring sooner as it is. */
void alarm_set_sooner(struct alarm *alarm, int64_t delay);

/* Keeps it from ringing. Call it before freeing the owner. */
void alarm_stop(struct alarm *alarm);

/* Returns whether it is going to ring. */
bool alarm_is_set(const struct alarm *alarm);
