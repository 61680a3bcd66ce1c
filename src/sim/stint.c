#include "sim/stint.h"

#include <math.h>

#include "base/number.h"
#include "base/timestamp.h"
#include "sim/site.h"

double stint_stretch(const struct premises *premises, const struct site *site, const int *nodes,
                     int count)
{
    double stretch = 1;

    for (size_t i = 0; i < premises->slowdown_count; i++) {
        if (site_is_crossed(site, premises->slowdowns[i].level, nodes, count))
            stretch += premises->slowdowns[i].percent / 100.0;
    }
    return stretch;
}

struct stint stint_begin(const struct job *job, int64_t now, int64_t work, int64_t restart,
                         double stretch)
{
    return (struct stint){
        .start = now,
        .resumed = now + restart,
        .saved = now + restart,
        .end = now + restart + max64(llround((double)work * stretch), 1),
        .interval = job->checkpoint_interval,
        .stretch = stretch,
    };
}

int64_t stint_next_save(const struct stint *stint)
{
    return stint->interval ? stint->saved + stint->interval : TIME_NEVER;
}

void stint_catch_up(struct stint *stint, int64_t now)
{
    if (stint_next_save(stint) <= now)
        stint->saved = now - (now - stint->saved) % stint->interval;
}

int64_t stint_close(struct stint *stint, int64_t now, struct run *run)
{
    stint_catch_up(stint, now);
    if (now >= stint->end)
        stint->saved = stint->end;

    int64_t spent = stint->saved - stint->resumed;
    int64_t kept = llround((double)spent / stint->stretch);

    run->end = now;
    run->restarting = min64(now, stint->resumed) - stint->start;
    run->lost = max64(now - stint->saved, 0);
    run->slowed = spent - kept;
    return kept;
}
