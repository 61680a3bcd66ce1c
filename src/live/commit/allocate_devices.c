/* The step of a permit that writes the devices which the engine chose into the gang's claims, and
 * waits until the store shows each claim allocated and reserved for its pods.
 *
 * It undoes nothing: if the placement is given up, releases.h frees what was written. */
#include <string.h>

#include "api/devices/allocation.h"
#include "base/arena.h"
#include "base/log.h"
#include "base/timestamp.h"
#include "live/commit/permits.h"
#include "live/commit/releases.h"
#include "live/objects.h"
#include "live/term.h"
#include "live/writer.h"
#include "model/ledger.h"
#include "model/pod.h"

#define ALLOCATE_TIMEOUT MINUTE
#define TIMEOUT_PER_CLAIM 100
#define LOOK_INTERVAL 25

/* One claim. */
struct allotment {
    struct allocating *allocating;
    const char *key;
    struct list members; /* Each a `struct member` that has the claim. */
    struct write write;
    const char *sent;   /* The version that the last patch was for, or NULL. */
    bool is_protecting; /* That patch adds the finalizer. */
    bool goes_unprotected;
    bool settled;
};

struct allocating {
    struct permit *permit;
    struct map allotments; /* By key. */
    struct alarm look;
};

static void start_clock(struct allocating *allocating)
{
    int64_t claims = (int64_t)map_count(&allocating->allotments);

    permit_set_deadline(allocating->permit, ALLOCATE_TIMEOUT + claims * TIMEOUT_PER_CLAIM);
}

static struct claim_step next_step(const struct allotment *allotment, struct arena *arena)
{
    const struct term *term = allotment->allocating->permit->term;
    struct list pods = {.items = arena_alloc(arena, allotment->members.count, sizeof(void *))};

    for (size_t i = 0; i < allotment->members.count; i++) {
        const struct member *member = allotment->members.items[i];
        struct pod *pod = ref_find_pod(term->replica.store, &member->pod);

        if (pod && pod->hold)
            pods.items[pods.count++] = pod;
    }
    /* If a pod has lost its room, the engine is about to cancel. */
    if (pods.count < allotment->members.count || releases_cover(term->releases, allotment->key))
        return (struct claim_step){.need = CLAIM_NEEDS_TIME};
    return claim_next_step(term->replica.store, arena, allotment->key, &pods,
                           !allotment->goes_unprotected);
}

static bool compose(void *context, struct arena *arena, struct request *request)
{
    struct allotment *allotment = context;
    struct claim_step step = next_step(allotment, arena);

    start_clock(allotment->allocating);
    if (step.need != CLAIM_NEEDS_PATCH)
        return false;
    allotment->sent = arena_strdup(allotment->allocating->permit->arena, step.claim.version);
    allotment->is_protecting = !step.subresource;
    *request = claim_step_request(&step);
    return true;
}

/* The server keeps a claim's opaque parameters byte for byte, but writes them anew to apply any
 * patch. If they had spaces, it then finds that the spec has changed. Only the status is left. */
static void go_unprotected(struct allotment *allotment)
{
    allotment->goes_unprotected = true;
    log_write(allotment->allocating->permit->term->replica.log, LOG_WARNING,
              "a device claim takes no finalizer, so nothing stops its deletion while it is in use",
              "claim", allotment->key, NULL);
}

static void on_reply(void *context, const struct reply *reply)
{
    struct allotment *allotment = context;
    struct permit *permit = allotment->allocating->permit;
    /* The claim has changed. The watch is about to show how. */
    bool stale = reply->status == STATUS_NOT_FOUND || reply->status == STATUS_CONFLICT;

    if (reply->outcome == REPLY_DONE || stale)
        return;
    if (reply->status == STATUS_INVALID && allotment->is_protecting) {
        go_unprotected(allotment);
    } else if (!reply->transient) {
        permit_refuse(permit, NULL, reply->message);
        return;
    }
    allotment->sent = NULL;
    writer_retry(permit->term->writer, &allotment->write, reply->retry_after);
}

static bool is_on_its_way(const struct allotment *allotment)
{
    const struct store *store = allotment->allocating->permit->term->replica.store;

    if (allotment->write.state != WRITE_IDLE)
        return true;

    const char *version = allotment->sent ? claim_version(store, allotment->key) : NULL;

    return version && strcmp(version, allotment->sent) == 0;
}

/* Returns why the placement cannot go on, in the permit's arena, or NULL. */
static const char *advance(struct allotment *allotment, struct arena *scratch)
{
    struct permit *permit = allotment->allocating->permit;
    struct claim_step step = next_step(allotment, scratch);

    allotment->settled = step.need == CLAIM_NEEDS_NOTHING;
    if (step.need == CLAIM_NEEDS_PATCH)
        writer_add(permit->term->writer, &allotment->write);
    if (step.need == CLAIM_NEEDS_TIME)
        start_clock(allotment->allocating);
    return arena_strdup(permit->arena, step.why);
}

static void look(void *context)
{
    struct allocating *allocating = context;
    struct arena *scratch = arena_create();
    const char *why = NULL;
    bool settled = true;

    for (struct map_entry *at = map_first(&allocating->allotments); at && !why; at = map_next(at)) {
        struct allotment *allotment = map_value(at);

        if (!is_on_its_way(allotment))
            why = advance(allotment, scratch);
        settled &= allotment->settled;
    }
    arena_destroy(scratch);
    if (why)
        permit_refuse(allocating->permit, NULL, why);
    else if (settled)
        permit_pass(allocating->permit);
    else
        alarm_set(&allocating->look, LOOK_INTERVAL);
}

static void add_use(struct allocating *allocating, const struct member *member, const char *key)
{
    struct arena *arena = allocating->permit->arena;
    struct allotment *allotment = map_get(&allocating->allotments, key);

    if (!allotment) {
        allotment = arena_alloc(arena, 1, sizeof(*allotment));
        allotment->allocating = allocating;
        allotment->key = arena_strdup(arena, key);
        allotment->write = (struct write){
            .lane = LANE_PERMIT, .compose = compose, .answered = on_reply, .context = allotment};
        map_put(&allocating->allotments, key, allotment);
    }
    list_add(&allotment->members, (void *)member);
}

static void *begin(struct permit *permit)
{
    struct allocating *allocating = arena_alloc(permit->arena, 1, sizeof(*allocating));

    allocating->permit = permit;
    allocating->look =
        (struct alarm){.io = permit->term->replica.io, .ring = look, .context = allocating};
    for (size_t i = 0; i < permit->member_count; i++) {
        const struct pod *pod = ref_find_pod(permit->term->replica.store, &permit->members[i].pod);

        for (size_t j = 0; pod && j < pod->facts.claims.count; j++) {
            if (pod->facts.claims.items[j].key)
                add_use(allocating, &permit->members[i], pod->facts.claims.items[j].key);
        }
    }
    if (map_count(&allocating->allotments) == 0)
        return NULL;
    alarm_set(&allocating->look, 0);
    return allocating;
}

static void end_allotment(void *value)
{
    struct allotment *allotment = value;

    write_cancel(&allotment->write);
    list_free(&allotment->members);
}

static void end(void *state)
{
    struct allocating *allocating = state;

    alarm_stop(&allocating->look);
    map_clear(&allocating->allotments, end_allotment);
}

const struct permit_step step_allocate_devices = {
    .what = "its devices to be allocated",
    .begin = begin,
    .end = end,
};
