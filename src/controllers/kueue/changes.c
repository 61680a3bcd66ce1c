/* What admission adds to a pod template: Kueue's labels, the node labels and tolerations of the
 * flavors, and whatever the admission checks ask for. */
#include <string.h>

#include "base/alloc.h"
#include "base/json.h"
#include "base/json_build.h"
#include "base/json_edit.h"
#include "controllers/kueue/dossier.h"

enum {
    LABEL_VALUE_MAX = 63
};

/* Changes have the shape of a podSetUpdate. These are its maps, and their places in a template. */
static const struct label maps[] = {
    {"labels", "metadata.labels"},
    {"annotations", "metadata.annotations"},
    {"nodeSelector", "spec.nodeSelector"},
};

static const char *as_label(const char *name)
{
    return strlen(name) <= LABEL_VALUE_MAX ? name : NULL;
}

static const struct json *own_update(const struct dossier *dossier, const char *set)
{
    const struct workload_record *workload = dossier->workload;
    struct arena *arena = dossier->arena;
    const struct json *labels = json_with_text(arena, NULL, LABEL_POD_SET, set);
    const struct json *annotations =
        json_with_text(arena, NULL, ANNOTATION_WORKLOAD, workload->kueue.record.name);

    labels = json_with_text(arena, labels, LABEL_LOCAL_QUEUE, as_label(workload->queue));
    labels = json_with_text(arena, labels, LABEL_CLUSTER_QUEUE, as_label(workload->cluster_queue));
    return json_with(arena, json_with(arena, NULL, "labels", labels), "annotations", annotations);
}

/* Returns the updates of one set, in the order in which they apply. The caller frees the list. */
static struct list find_updates(const struct dossier *dossier, const char *set)
{
    const struct workload_record *workload = dossier->workload;
    const struct json *check = json_first(json_get(dossier->report.status, "admissionChecks"));
    struct arena *arena = dossier->arena;
    struct list updates = {0};

    list_add(&updates, (void *)own_update(dossier, set));
    for (const struct grant *grant = workload->grants;
         grant < workload->grants + workload->grant_count; grant++) {
        const struct kueue_record *flavor =
            record_find(dossier->view->store, KIND_FLAVOR, NULL, grant->flavor);

        if (!flavor || strcmp(grant->set, set) != 0)
            continue;

        const struct json *spec = json_unpack(arena, flavor->spec);

        list_add(&updates,
                 (void *)json_with(arena, spec, "nodeSelector", json_get(spec, "nodeLabels")));
    }
    for (; check; check = json_next(check))
        list_add(&updates, (void *)find_item(json_get(check, "podSetUpdates"), "name", set));
    return updates;
}

static const struct json *tolerate(struct arena *arena, const struct json *template,
                                   const struct json *toleration)
{
    const struct json *given = json_at(template, "spec.tolerations");
    struct json *added = json_make(arena, JSON_ARRAY, NULL, 0);

    for (const struct json *one = json_first(given); one; one = json_next(one)) {
        if (json_equal(one, toleration))
            return template;
    }
    json_append(added, NULL, json_make_alias(arena, toleration));
    return json_with(arena, template, "spec.tolerations", json_joined(arena, given, added));
}

static const struct json *apply(struct arena *arena, const struct json *template,
                                const struct json *update)
{
    for (const struct label *map = maps; map < maps + ARRAY_LEN(maps); map++)
        template = json_with(
            arena, template, map->value,
            json_overlaid(arena, json_at(template, map->value), json_get(update, map->key)));
    for (const struct json *one = json_first(json_get(update, "tolerations")); one;
         one = json_next(one))
        template = tolerate(arena, template, one);
    return template;
}

const struct json *changes_apply(const struct dossier *dossier, const char *name,
                                 const struct json *template)
{
    struct list updates = find_updates(dossier, name);

    for (size_t i = 0; i < updates.count; i++)
        template = apply(dossier->arena, template, updates.items[i]);
    list_free(&updates);
    return template;
}

/* Labels are taken off one by one, since the Workload's copy may lack those of the job's own. */
static const struct json *unlabel(struct arena *arena, const struct json *metadata,
                                  const struct json *update, const char *key)
{
    for (const struct json *one = json_first(json_get(update, key)); one; one = json_next(one))
        metadata = json_with_key(arena, metadata, key,
                                 json_without(arena, json_get(metadata, key), json_key(one)));
    return metadata;
}

const struct json *changes_undo(const struct dossier *dossier, const struct workload_set *set,
                                const struct json *template)
{
    static const char *const restored[] = {"nodeSelector", "tolerations", "schedulingGates", NULL};
    struct arena *arena = dossier->arena;
    const struct json *original = json_get(json_unpack(arena, set->template), "spec");
    const struct json *metadata = json_get(template, "metadata");
    const struct json *spec = json_get(template, "spec");
    struct list updates = find_updates(dossier, set->name);

    for (size_t i = 0; i < updates.count; i++) {
        metadata = unlabel(arena, metadata, updates.items[i], "labels");
        metadata = unlabel(arena, metadata, updates.items[i], "annotations");
    }
    list_free(&updates);
    for (const char *const *key = restored; *key; key++)
        spec =
            json_with_key(arena, json_without(arena, spec, *key), *key, json_get(original, *key));
    return json_with(arena, json_with(arena, template, "metadata", metadata), "spec", spec);
}
