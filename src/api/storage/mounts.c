#include "api/storage/mounts.h"

#include <string.h>

#include "api/pods/pods.h"
#include "api/pods/shapes.h"
#include "api/storage/claims.h"
#include "api/storage/storage_classes.h"
#include "base/arena.h"
#include "base/intern.h"
#include "base/json.h"

static const char *claim_name(struct arena *arena, const char *pod, const struct claim_use *use)
{
    return use->ephemeral ? arena_printf(arena, "%s-%s", pod, use->name) : use->name;
}

static const struct claim_spec *read_template(const struct reading *outer,
                                              const struct json *ephemeral)
{
    const struct json *template = field_object(outer->fields, ephemeral, "volumeClaimTemplate");

    if (!template || outer->store->mode != STORE_PLAN)
        return NULL;

    struct reading reading = reading_of(outer, template);
    struct claim_spec spec = claim_spec_read(&reading);

    return arena_copy(outer->record->arena, &spec, 1, sizeof(spec));
}

struct claim_uses claim_uses_read(const struct reading *reading)
{
    struct fields *fields = reading->fields;
    const struct json *volumes = field_objects(fields, reading->spec, "volumes");
    struct claim_use *uses = arena_alloc(fields->scratch, json_count(volumes), sizeof(*uses));
    size_t count = 0;

    for (const struct json *one = json_first(volumes); one; one = json_next(one)) {
        const struct json *claim = field_object(fields, one, "persistentVolumeClaim");
        const struct json *ephemeral = claim ? NULL : field_object(fields, one, "ephemeral");

        if (!claim && !ephemeral)
            continue;
        uses[count] = (struct claim_use){
            .name = reading_copy(reading, claim ? field_needed(fields, claim, "claimName")
                                                : field_needed(fields, one, "name")),
            .ephemeral = !claim,
            .template = read_template(reading, ephemeral),
        };
        tie_add(reading, KIND_CLAIM,
                claim_name(fields->scratch, reading->record->name, &uses[count++]));
    }
    return (struct claim_uses){arena_copy(reading->record->arena, uses, count, sizeof(*uses)),
                               count};
}

static void mount_volume(struct mount *mount, const struct volume_record *volume,
                         enum claim_stage stage)
{
    mount->stage = stage;
    mount->reach = volume->offer.reach;
    mount->driver = volume->driver;
    mount->volume = volume->handle;
}

/* The resolvers fill in a mount, and return why it cannot be used, as the end of a sentence; or
 * NULL. */

static const char *resolve_bound(const struct store *store, const struct claim_record *claim,
                                 struct mount *mount)
{
    const struct volume_record *volume = record_find(store, KIND_VOLUME, NULL, claim->volume);

    if (!claim->bound)
        return "is not bound yet (it lacks the annotation " ANNOTATION_BIND_COMPLETED ")";
    if (volume && !volume->record.fault) {
        mount_volume(mount, volume, CLAIM_BOUND);
        return NULL;
    }
    /* The watch may show a claim bound before the other one shows the volume made for it. */
    if (!volume && claim->selected && !claim->lost && store->mode == STORE_LIVE) {
        mount->stage = CLAIM_SETTLING;
        return NULL;
    }
    return arena_printf(store->scratch, "is bound to the volume %s, which %s", claim->volume,
                        volume ? "cannot be read" : "does not exist");
}

/* In a cluster, the API server or a controller writes the default into the claim. */
static const struct storage_class *class_of(const struct store *store,
                                            const struct claim_spec *spec)
{
    if (spec->need.traits.class)
        return record_find(store, KIND_STORAGE_CLASS, NULL, spec->need.traits.class);
    return spec->names_class || store->mode == STORE_LIVE ? NULL : storage_class_default(store);
}

/* `claim` is NULL for one that a controller has yet to make from `spec`. */
static const char *resolve_unbound(const struct store *store, const struct claim_spec *spec,
                                   const struct claim_record *claim, struct mount *mount)
{
    const struct storage_class *class = class_of(store, spec);

    if (class ? class->record.fault : spec->need.traits.class) {
        return arena_printf(store->scratch, "has the StorageClass %s, which %s",
                            spec->need.traits.class, class ? "cannot be read" : "does not exist");
    }
    if (!class || (!class->waits && (claim || !class->driver)))
        return "is not bound to a volume";
    storage_class_apply(store, class, &mount->need);
    mount->driver = class->driver;

    const struct volume_record *reserved = claim ? volume_reserved_for(store, claim) : NULL;

    if (reserved) {
        mount_volume(mount, reserved, CLAIM_SETTLING);
    } else if (!class->waits || (claim && claim->selected)) {
        /* Members on other nodes wait for a volume that they share, and then see where it is. */
        bool stays = class->waits && !need_spans_nodes(&mount->need);

        mount->stage = CLAIM_SETTLING;
        mount->reach = stays ? claim->selected : class->topologies;
    }
    return NULL;
}

