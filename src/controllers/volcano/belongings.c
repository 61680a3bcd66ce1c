/* What a Job owns besides its pods and its plugins' objects: the PodGroup and the claims. */
#include <inttypes.h>
#include <string.h>

#include "api/pods/requests.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/json.h"
#include "base/json_build.h"
#include "base/json_writer.h"
#include "controllers/volcano/pass.h"
#include "controllers/volcano/pod_group.h"

static const struct json *owner_references(const struct pass *pass)
{
    struct object_ref owner = record_ref(&pass->job->group.record);
    struct buffer text = {0};
    struct json_writer json = {.out = &text};

    json_open_object(&json, NULL);
    order_write_owner(&json, &owner);
    json_close_object(&json);
    return json_get(json_unpack(pass->arena, buffer_finish(&text, pass->arena)), "ownerReferences");
}

struct json *belonging_begin(const struct pass *pass, enum kind_id kind, const char *name,
                             const struct json *labels, const struct json *annotations)
{
    struct arena *arena = pass->arena;
    struct json *metadata =
        json_of_pairs(arena, "namespace", pass->view->namespace, "name", name, NULL);
    struct buffer api_version = {0};

    kind_write_api_version(&api_version, &kinds[kind]);

    struct json *object = json_of_pairs(arena, "apiVersion", buffer_finish(&api_version, arena),
                                        "kind", kinds[kind].name, NULL);

    json_add(arena, metadata, "labels", labels);
    json_add(arena, metadata, "annotations", annotations);
    json_add(arena, metadata, "ownerReferences", owner_references(pass));
    json_append(object, "metadata", metadata);
    return object;
}

struct order *belonging_create(struct pass *pass, enum kind_id kind, const struct json *object)
{
    struct object_ref ref = {
        .kind = &kinds[kind],
        .namespace = pass->view->namespace,
        .name = json_string(json_at(object, "metadata.name")),
    };

    return orders_add(pass->orders, ORDER_CREATE, ref, json_pack(pass->arena, object));
}

const char *belongings_sizes(const struct pass *pass)
{
    const struct volcano_spec *spec = pass->spec;
    struct buffer text = {0};

    buffer_printf(&text, "%d", spec->minimum);
    for (size_t i = 0; i < spec->task_count; i++)
        buffer_printf(&text, " %d/%d", spec->tasks[i].minimum, spec->tasks[i].replicas);
    if (spec->priority_class)
        buffer_printf(&text, " %s", spec->priority_class);
    return buffer_finish(&text, pass->arena);
}

/* Volcano's names end in twelve random characters. These follow from the Job, so that a claim is
 * made once however often that is tried. */
static const char *claim_name(const struct pass *pass, size_t index)
{
    const struct record *job = &pass->job->group.record;
    uint64_t hash = UINT64_C(14695981039346656037); /* FNV-1a. */

    if (pass->spec->volumes[index].claim_name)
        return pass->spec->volumes[index].claim_name;
    for (const char *at = job->uid; *at; at++)
        hash = (hash ^ (unsigned char)*at) * UINT64_C(1099511628211);
    return arena_printf(pass->arena, "%s-pvc-%09" PRIx64 "%03zx", job->name, hash >> 28, index);
}

static void order_claim_names(struct pass *pass)
{
    struct arena *arena = pass->arena;
    struct object_ref ref = record_ref(&pass->job->group.record);
    struct buffer body = {0};
    struct json_writer json = {.out = &body};

    order_open(&json, ORDER_PATCH, &ref);
    json_close_object(&json);
    json_open_object(&json, "spec");
    json_open_array(&json, "volumes");
    for (size_t i = 0; i < pass->spec->volume_count; i++) {
        const struct volcano_volume *volume = &pass->spec->volumes[i];

        json_open_object(&json, NULL);
        json_write_string(&json, "mountPath", volume->path);
        json_write_string(&json, "volumeClaimName", claim_name(pass, i));
        if (volume->claim_spec)
            json_write_raw(&json, "volumeClaim", volume->claim_spec);
        json_close_object(&json);
    }
    json_close_array(&json);
    json_close_object(&json);
    json_close_object(&json);
    orders_add(pass->orders, ORDER_PATCH, ref, buffer_finish(&body, arena));
}

