#include "kube/system_io.h"

#include <errno.h>
#include <event2/event.h>
#include <event2/util.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "kube/system_task.h"

struct timer {
    struct io_task task;
    struct event *event;
    int64_t due;
    io_tick *tick;
    void *context;
};

void task_enter(struct io_task *task, struct io *io, void (*destroy)(struct io_task *task))
{
    task->system = (struct system_io *)io;
    task->destroy = destroy;
    task->index = list_add(&task->system->tasks, task);
}

void task_leave(struct io_task *task)
{
    struct io_task *moved = list_swap_out(&task->system->tasks, task->index);

    if (moved)
        moved->index = task->index;
}

void event_add_after(struct event *event, int64_t delay)
{
    int64_t wait = min64(max64(delay, 0), 365 * DAY);
    struct timeval after = {.tv_sec = wait / SECOND, .tv_usec = wait % SECOND * 1000};

    (void)event_add(event, &after);
}

static int64_t read_clock(clockid_t clock)
{
    struct timespec now;

    (void)clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec / 1000000;
}

static int64_t system_wall(struct io *io)
{
    (void)io;
    return read_clock(CLOCK_REALTIME);
}

/* Unlike CLOCK_MONOTONIC, this one counts the time for which the machine was suspended. */
static int64_t system_monotonic(struct io *io)
{
    (void)io;
    return read_clock(CLOCK_BOOTTIME);
}

static uint64_t system_random(struct io *io)
{
    uint64_t bits;

    (void)io;
    evutil_secure_rng_get_bytes(&bits, sizeof(bits));
    return bits;
}

static void timer_destroy(struct io_task *task)
{
    struct timer *timer = (struct timer *)task;

    event_free(timer->event);
    free(timer);
}

static void system_cancel(struct io *io, struct io_task *task)
{
    (void)io;
    if (!task)
        return;
    task_leave(task);
    task->destroy(task);
}

static void on_timer(evutil_socket_t fd, short what, void *context)
{
    struct timer *timer = context;
    struct timer rung = *timer;
    struct io *io = &timer->task.system->io;
    int64_t early = timer->due - system_monotonic(io);

    (void)fd;
    (void)what;
    if (early > 0) { /* libevent's clock is a coarser one. */
        event_add_after(timer->event, early);
        return;
    }
    system_cancel(io, &timer->task);
    rung.tick(rung.context);
}

static struct io_task *system_timer(struct io *io, int64_t delay, io_tick *tick, void *context)
{
    struct timer *timer = xcalloc(1, sizeof(*timer));

    task_enter(&timer->task, io, timer_destroy);
    timer->event = must_have(evtimer_new(timer->task.system->base, on_timer, timer));
    timer->due = add_saturating(system_monotonic(io), delay);
    timer->tick = tick;
    timer->context = context;
    event_add_after(timer->event, delay);
    return &timer->task;
}

static struct io_task *system_send(struct io *io, const struct io_request *request, io_done *done,
                                   void *context)
{
    return http_start(io, request, NULL, done, context);
}

/* Returns 0, or an errno. */
static int read_stream(FILE *file, struct buffer *out)
{
    char piece[4096];
    size_t total = 0;

    while (!feof(file)) {
        size_t length = fread(piece, 1, sizeof(piece), file);

        if (ferror(file))
            return errno;
        total += length;
        if (total > IO_FILE_MAX)
            return EFBIG;
        buffer_add_bytes(out, piece, length);
    }
    return 0;
}

static int system_read_file(struct io *io, const char *path, struct buffer *out, struct error *err)
{
    FILE *file = fopen(path, "re");
    int failure = file ? read_stream(file, out) : errno;

    (void)io;
    if (file)
        (void)fclose(file);
    if (!failure)
        return 0;
    if (failure == EFBIG)
        error_set(err, "%s: larger than the limit of %zu MiB", path, IO_FILE_MAX >> 20);
    else
        error_set(err, "%s: %s", path, strerror(failure));
    errno = failure;
    return -1;
}

struct io *system_io_create(struct error *err)
{
    struct system_io *system = xcalloc(1, sizeof(*system));

    system->io = (struct io){
        .send = system_send,
        .stream = http_start,
        .spawn = child_start,
        .timer = system_timer,
        .cancel = system_cancel,
        .wall = system_wall,
        .monotonic = system_monotonic,
        .random = system_random,
        .read_file = system_read_file,
    };
    (void)signal(SIGPIPE, SIG_IGN);
    system->base = event_base_new();
    if (system->base)
        system->http = http_create(system, err);
    else
        error_set(err, "cannot start an event loop: %s", strerror(errno));
    if (system->http)
        return &system->io;
    system_io_destroy(&system->io);
    return NULL;
}

/* Timers go last, since another task may own one. */
static void end_tasks(struct system_io *system)
{
    for (size_t i = 0; i < system->tasks.count;) {
        struct io_task *task = system->tasks.items[i];

        if (task->destroy == timer_destroy) {
            i++;
        } else {
            system_cancel(&system->io, task);
            i = 0;
        }
    }
    while (system->tasks.count > 0)
        system_cancel(&system->io, system->tasks.items[0]);
}

void system_io_destroy(struct io *io)
{
    struct system_io *system = (struct system_io *)io;

    if (!system)
        return;
    end_tasks(system);
    list_free(&system->tasks);
    http_destroy(system->http);
    if (system->base)
        event_base_free(system->base);
    free(system);
}

struct event_base *system_io_base(struct io *io)
{
    return ((struct system_io *)io)->base;
}
