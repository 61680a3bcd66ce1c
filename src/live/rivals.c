#include "live/rivals.h"

#include <stdlib.h>
#include <string.h>

#include "api/store.h"
#include "api/take_over.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/json.h"
#include "base/list.h"
#include "base/log.h"
#include "base/map.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "kube/alarm.h"
#include "kube/client.h"
#include "kube/follower.h"
#include "live/term.h"

/* One Lease, in one namespace. */
struct sighting {
    int64_t renewed; /* By its holder's clock. */
    int64_t ends;    /* By the monotonic clock. */
};

/* The Leases of one name, in whichever namespace. */
struct lookout {
    const struct replica *replica;
    const struct system *system;
    const char *name;
    struct follower *follower;
    bool was_loaded;
    struct map sightings; /* By namespace. */
};

struct rivals {
    const struct replica *replica;
    struct arena *arena;
    unsigned wanted;
    bool regardless;
    struct list lookouts;
    unsigned reported; /* The systems whose state is in the log. */
    unsigned in_force;
};

static const char *namespace_of(const struct json *lease)
{
    const char *namespace = json_string(json_at(lease, "metadata.namespace"));

    return namespace ? namespace : "";
}

static void on_remove(void *context, const struct json *lease)
{
    struct lookout *lookout = context;

    free(map_remove(&lookout->sightings, namespace_of(lease)));
    alarm_set_sooner(lookout->replica->step, 0);
}

/* Clocks are compared only at first sight. After that a renewal is a sign of life, whatever time it
 * gives. A Lease that a new list no longer has runs out by itself. */
static void on_put(void *context, const struct json *lease)
{
    struct lookout *lookout = context;
    struct io *io = lookout->replica->io;
    const char *holder = json_string(json_at(lease, "spec.holderIdentity"));
    const char *renew_time = json_string(json_at(lease, "spec.renewTime"));
    struct sighting *known = map_get(&lookout->sightings, namespace_of(lease));
    int64_t seconds = 0;
    int64_t renewed = io->wall(io);
    struct error err;

    if (!holder || !holder[0]) {
        on_remove(lookout, lease);
        return;
    }
    if (!json_int(json_at(lease, "spec.leaseDurationSeconds"), &seconds) || seconds < 1)
        seconds = MINUTE / SECOND;
    if (renew_time)
        (void)timestamp_parse(renew_time, &renewed, &err);
    if (known && known->renewed == renewed)
        return;

    int64_t age = known && renewed > known->renewed ? 0 : max64(io->wall(io) - renewed, 0);
    struct sighting *sighting = xcalloc(1, sizeof(*sighting));

    sighting->renewed = renewed;
    sighting->ends = io->monotonic(io) + seconds * SECOND - age;
    free(map_put(&lookout->sightings, namespace_of(lease), sighting));
    alarm_set_sooner(lookout->replica->step, 0);
}

static void on_loaded(void *context)
{
    struct lookout *lookout = context;

    lookout->was_loaded = true;
    alarm_set_sooner(lookout->replica->step, 0);
}

static void look_out(struct rivals *rivals, const struct system *system, const char *name)
{
    static const struct follow_handlers handlers = {
        .put = on_put, .remove = on_remove, .list_end = on_loaded, .absent = on_loaded};
    const struct kind *kind = &kinds[KIND_LEASE];
    struct lookout *lookout = arena_alloc(rivals->arena, 1, sizeof(*lookout));
    struct follow_target target = {
        .group = kind->group,
        .versions = kind->versions,
        .resource = kind->plural,
        .field_selector = arena_printf(rivals->arena, "metadata.name=%s", name),
    };

    *lookout = (struct lookout){.replica = rivals->replica, .system = system, .name = name};
    lookout->follower = follower_create(rivals->replica->client, &target, &handlers, lookout);
    list_add(&rivals->lookouts, lookout);
}

struct rivals *rivals_create(const struct replica *replica, unsigned wanted, bool regardless)
{
    struct rivals *rivals = xcalloc(1, sizeof(*rivals));

    rivals->replica = replica;
    rivals->arena = arena_create();
    rivals->wanted = wanted;
    rivals->regardless = regardless;
    for (const struct system *system = systems; system < systems + SYSTEM_COUNT; system++) {
        if (regardless || !(system->bit & rivals->wanted))
            continue;
        for (const char *const *name = system->leases; *name; name++)
            look_out(rivals, system, *name);
    }
    return rivals;
}

void rivals_destroy(struct rivals *rivals)
{
    if (!rivals)
        return;
    for (size_t i = 0; i < rivals->lookouts.count; i++) {
        struct lookout *lookout = rivals->lookouts.items[i];

        follower_destroy(lookout->follower);
        map_clear(&lookout->sightings, free);
    }
    list_free(&rivals->lookouts);
    arena_destroy(rivals->arena);
    free(rivals);
}

bool rivals_are_known(const struct rivals *rivals)
{
    for (size_t i = 0; i < rivals->lookouts.count; i++) {
        const struct lookout *lookout = rivals->lookouts.items[i];

        if (!lookout->was_loaded && follower_problem_status(lookout->follower) != STATUS_FORBIDDEN)
            return false;
    }
    return true;
}

static bool write_held_lease(const struct lookout *lookout, struct buffer *why)
{
    struct io *io = lookout->replica->io;

    if (!lookout->was_loaded) {
        buffer_printf(why, "its Lease %s cannot be read", lookout->name);
        return true;
    }
    for (struct map_entry *entry = map_first(&lookout->sightings); entry; entry = map_next(entry)) {
        int64_t left = ((struct sighting *)map_value(entry))->ends - io->monotonic(io);

        if (left > 0) {
            buffer_printf(why, "it holds the Lease %s/%s", map_key(entry), lookout->name);
            alarm_set_sooner(lookout->replica->step, left);
            return true;
        }
    }
    return false;
}

static bool write_sign_of_life(const struct rivals *rivals, const struct system *system,
                               struct buffer *why)
{
    const char *pod = store_rival_pod(rivals->replica->store, system->bit);

    if (pod) {
        buffer_printf(why, "its pod %s is alive", pod);
        return true;
    }
    for (size_t i = 0; i < rivals->lookouts.count; i++) {
        const struct lookout *lookout = rivals->lookouts.items[i];

        if (lookout->system == system && write_held_lease(lookout, why))
            return true;
    }
    return false;
}

static void review(struct rivals *rivals, const struct system *system)
{
    struct buffer why = {0};
    bool alive = !rivals->regardless && write_sign_of_life(rivals, system, &why);
    unsigned in_force = alive ? rivals->in_force & ~system->bit : rivals->in_force | system->bit;

    if (in_force != rivals->in_force || !(rivals->reported & system->bit))
        log_write(rivals->replica->log, alive ? LOG_WARNING : LOG_INFO,
                  alive ? "take-over stays off while the real system is alive" : "take-over is on",
                  "system", system->name, "why", alive ? buffer_text(&why) : NULL, NULL);
    rivals->in_force = in_force;
    rivals->reported |= system->bit;
    buffer_free(&why);
}

unsigned rivals_review(struct rivals *rivals)
{
    for (size_t i = 0; i < SYSTEM_COUNT; i++) {
        if (systems[i].bit & rivals->wanted)
            review(rivals, &systems[i]);
    }
    return rivals->in_force;
}
