#include "cli/interrupt.h"

#include <signal.h>
#include <time.h>

#include "base/timestamp.h"

static sigset_t stopping_signals(void)
{
    struct sigaction hangup;
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGTERM);
    /* Under nohup it is ignored, and stays so. */
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(&set, SIGHUP);
    return set;
}

void interrupt_hold(void)
{
    sigset_t set = stopping_signals();

    sigprocmask(SIG_BLOCK, &set, NULL);
}

bool interrupt_wait(int64_t duration)
{
    sigset_t set = stopping_signals();
    struct timespec limit = {.tv_sec = duration / SECOND, .tv_nsec = duration % SECOND * 1000000};

    return sigtimedwait(&set, NULL, &limit) > 0;
}
