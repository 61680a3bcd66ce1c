#include "live/signals.h"

#include <event2/event.h>
#include <signal.h>
#include <stdbool.h>

#include "base/alloc.h"
#include "base/log.h"
#include "live/live.h"

struct dispatch {
    struct event_base *base;
    struct live *live;
    const struct log *log;
    bool signalled;
};

static void on_stopped(void *context)
{
    event_base_loopbreak(((struct dispatch *)context)->base);
}

static void on_signal(evutil_socket_t number, short what, void *context)
{
    struct dispatch *dispatch = context;

    (void)what;
    if (dispatch->signalled) {
        on_stopped(dispatch);
        return;
    }
    dispatch->signalled = true;
    log_write(dispatch->log, LOG_INFO, "shutting down", "signal",
              number == SIGINT ? "SIGINT" : "SIGTERM", NULL);
    live_shut_down(dispatch->live, on_stopped, dispatch);
}

void signals_dispatch(struct event_base *base, struct live *live, const struct log *log)
{
    struct dispatch dispatch = {.base = base, .live = live, .log = log};
    struct event *terminate = must_have(evsignal_new(base, SIGTERM, on_signal, &dispatch));
    struct event *interrupt = must_have(evsignal_new(base, SIGINT, on_signal, &dispatch));

    evsignal_add(terminate, NULL);
    evsignal_add(interrupt, NULL);
    event_base_dispatch(base);
    event_free(interrupt);
    event_free(terminate);
}
