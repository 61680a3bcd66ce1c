/* Makes the PodGroup of a pod that names Volcano's scheduler and no group, and then names it on the
 * pod. A group that is there follows the minimum on the pods' controller. */
#include "api/volcano/implied.h"

#include <limits.h>
#include <string.h>

#include "api/groups.h"
#include "api/jobs/jobs.h"
#include "api/take_over.h"
#include "api/volcano/member.h"
#include "base/arena.h"
#include "base/json.h"
#include "base/json_build.h"
#include "base/json_edit.h"
#include "base/number.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "controllers/volcano/pod_group.h"
#include "controllers/volcano/volcano.h"

/* How long a pod waits for the watch to show its controller. */
#define OWNER_PATIENCE (3 * SECOND)

static void mark_first_member(struct marks *marks, const struct record *owner)
{
    struct arena *arena = arena_create();
    struct link link = {.dialect = &volcano_dialect, .name = implied_group_name(arena, owner->uid)};
    const struct group *group = group_find(marks->store, owner->namespace, &link);

    for (size_t i = 0; group && i < group->members.count; i++) {
        const struct record *pod = group->members.items[i];

        if (!pod->retired) {
            marks->add(marks, pod->namespace, pod->name, NULL);
            break;
        }
    }
    arena_destroy(arena);
}

static void notice(struct marks *marks, const struct record *before, const struct record *after)
{
    (void)before;
    if (!after)
        return;
    if (after->kind->id == KIND_POD && ((const struct pod_record *)after)->implied_group)
        marks->add(marks, after->namespace, after->name, NULL);
    if (after->kind->type == &pod_owner_type)
        mark_first_member(marks, after);
}

/* Returns the notes on the pod's controller. Sets `*awaited` if they may be yet to come. */
static struct notes notes_of_owner(const struct store *store, const struct pod_record *pod,
                                   bool *awaited)
{
    const struct controller *owner = &pod->controller;
    const struct kind *kind = owner->name ? kind_find(owner->api_version, owner->kind) : NULL;

    if (!kind || (kind->type != &pod_owner_type && kind->type != &job_type))
        return (struct notes){0};

    const struct record *record = record_find(store, kind->id, pod->record.namespace, owner->name);

    *awaited = !record || !uids_agree(record->uid, owner->uid);
    if (*awaited)
        return (struct notes){0};
    return kind->type == &job_type ? ((const struct group_record *)record)->declaration.notes
                                   : ((const struct pod_owner_record *)record)->notes;
}

/* Returns the value that the pod gives, else its controller; or NULL. */
static const char *value_of(const struct pod_record *pod, const struct notes *of_owner,
                            enum meaning meaning)
{
    const struct note *note = notes_find(&pod->spec.notes, meaning);

    note = note ? note : notes_find(of_owner, meaning);
    return note && *note->value ? note->value : NULL;
}

static int number_in(const char *value, int least, int otherwise)
{
    int64_t number = 0;

    return label_number(value, &number) && number >= least ? (int)min64(number, INT_MAX)
                                                           : otherwise;
}

static struct json *sizes(struct arena *arena, const struct pod_record *pod, int minimum)
{
    struct json *spec = json_of_pairs(arena, NULL);
    struct resource_sum sum = {.arena = arena};

    resource_sum_add(&sum, &pod->spec.shape->requests, minimum);
    json_add(arena, spec, "minMember", json_of_int(arena, minimum));
    json_add(arena, spec, "minResources", resource_sum_finish(&sum));
    return spec;
}

static const struct json *owner_reference(struct arena *arena, const struct pod_record *pod)
{
    struct controller owner = pod->controller;

    if (!owner.name)
        owner = (struct controller){"v1", "Pod", pod->record.name, pod->record.uid};

    struct json *reference = json_of_pairs(arena, "apiVersion", owner.api_version, "kind",
                                           owner.kind, "name", owner.name, "uid", owner.uid, NULL);

    json_append(reference, "controller", json_make_bool(arena, true, "true", 0));
    return reference;
}

