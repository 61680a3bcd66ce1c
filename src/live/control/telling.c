#include "live/control/telling.h"

#include <assert.h>

#include "base/arena.h"
#include "controllers/controller.h"
#include "engine/admission.h"
#include "engine/engine.h"
#include "kube/io.h"
#include "live/control/ssh_key.h"
#include "live/status/statuses.h"
#include "live/term.h"

static_assert((int)STAGE_STOPPING == GANG_STOPPING && (int)STAGE_ENDED == GANG_ENDED,
              "enum stage repeats enum gang_state");

static struct progress tell_progress(const struct view *view, const struct gang *gang)
{
    const struct term *term = view->driver;
    struct admission admission = engine_admission(gang, view->arena);
    struct seating *seatings = arena_alloc(view->arena, admission.set_count, sizeof(*seatings));

    for (size_t i = 0; i < admission.set_count; i++) {
        const struct admitted_set *set = &admission.sets[i];

        seatings[i] =
            (struct seating){set->role, set->count, set->nodes, set->flavors, set->flavor_count};
    }
    return (struct progress){
        .stage = (enum stage)engine_state(gang),
        .stopped = engine_was_stopped(gang),
        .invited = admission.state == ADMISSION_INVITED,
        .admitted = admission.state == ADMISSION_HELD,
        .seatings = seatings,
        .seating_count = admission.set_count,
        .reason = statuses_reason(term->statuses, gang),
        .message = statuses_message(term->statuses, gang),
    };
}

static uint64_t tell_random(const struct view *view)
{
    struct io *io = ((const struct term *)view->driver)->replica.io;

    return io->random(io);
}

static void make_ssh_key(const struct view *view, const char **private, const char **public)
{
    ssh_key_make(view->arena, private, public);
}

void telling_equip(struct view *view, struct term *term)
{
    view->store = term->replica.store;
    view->now = term_now(term);
    view->driver = term;
    view->progress = tell_progress;
    view->random = tell_random;
    view->make_ssh_key = make_ssh_key;
}