static const char *resolve_claim(const struct store *store, const struct claim_record *claim,
                                 struct mount *mount)
{
    mount->need = claim->spec.need;
    if (claim->record.fault)
        return "cannot be read";
    if (claim->volume)
        return resolve_bound(store, claim, mount);
    return resolve_unbound(store, &claim->spec, claim, mount);
}

static bool is_made_for(const struct claim_record *claim, const struct record *pod)
{
    return claim->controller.name && strcmp(claim->controller.name, pod->name) == 0 &&
           uids_agree(claim->controller.uid, pod->uid);
}

static const char *resolve_use(const struct store *store, const struct record *pod,
                               const struct claim_use *use, const char *name, struct mount *mount)
{
    const struct claim_record *claim = record_find(store, KIND_CLAIM, pod->namespace, name);

    if (!claim && use->template) {
        mount->need = use->template->need;
        return resolve_unbound(store, use->template, NULL, mount);
    }
    if (!claim)
        return "does not exist";
    if (use->ephemeral && !is_made_for(claim, pod))
        return "belongs to something else";
    /* A pod that is bound goes on using it. */
    if (claim->record.gone_by && !((const struct pod_record *)pod)->node)
        return "is being deleted";
    return resolve_claim(store, claim, mount);
}

static bool has_claim(const struct mounts *mounts, const char *claim)
{
    for (size_t i = 0; i < mounts->count; i++) {
        if (mounts->items[i].claim == claim)
            return true;
    }
    return false;
}

struct obstacle mounts_derive(struct store *store, struct arena *arena, struct pod_record *pod)
{
    const struct record *record = &pod->record;
    struct mount *items = arena_alloc(arena, pod->spec.claims.count, sizeof(*items));
    struct obstacle obstacle = {0};

    pod->mounts = (struct mounts){.items = items};
    for (size_t i = 0; i < pod->spec.claims.count; i++) {
        const struct claim_use *use = &pod->spec.claims.items[i];
        const char *name = claim_name(store->scratch, record->name, use);
        const char *key = arena_printf(store->scratch, "%s/%s", record->namespace, name);
        struct mount mount = {.claim = intern(store->strings, arena, key)};
        const char *problem = resolve_use(store, record, use, name, &mount);

        if (!mount.volume)
            mount.volume = mount.claim;
        if (mount.reach && mount.reach->choice_count == 0)
            mount.reach = NULL;
        if (!problem && !has_claim(&pod->mounts, mount.claim))
            items[pod->mounts.count++] = mount;
        if (problem && !obstacle.message) {
            obstacle.reason = REASON_VOLUME_UNAVAILABLE;
            obstacle.message = arena_printf(arena, "pod %s needs the claim %s, which %s",
                                            record->name, name, problem);
        }
    }
    return obstacle;
}

const struct shape *mounts_narrow(struct store *store, struct arena *arena,
                                  const struct mounts *mounts, const struct shape *shape)
{
    for (size_t i = 0; i < mounts->count; i++) {
        if (mounts->items[i].reach)
            shape = shape_extend(store, arena, shape, mounts->items[i].reach, &(struct amounts){0});
    }
    return shape;
}

struct claim_view store_find_claim(const struct store *store, const char *namespace,
                                   const char *name)
{
    const struct claim_record *claim = record_find(store, KIND_CLAIM, namespace, name);
    struct mount mount = {0};

    if (!claim || claim->record.gone_by || resolve_claim(store, claim, &mount))
        return (struct claim_view){0};
    return (struct claim_view){record_ref(&claim->record), mount.stage};
}

struct volume_view store_find_volume(const struct store *store, const char *name)
{
    const struct volume_record *volume = record_find(store, KIND_VOLUME, NULL, name);

    if (!volume)
        return (struct volume_view){0};
    return (struct volume_view){record_ref(&volume->record), volume_is_free(store, volume)};
}
