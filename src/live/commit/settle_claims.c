/* The step of a permit that gives each open claim the volume or the node that the engine picked,
 * and waits until every claim of the gang is bound.
 *
 * Nothing that it writes is ever undone. A volume that turns out to be beyond its pod's reach needs
 * no check here: it changes the pod's shape, and the engine then cancels the placement. */
#include <string.h>

#include "api/storage/claims.h"
#include "base/arena.h"
#include "base/timestamp.h"
#include "live/commit/permits.h"
#include "live/objects.h"
#include "live/term.h"
#include "live/writer.h"
#include "model/cluster.h"

#define SETTLE_TIMEOUT (10 * MINUTE)
#define LOOK_INTERVAL 100

/* One claim that is not bound. */
struct errand {
    struct errand *next;
    struct permit *permit;
    const char *namespace;
    const char *claim;
    const char *node;
    const char *pick; /* As in the storage's picks; NULL for a claim that was not open. */
    struct write write;
    const char *version; /* Of the object that is written to, before the write. */
    bool written;
};

struct settling {
    struct permit *permit;
    struct errand *errands;
    struct alarm look;
};

static const struct store *store_of(const struct errand *errand)
{
    return errand->permit->term->replica.store;
}

static void write_annotation(struct json_writer *json, const struct object_ref *ref,
                             const char *key, const char *value)
{
    ref_open_metadata(json, ref);
    json_open_object(json, "annotations");
    json_write_string(json, key, value);
    json_close_object(json);
    json_close_object(json);
}

static void write_claim_ref(struct json_writer *json, const struct object_ref *claim)
{
    json_open_object(json, "spec");
    json_open_object(json, "claimRef");
    json_write_string(json, "apiVersion", "v1");
    json_write_string(json, "kind", claim->kind->name);
    json_write_string(json, "namespace", claim->namespace);
    json_write_string(json, "name", claim->name);
    json_write_string(json, "uid", claim->uid);
    json_close_object(json);
    json_close_object(json);
}

/* The version is a precondition, so nothing that another writer chose is overwritten. */
static bool compose(void *context, struct arena *arena, struct request *request)
{
    struct errand *errand = context;
    struct claim_view claim = store_find_claim(store_of(errand), errand->namespace, errand->claim);
    struct volume_view volume = store_find_volume(store_of(errand), errand->pick);
    const struct object_ref *target = *errand->pick ? &volume.ref : &claim.ref;
    struct buffer body = {0};
    struct json_writer json = {.out = &body};

    if (!claim.ref.kind || claim.stage != CLAIM_OPEN || (*errand->pick && !volume.is_free))
        return false;
    json_open_object(&json, NULL);
    if (*errand->pick) {
        write_annotation(&json, target, ANNOTATION_BOUND_BY_CONTROLLER, "yes");
        write_claim_ref(&json, &claim.ref);
    } else {
        write_annotation(&json, target, ANNOTATION_SELECTED_NODE, errand->node);
    }
    json_close_object(&json);
    errand->version = arena_strdup(errand->permit->arena, target->version);
    *request = ref_request(target, REQUEST_MERGE_PATCH, NULL, buffer_finish(&body, arena));
    return true;
}

static void on_reply(void *context, const struct reply *reply)
{
    struct errand *errand = context;
    /* The object has changed. The watch is about to show how. */
    bool stale = reply->status == STATUS_NOT_FOUND || reply->status == STATUS_CONFLICT;

    if (reply->outcome == REPLY_DONE)
        errand->written = true;
    else if (reply->transient || stale)
        writer_retry(errand->permit->term->writer, &errand->write, reply->retry_after);
    else
        permit_refuse(errand->permit, NULL, reply->message);
}

/* Returns whether a claim that looks open is so only until the write has come back by the watch. */
static bool is_on_its_way(const struct errand *errand, const struct claim_view *claim)
{
    if (!errand->written)
        return errand->write.state != WRITE_IDLE;
    if (!*errand->pick)
        return strcmp(claim->ref.version, errand->version) == 0;

    struct volume_view volume = store_find_volume(store_of(errand), errand->pick);

    return volume.ref.kind && strcmp(volume.ref.version, errand->version) == 0;
}

static void give_up(const struct errand *errand)
{
    struct arena *arena = errand->permit->arena;
    const char *why = errand->pick && *errand->pick
                          ? arena_printf(arena, "the claim %s did not get the volume %s",
                                         errand->claim, errand->pick)
                          : arena_printf(arena, "no volume was made for the claim %s on node %s",
                                         errand->claim, errand->node);

    permit_refuse(errand->permit, errand->node, why);
}

static void look(void *context)
{
    struct settling *settling = context;
    const struct errand *unbound = NULL;

    for (const struct errand *errand = settling->errands; errand; errand = errand->next) {
        struct claim_view claim =
            store_find_claim(store_of(errand), errand->namespace, errand->claim);

        /* If the claim has gone, its pod has an obstacle, and the engine is about to cancel. */
        if (claim.ref.kind && claim.stage == CLAIM_OPEN && !is_on_its_way(errand, &claim)) {
            give_up(errand);
            return;
        }
        if (claim.stage != CLAIM_BOUND)
            unbound = errand;
    }
    if (unbound)
        alarm_set(&settling->look, LOOK_INTERVAL);
    else
        permit_pass(settling->permit);
}

static void add_errand(struct settling *settling, const struct member *member,
                       const struct mount *mount)
{
    struct permit *permit = settling->permit;
    const struct map *picks = &permit->term->replica.cluster->storage.picks;
    const char *pick = mount->stage == CLAIM_OPEN ? map_get(picks, mount->claim) : NULL;
    struct errand *errand = arena_alloc(permit->arena, 1, sizeof(*errand));

    *errand = (struct errand){
        .next = settling->errands,
        .permit = permit,
        .namespace = member->pod.namespace,
        .claim = arena_strdup(permit->arena, mount_name(mount)),
        .node = member->node,
        .pick = arena_strdup(permit->arena, pick),
        .write = {.lane = LANE_PERMIT, .compose = compose, .answered = on_reply, .context = errand},
    };
    settling->errands = errand;
    if (pick)
        writer_add(permit->term->writer, &errand->write);
}

static void *begin(struct permit *permit)
{
    struct settling *settling = arena_alloc(permit->arena, 1, sizeof(*settling));
    struct map seen = {0};

    settling->permit = permit;
    settling->look =
        (struct alarm){.io = permit->term->replica.io, .ring = look, .context = settling};
    for (size_t i = 0; i < permit->member_count; i++) {
        const struct pod *pod = ref_find_pod(permit->term->replica.store, &permit->members[i].pod);

        for (size_t j = 0; pod && j < pod->facts.mounts.count; j++) {
            const struct mount *mount = &pod->facts.mounts.items[j];

            if (mount->stage != CLAIM_BOUND && !map_put(&seen, mount->claim, settling))
                add_errand(settling, &permit->members[i], mount);
        }
    }
    map_clear(&seen, NULL);
    if (!settling->errands)
        return NULL;
    permit_set_deadline(permit, SETTLE_TIMEOUT);
    alarm_set(&settling->look, LOOK_INTERVAL);
    return settling;
}

static void end(void *state)
{
    struct settling *settling = state;

    alarm_stop(&settling->look);
    for (struct errand *errand = settling->errands; errand; errand = errand->next)
        write_cancel(&errand->write);
}

const struct permit_step step_settle_claims = {
    .what = "its claims to be bound",
    .begin = begin,
    .end = end,
};
