/* What is left of a real system: Muster takes over only once its programs have stopped, and what
 * then still points to them fails. */
#include "cli/check/inspection.h"

#include <string.h>

#include "api/kinds.h"
#include "api/take_over.h"
#include "base/arena.h"
#include "base/json.h"
#include "base/timestamp.h"

/* One list, looked through for one system. */
struct hunt {
    struct inspection *inspection;
    const struct system *system;
    const char *resource;
};

static const struct system *system_of(unsigned bit)
{
    return &systems[__builtin_ctz(bit)];
}

/* A Deployment's ReplicaSet has its name, a dash and a hash. */
static const char *how_to_stop(struct arena *arena, const struct json *pod)
{
    const struct json *owner = json_first(json_at(pod, "metadata.ownerReferences"));
    const char *namespace = text_at(pod, "metadata.namespace");
    const char *name = text_at(owner, "name");
    const char *dash = strrchr(name, '-');

    if (dash && strcmp(text_at(owner, "kind"), "ReplicaSet") == 0)
        return arena_printf(arena, "kubectl -n %s scale deployment %.*s --replicas=0", namespace,
                            (int)(dash - name), name);
    if (owner)
        return arena_printf(arena, "Stop the %s %s, which makes it.", text_at(owner, "kind"), name);
    return arena_printf(arena, "kubectl -n %s delete pod %s", namespace,
                        text_at(pod, "metadata.name"));
}

static void report_program(struct inspection *inspection, const struct json *pod, unsigned bit)
{
    struct arena *arena = inspection->arena;
    const char *name = system_of(bit)->name;

    inspection->alive |= bit;
    if (inspection->installation->take_over & bit)
        inspection_add(
            inspection, GRAVITY_OBSTACLE,
            arena_printf(arena, "The take-over of %s stays off while its pod %s/%s lives.", name,
                         text_at(pod, "metadata.namespace"), text_at(pod, "metadata.name")),
            how_to_stop(arena, pod));
    else
        inspection_add(inspection, GRAVITY_NOTE,
                       arena_printf(arena,
                                    "The cluster runs %s, whose jobs may take room that Muster "
                                    "holds for a gang.",
                                    name),
                       arena_printf(arena, "Add --take-over %s, or set taintHeldNodes.", name));
}

/* Returns the system whose kind of group a pod is in, or 0. */
static unsigned system_of_group(const struct json *pod)
{
    if (json_get(json_at(pod, "metadata.annotations"), "scheduling.k8s.io/group-name"))
        return TAKE_OVER_VOLCANO;
    if (json_get(json_at(pod, "metadata.labels"), "scheduling.x-k8s.io/pod-group"))
        return TAKE_OVER_COSCHEDULING;
    return 0;
}

static bool is_served(const struct installation *installation, const char *scheduler)
{
    for (size_t i = 0; i < installation->scheduler_names.count; i++) {
        if (strcmp(scheduler, installation->scheduler_names.items[i]) == 0)
            return true;
    }
    return take_over_of_scheduler(scheduler) & installation->take_over;
}

/* A system may have been installed under another name, or in kube-scheduler's place. */
static void inspect_member(struct inspection *inspection, const struct json *pod)
{
    struct arena *arena = inspection->arena;
    const char *scheduler = text_at(pod, "spec.schedulerName");
    unsigned bit = system_of_group(pod) & inspection->installation->take_over;

    if (!bit || is_served(inspection->installation, scheduler))
        return;

    const char *problem = arena_printf(
        arena, "Pods in groups of %s name the scheduler %s, which Muster would not serve.",
        system_of(bit)->name, scheduler);

    if (strcmp(scheduler, "default-scheduler") == 0)
        inspection_add(inspection, GRAVITY_NOTE, problem,
                       "Give their templates schedulerName: muster, or set gangs.allGpuJobs.");
    else
        inspection_add(inspection, GRAVITY_OBSTACLE, problem,
                       arena_printf(arena, "Add --scheduler-name %s.", scheduler));
}

