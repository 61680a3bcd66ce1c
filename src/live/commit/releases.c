#include "live/commit/releases.h"

#include <stdlib.h>
#include <string.h>

#include "api/devices/allocation.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/list.h"
#include "base/log.h"
#include "base/map.h"
#include "live/objects.h"
#include "live/term.h"
#include "live/writer.h"

/* It is sent until the claim's version changes, even if the pod gets room again: that is the only
 * way to be sure of a write whose answer was lost. */
struct claim_release {
    struct arena *arena;
    struct term *term;
    struct claim_step step;
    struct write write;
};

struct releases {
    struct term *term;
    struct arena *scratch;
    struct map by_key;
};

struct releases *releases_create(struct term *term)
{
    struct releases *releases = xcalloc(1, sizeof(*releases));

    releases->term = term;
    releases->scratch = arena_create();
    return releases;
}

static void free_release(void *value)
{
    struct claim_release *release = value;

    write_cancel(&release->write);
    arena_destroy(release->arena);
}

void releases_destroy(struct releases *releases)
{
    map_clear(&releases->by_key, free_release);
    arena_destroy(releases->scratch);
    free(releases);
}

struct request claim_step_request(const struct claim_step *step)
{
    return ref_request(&step->claim, REQUEST_MERGE_PATCH, step->subresource, step->body);
}

static bool compose(void *context, struct arena *arena, struct request *request)
{
    (void)arena;
    *request = claim_step_request(&((struct claim_release *)context)->step);
    return true;
}

static void on_reply(void *context, const struct reply *reply)
{
    struct claim_release *release = context;
    const struct object_ref *claim = &release->step.claim;
    const struct log *log = release->term->replica.log;

    if (reply->outcome == REPLY_DONE) {
        log_write(log, LOG_INFO, "released a device claim", "namespace", claim->namespace, "claim",
                  claim->name, NULL);
    } else if (reply->status != STATUS_NOT_FOUND && reply->status != STATUS_CONFLICT) {
        log_write(log, LOG_WARNING, "cannot release a device claim", "error", reply->message, NULL);
        writer_retry(release->term->writer, &release->write, reply->retry_after);
    }
}

static void post(struct releases *releases, const struct claim_step *step)
{
    const char *key =
        arena_printf(releases->scratch, "%s/%s", step->claim.namespace, step->claim.name);

    if (map_get(&releases->by_key, key))
        return;

    struct arena *arena = arena_create();
    struct claim_release *release = arena_alloc(arena, 1, sizeof(*release));

    *release = (struct claim_release){
        .arena = arena,
        .term = releases->term,
        .step = *step,
        .write = {.lane = LANE_PERMIT,
                  .compose = compose,
                  .answered = on_reply,
                  .context = release},
    };
    release->step.claim = ref_copy(arena, step->claim);
    release->step.body = arena_strdup(arena, step->body);
    map_put(&releases->by_key, key, release);
    writer_add(releases->term->writer, &release->write);
}

bool releases_cover(const struct releases *releases, const char *key)
{
    const struct claim_release *release = map_get(&releases->by_key, key);
    const char *version = release ? claim_version(releases->term->replica.store, key) : NULL;

    return version && strcmp(version, release->step.claim.version) == 0;
}

void releases_step(struct releases *releases)
{
    struct list steps = {0};

    for (struct map_entry *next = map_first(&releases->by_key); next;) {
        const char *key = map_key(next);

        next = map_next(next);
        if (!releases_cover(releases, key))
            free_release(map_remove(&releases->by_key, key));
    }
    claims_list_releases(releases->term->replica.store, releases->scratch, &steps);
    for (size_t i = 0; i < steps.count; i++)
        post(releases, steps.items[i]);
    list_free(&steps);
    arena_reset(releases->scratch);
}
