#include "live/held/upkeep.h"

#include <stdlib.h>

#include "api/gangs/status.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "live/commit/checkpoints.h"
#include "live/control/provisioner.h"
#include "live/held/held.h"
#include "live/held/intruders.h"
#include "live/held/markers.h"
#include "live/status/chores.h"
#include "live/status/queue_keeper.h"
#include "live/term.h"
#include "model/cluster.h"

/* Reviews are this far apart, and further if they are slow. */
#define REST_LEAST (SECOND / 2)
#define REST_FACTOR 20

struct upkeep {
    struct term *term;
    struct markers *markers;
    struct provisioner *provisioner;
    struct intruders intruders;
    struct queue_keeper queues;
    struct chores reservations;
    int64_t rested;
};

static bool make_status(void *context, struct arena *arena, const char *name, struct patch *patch)
{
    const struct term *term = context;

    return status_patch_reservation(arena, term->replica.store, name, term_now(term), patch);
}

struct upkeep *upkeep_create(struct term *term)
{
    struct upkeep *upkeep = xcalloc(1, sizeof(*upkeep));

    upkeep->term = term;
    upkeep->markers = markers_create(term);
    upkeep->provisioner = provisioner_create(term);
    upkeep->reservations = (struct chores){.term = term, .make = make_status, .context = term};
    return upkeep;
}

void upkeep_destroy(struct upkeep *upkeep)
{
    chores_clear(&upkeep->reservations);
    queue_keeper_clear(&upkeep->queues);
    intruders_clear(&upkeep->intruders);
    provisioner_destroy(upkeep->provisioner);
    markers_destroy(upkeep->markers);
    free(upkeep);
}

static int64_t next_phase(const struct window_facts *facts, int64_t now)
{
    int64_t times[] = {facts->start - facts->drain_before, facts->start, facts->end};

    for (size_t i = 0; i < ARRAY_LEN(times); i++) {
        if (times[i] > now)
            return times[i];
    }
    return TIME_NEVER;
}

static int64_t review_reservations(struct upkeep *upkeep, struct arena *scratch, int64_t now)
{
    const struct map *windows = &upkeep->term->replica.cluster->windows;
    int64_t due = TIME_NEVER;

    for (struct map_entry *entry = map_first(windows); entry; entry = map_next(entry)) {
        const struct window *window = map_value(entry);

        chores_post(&upkeep->reservations, scratch, window->name);
        due = min64(due, next_phase(&window->facts, now));
    }
    return due;
}

int64_t upkeep_step(struct upkeep *upkeep)
{
    struct term *term = upkeep->term;
    int64_t began = term_now(term);

    if (began < upkeep->rested)
        return upkeep->rested;

    struct arena *scratch = arena_create();
    struct map held = held_nodes(term, scratch);
    int64_t due = review_reservations(upkeep, scratch, began);

    due = min64(due, markers_review(upkeep->markers, scratch, &held));
    due = min64(due, provisioner_review(upkeep->provisioner, scratch));
    due = min64(due, queue_keeper_review(&upkeep->queues, term));
    intruders_review(&upkeep->intruders, term, &held);
    /* Until a round has been finished, the engine may have more pods to ask. */
    if (term->wake > 0)
        checkpoints_review(term->checkpoints, scratch);
    map_clear(&held, NULL);
    arena_destroy(scratch);
    upkeep->rested = began + max64(REST_LEAST, (term_now(term) - began) * REST_FACTOR);
    return due;
}
