/* Makes the PodGroup of a pod that names Volcano's scheduler and no group, and then names it on the
 * pod. A group that is there follows the minimum on the pods' controller. */
#include "api/volcano/implied.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "api/dialects/volcano.h"
#include "api/gangs/groups.h"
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

static const struct group *find_group(const struct store *store, const char *namespace,
                                      const char *name)
{
    return group_find(store, namespace, &(struct link){.dialect = &volcano_dialect, .name = name});
}

static void mark_first_member(struct marks *marks, const char *namespace, const char *name)
{
    const struct group *group = find_group(marks->store, namespace, name);

    for (size_t i = 0; group && i < group->members.count; i++) {
        const struct record *pod = group->members.items[i];

        if (!pod->retired && pod_record_is_live(group->members.items[i])) {
            marks->add(marks, pod->namespace, pod->name, NULL);
            return;
        }
    }
}

static bool is_implied(const struct record *record)
{
    return record->kind->id == KIND_VOLCANO_GROUP &&
           ((const struct volcano_group *)record)->implied_by.name;
}

static void notice(struct marks *marks, const struct record *before, const struct record *after)
{
    if (!after && is_implied(before))
        mark_first_member(marks, before->namespace, before->name);
    if (after && after->kind->id == KIND_POD && ((const struct pod_record *)after)->implied_group)
        marks->add(marks, after->namespace, after->name, NULL);
    if (after && after->kind->type == &pod_owner_type)
        mark_first_member(marks, after->namespace,
                          implied_group_name(marks->store->scratch, after->uid));
}

/* Returns the ReplicaSet or StatefulSet that `owner` names, or NULL. */
static const struct pod_owner_record *find_set(const struct store *store, const char *namespace,
                                               const struct controller *owner)
{
    const struct kind *kind = owner->name ? kind_find(owner->api_version, owner->kind) : NULL;
    const struct pod_owner_record *set = kind && kind->type == &pod_owner_type
                                             ? record_find(store, kind->id, namespace, owner->name)
                                             : NULL;

    return set && uids_agree(set->record.uid, owner->uid) ? set : NULL;
}

static bool has_live_owner(const struct store *store, const struct pod_record *pod)
{
    const struct pod_owner_record *set = find_set(store, pod->record.namespace, &pod->controller);

    return set && !set->record.gone_by;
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
                             .name = pod->group->link.name};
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

/* It may have been given the group's name already. */
static bool is_in_implied_group(const struct pod_record *pod, struct arena *arena)
{
    const char *uid = pod->controller.name ? pod->controller.uid : pod->record.uid;

    return pod->group && pod->group->link.dialect == &volcano_dialect &&
           strcmp(pod->group->link.name, implied_group_name(arena, uid)) == 0;
}

static void reconcile(const struct view *view, struct orders *orders)
{
    const struct pod_record *pod = record_find(view->store, KIND_POD, view->namespace, view->name);

    if (!pod || !pod_record_is_live(pod) || !is_in_implied_group(pod, view->arena))
        return;

    bool awaited = false;
    struct notes of_owner = notes_of_owner(view->store, pod, &awaited);
    const struct group_record *group =
        record_find(view->store, KIND_VOLCANO_GROUP, view->namespace, pod->group->link.name);
    int minimum = number_in(value_of(pod, &of_owner, NOTE_MIN_MEMBERS), 1, 1);

    /* The server's clock may be ahead, which must not lengthen the wait. */
    if (!group && awaited && llabs(view->now - pod->record.created) < OWNER_PATIENCE) {
        orders_wake(orders, view->now + SECOND / 4);
        return;
    }
    /* A group that goes with the pod's controller is not made again. */
    if (!group && (pod->implied_group || has_live_owner(view->store, pod)))
        order_group(orders, pod, &of_owner, sizes(view->arena, pod, minimum));
    if (group && notes_find(&of_owner, NOTE_MIN_MEMBERS) && group->declaration.minimum != minimum &&
        !group->declaration.subgroups.count)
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

static void notice_idle(struct marks *marks, const struct record *before,
                        const struct record *after)
{
    const struct record *record = after ? after : before;
    const struct pod_record *pod = (const struct pod_record *)record;

    if (is_implied(record))
        marks->add(marks, record->namespace, record->name, NULL);
    if (record->kind->type == &pod_owner_type)
        marks->add(marks, record->namespace, implied_group_name(marks->store->scratch, record->uid),
                   NULL);
    if (!after && record->kind->id == KIND_POD && pod->spec.link.dialect == &volcano_dialect)
        marks->add(marks, record->namespace, pod->spec.link.name, NULL);
}

/* Each rollout leaves a ReplicaSet behind, whose group would count in its Queue for good. */
static void delete_if_idle(const struct view *view, struct orders *orders)
{
    const struct volcano_group *object =
        record_find(view->store, KIND_VOLCANO_GROUP, view->namespace, view->name);
    const struct group *group = find_group(view->store, view->namespace, view->name);
    const struct pod_owner_record *owner =
        object ? find_set(view->store, view->namespace, &object->implied_by) : NULL;

    if (owner && owner->idle && !object->group.record.gone_by && (!group || !group->members.count))
        orders_add(orders, ORDER_DELETE, record_ref(&object->group.record), NULL);
}

const struct controller_type volcano_idle_group_controller = {
    .name = "Volcano PodGroups of idle controllers",
    .system = TAKE_OVER_VOLCANO,
    .notice = notice_idle,
    .reconcile = delete_if_idle,
};