void inspect_pod(struct inspection *inspection, const struct json *pod)
{
    const char *phase = text_at(pod, "status.phase");
    unsigned bit =
        take_over_of_program(text_at(json_first(json_at(pod, "spec.containers")), "image"),
                             text_at(pod, "metadata.labels.app"));

    if (strcmp(phase, "Succeeded") == 0 || strcmp(phase, "Failed") == 0)
        return;
    if (bit)
        report_program(inspection, pod, bit);
    else
        inspect_member(inspection, pod);
}

static void take_lease(void *context, const struct json *lease)
{
    const struct hunt *hunt = context;
    struct arena *arena = hunt->inspection->arena;
    struct io *io = remote_io(hunt->inspection->remote);
    const char *holder = text_at(lease, "spec.holderIdentity");
    int64_t seconds = MINUTE / SECOND;
    int64_t renewed = io->wall(io);
    struct error err;

    (void)json_int(json_at(lease, "spec.leaseDurationSeconds"), &seconds);
    (void)timestamp_parse(text_at(lease, "spec.renewTime"), &renewed, &err);
    if (*holder && (io->wall(io) - renewed) / SECOND < seconds)
        inspection_add(
            hunt->inspection, GRAVITY_OBSTACLE,
            arena_printf(arena, "The take-over of %s stays off while its Lease %s/%s is held.",
                         hunt->system->name, text_at(lease, "metadata.namespace"),
                         text_at(lease, "metadata.name")),
            arena_printf(arena, "Stop its holder, %s, and let the Lease run out.", holder));
}

static void inspect_leases(struct hunt *hunt)
{
    struct request request = remote_request(&kinds[KIND_LEASE], REQUEST_LIST, NULL, NULL);

    for (const char *const *name = hunt->system->leases; *name; name++) {
        request.query =
            arena_printf(hunt->inspection->arena, "fieldSelector=metadata.name%%3D%s", *name);
        inspection_list(hunt->inspection, &request, take_lease, hunt);
    }
}

static void report_leftover(const struct hunt *hunt, const struct json *object, const char *harm)
{
    struct arena *arena = hunt->inspection->arena;
    const char *name = text_at(object, "metadata.name");

    inspection_add(hunt->inspection, GRAVITY_OBSTACLE,
                   arena_printf(arena, "%s/%s belongs to %s: %s.", hunt->resource, name,
                                hunt->system->name, harm),
                   arena_printf(arena, "kubectl delete %s %s", hunt->resource, name));
}

static void take_webhooks(void *context, const struct json *configuration)
{
    const struct hunt *hunt = context;
    const struct json *hook = json_first(json_get(configuration, "webhooks"));

    for (; hook && !object_is_musters(configuration); hook = json_next(hook)) {
        if (strstr(text_at(hook, "name"), hunt->system->name) ||
            strstr(text_at(hook, "clientConfig.service.name"), hunt->system->name))
            report_leftover(hunt, configuration,
                            "it would act beside Muster's webhook, and refuse jobs once it stops");
    }
}

static void take_api_service(void *context, const struct json *service)
{
    const struct hunt *hunt = context;

    if (json_at(service, "spec.service") &&
        strstr(text_at(service, "spec.group"), hunt->system->name))
        report_leftover(hunt, service, "once that stops, no namespace could be deleted");
}

static void hunt_through(struct hunt *hunt, const char *group, const char *resource,
                         remote_take *take)
{
    struct request request = {.group = group, .version = "v1", .resource = resource};

    hunt->resource = resource;
    inspection_list(hunt->inspection, &request, take, hunt);
}

void inspect_incumbents(struct inspection *inspection)
{
    static const char admission[] = "admissionregistration.k8s.io";

    for (const struct system *system = systems; system < systems + SYSTEM_COUNT; system++) {
        struct hunt hunt = {.inspection = inspection, .system = system};

        if (!(inspection->installation->take_over & system->bit))
            continue;
        if (!(inspection->alive & system->bit))
            inspect_leases(&hunt);
        hunt_through(&hunt, admission, "mutatingwebhookconfigurations", take_webhooks);
        hunt_through(&hunt, admission, "validatingwebhookconfigurations", take_webhooks);
        hunt_through(&hunt, "apiregistration.k8s.io", "apiservices", take_api_service);
    }
}