bool belongings_order_claims(struct pass *pass)
{
    bool is_alone = pass->orders->items.count == 0; /* Else the Job's version is about to change. */
    bool unnamed = false;
    bool missing = false;

    for (size_t i = 0; i < pass->spec->volume_count; i++) {
        const struct volcano_volume *volume = &pass->spec->volumes[i];
        const char *name = claim_name(pass, i);

        unnamed |= !volume->claim_name;
        if (!volume->claim_spec ||
            record_find(pass->view->store, KIND_CLAIM, pass->view->namespace, name))
            continue;

        struct json *claim = belonging_begin(pass, KIND_CLAIM, name, NULL, NULL);

        json_add(pass->arena, claim, "spec", json_unpack(pass->arena, volume->claim_spec));
        belonging_create(pass, KIND_CLAIM, claim);
        missing = true;
    }
    if (unnamed && is_alone)
        order_claim_names(pass);
    return unnamed || missing;
}

static const struct json *subgroup_policy(struct arena *arena, const struct volcano_task *task)
{
    struct json *policy = json_of_pairs(arena, "name", task->name, NULL);
    struct json *selector = json_of_pairs(arena, NULL);

    json_append(selector, "matchLabels",
                json_of_pairs(arena, VOLCANO_KEY "task-spec", task->name, NULL));
    json_append(policy, "labelSelector", selector);
    json_add(arena, policy, "matchLabelKeys",
             json_of_item(arena, json_of_text(arena, VOLCANO_KEY "partition-id")));
    json_add(arena, policy, "subGroupSize", json_of_int(arena, task->partition_size));
    json_add(arena, policy, "minSubGroups", json_of_int(arena, task->least_partitions));
    json_add(arena, policy, "networkTopology", pod_group_topology(arena, &task->partition_tier));
    return policy;
}

static const struct json *group_spec(const struct pass *pass)
{
    struct arena *arena = pass->arena;
    const struct volcano_spec *spec = pass->spec;
    const int *shares = volcano_job_share_minimum(pass->view->store, pass->job, arena);
    struct json *result =
        json_of_pairs(arena, "queue", spec->queue, "priorityClassName", spec->priority_class, NULL);
    struct json *roles = json_of_pairs(arena, NULL);
    struct json *subgroups = json_make(arena, JSON_ARRAY, NULL, 0);
    struct resource_sum sum = {.arena = arena};

    for (size_t i = 0; i < spec->task_count; i++) {
        const struct volcano_task *task = &spec->tasks[i];

        json_add(arena, roles, task->name, json_of_int(arena, task->minimum));
        resource_sum_add(&sum, &pass->job->sets[i].spec.shape->requests, shares[i]);
        if (task->partition_size)
            json_add(arena, subgroups, NULL, subgroup_policy(arena, task));
    }
    json_add(arena, result, "minMember", json_of_int(arena, spec->minimum));
    json_append(result, "minTaskMember", roles);
    json_add(arena, result, "minResources", resource_sum_finish(&sum));
    json_add(arena, result, "networkTopology", pod_group_topology(arena, &spec->tier));
    if (json_first(subgroups))
        json_append(result, "subGroupPolicy", subgroups);
    return result;
}

void belongings_order_group(struct pass *pass)
{
    struct arena *arena = pass->arena;
    const struct volcano_job *job = pass->job;
    const struct group_record *group = volcano_job_group(pass->view->store, job);

    if (group) {
        pod_group_order_spec(pass->orders, &group->record, group_spec(pass));
        return;
    }

    struct json *object =
        belonging_begin(pass, KIND_VOLCANO_GROUP, job->group_name, json_unpack(arena, job->labels),
                        json_unpack(arena, job->annotations));

    json_add(arena, object, "spec", group_spec(pass));
    belonging_create(pass, KIND_VOLCANO_GROUP, object);
}
