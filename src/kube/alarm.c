#include "kube/alarm.h"

#include "base/number.h"
#include "base/timestamp.h"

static void on_timer(void *context)
{
    struct alarm *alarm = context;

    alarm->task = NULL;
    alarm->ring(alarm->context);
}

void alarm_set(struct alarm *alarm, int64_t delay)
{
    struct io *io = alarm->io;

    alarm_stop(alarm);
    if (delay == TIME_NEVER)
        return;
    delay = max64(delay, 0);
    alarm->due = add_saturating(io->monotonic(io), delay);
    alarm->task = io->timer(io, delay, on_timer, alarm);
}

void alarm_set_sooner(struct alarm *alarm, int64_t delay)
{
    if (!alarm->task || add_saturating(alarm->io->monotonic(alarm->io), delay) < alarm->due)
        alarm_set(alarm, delay);
}

void alarm_stop(struct alarm *alarm)
{
    if (alarm->task)
        alarm->io->cancel(alarm->io, alarm->task);
    alarm->task = NULL;
}

bool alarm_is_set(const struct alarm *alarm)
{
    return alarm->task != NULL;
}