static void order_group(struct orders *orders, const struct pod_record *pod,
                        const struct notes *of_owner, struct json *spec)
{
    struct arena *arena = orders->arena;
    const char *least = value_of(pod, of_owner, NOTE_MIN_MEMBERS);
    struct tier_rule rule = {
        .soft = text_compare(value_of(pod, of_owner, NOTE_TIER_MODE), "soft") == 0,
        .tier = number_in(value_of(pod, of_owner, NOTE_TIER), 0, -1),
    };
    struct object_ref ref = {.kind = &kinds[KIND_VOLCANO_GROUP],
                             .namespace = pod->record.namespace,
                             .name = pod->implied_group};
    struct json *metadata = json_of_pairs(arena, "name", ref.name, NULL);
    struct json *group = json_of_pairs(arena, "apiVersion", "scheduling.volcano.sh/v1beta1", "kind",
                                       ref.kind->name, NULL);

    /* A minimum that cannot be read goes on the group, which then says so and is Invalid. */
    if (least && !number_in(least, 1, 0))
        json_append(
            metadata, "annotations",
            json_of_pairs(arena, "scheduling." VOLCANO_KEY "group-min-member", least, NULL));
    json_add(arena, metadata, "ownerReferences", json_of_item(arena, owner_reference(arena, pod)));
    json_add(arena, spec, "queue", json_of_text(arena, value_of(pod, of_owner, NOTE_QUEUE)));
    json_add(arena, spec, "priorityClassName", json_of_text(arena, pod->spec.priority_class));
    json_add(arena, spec, "networkTopology", pod_group_topology(arena, &rule));
    json_append(group, "metadata", metadata);
    json_append(group, "spec", spec);
    orders_add(orders, ORDER_CREATE, ref, json_pack(arena, group))->may_exist = true;
}

static void order_annotation(struct orders *orders, const struct pod_record *pod)
{
    struct arena *arena = orders->arena;
    struct json *metadata = json_of_pairs(arena, "uid", pod->record.uid, NULL);

    json_append(metadata, "annotations",
                json_of_pairs(arena, ANNOTATION_GROUP_NAME, pod->implied_group, NULL));
    orders_add(orders, ORDER_PATCH, record_ref(&pod->record),
               json_pack(arena, json_with(arena, NULL, "metadata", metadata)));
}

static void reconcile(const struct view *view, struct orders *orders)
{
    const struct pod_record *pod = record_find(view->store, KIND_POD, view->namespace, view->name);

    if (!pod || !pod->group || pod->group->link.dialect != &volcano_dialect ||
        (pod->implied_group && !pod_record_is_live(pod)))
        return;

    bool awaited = false;
    struct notes of_owner = notes_of_owner(view->store, pod, &awaited);
    const struct group_record *group =
        record_find(view->store, KIND_VOLCANO_GROUP, view->namespace, pod->group->link.name);
    const char *least = value_of(pod, &of_owner, NOTE_MIN_MEMBERS);
    int minimum = number_in(least, 1, 1);

    if (!group && awaited && view->now < pod->record.created + OWNER_PATIENCE &&
        pod->record.created <= view->now + OWNER_PATIENCE) {
        orders_wake(orders, view->now + SECOND / 4);
        return;
    }
    if (!group && pod->implied_group)
        order_group(orders, pod, &of_owner, sizes(view->arena, pod, minimum));
    if (group && notes_find(&of_owner, NOTE_MIN_MEMBERS) && group->declaration.minimum != minimum &&
        !group->declaration.subgroups.count &&
        strcmp(group->record.name, implied_group_name(view->arena, pod->controller.uid)) == 0)
        pod_group_order_spec(orders, &group->record, sizes(view->arena, pod, minimum));
    if (pod->implied_group)
        order_annotation(orders, pod);
}

const struct controller_type volcano_group_controller = {
    .name = "Volcano PodGroups for plain pods",
    .system = TAKE_OVER_VOLCANO,
    .notice = notice,
    .reconcile = reconcile,
};
