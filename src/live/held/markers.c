#include "live/held/markers.h"

#include <stdlib.h>

#include "api/nodes/marks.h"
#include "base/alloc.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "live/held/held.h"
#include "live/status/chores.h"
#include "live/term.h"

#define MARK_AFTER SECOND
#define UNMARK_AFTER (10 * SECOND)

/* A node that has marks, or is about to. */
struct marker {
    enum marking marking; /* What it is to have. */
    enum marking wanted;  /* What it will be given, if that stays so. */
    int64_t wanted_since;
};

struct markers {
    struct term *term;
    struct map by_node;
    struct chores chores;
};

static bool make_patch(void *context, struct arena *arena, const char *name, struct patch *patch)
{
    const struct markers *markers = context;
    const struct replica *replica = &markers->term->replica;
    const struct marker *marker = map_get(&markers->by_node, name);

    return marker &&
           marks_patch(arena, replica->store, name, replica->namespace, marker->marking, patch);
}

struct markers *markers_create(struct term *term)
{
    struct markers *markers = xcalloc(1, sizeof(*markers));

    markers->term = term;
    markers->chores = (struct chores){.term = term, .make = make_patch, .context = markers};
    return markers;
}

void markers_destroy(struct markers *markers)
{
    chores_clear(&markers->chores);
    map_clear(&markers->by_node, free);
    free(markers);
}

static enum marking found_on(const struct markers *markers, const char *name)
{
    return marks_find(markers->term->replica.store, name, markers->term->replica.namespace);
}

static void follow_all(struct markers *markers, const struct map *nodes)
{
    for (struct map_entry *entry = map_first(nodes); entry; entry = map_next(entry)) {
        if (map_get(&markers->by_node, map_key(entry)))
            continue;

        struct marker *marker = xcalloc(1, sizeof(*marker));

        marker->marking = found_on(markers, map_key(entry));
        marker->wanted = marker->marking;
        map_put(&markers->by_node, map_key(entry), marker);
    }
}

static enum marking wanted_for(const struct term *term, const struct held_node *held)
{
    if (!held)
        return MARKING_NONE;
    return held->wholly && term->taints_held_nodes ? MARKING_TAINTED : MARKING_KEPT;
}

/* Returns when the marker changes by itself. */
static int64_t steer(struct marker *marker, enum marking wanted, int64_t now)
{
    if (wanted != marker->wanted)
        marker->wanted_since = now;
    marker->wanted = wanted;

    int64_t due = marker->wanted_since + (wanted > marker->marking ? MARK_AFTER : UNMARK_AFTER);

    if (now >= due)
        marker->marking = wanted;
    return marker->marking == wanted ? TIME_NEVER : due;
}

int64_t markers_review(struct markers *markers, struct arena *scratch, const struct map *held)
{
    struct term *term = markers->term;
    int64_t now = term_now(term);
    int64_t due = TIME_NEVER;
    struct map_entry *next = NULL;

    follow_all(markers, held);
    follow_all(markers, store_marked_nodes(term->replica.store));
    for (struct map_entry *entry = map_first(&markers->by_node); entry; entry = next) {
        const char *name = map_key(entry);
        struct marker *marker = map_value(entry);

        next = map_next(entry);
        due = min64(due, steer(marker, wanted_for(term, map_get(held, name)), now));
        if (marker->wanted || marker->marking || found_on(markers, name))
            chores_post(&markers->chores, scratch, name);
        else
            free(map_remove(&markers->by_node, name));
    }
    return due;
}
