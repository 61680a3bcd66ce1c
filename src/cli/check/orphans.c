/* Objects on which only the real system acts. */
#include "cli/check/inspection.h"

#include "api/take_over.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/json.h"

#define IN_A_QUEUE "labelSelector=kueue.x-k8s.io%2Fqueue-name"
#define UNQUEUE "Take the queue label off them, or keep Kueue."

static const struct orphan {
    enum take_over system;
    const char *group;
    const char *versions[3]; /* Ends with NULL. */
    const char *resource;
    const char *query;
    const char *fix;
} orphans[] = {
    {TAKE_OVER_VOLCANO,
     "batch.volcano.sh",
     {"v1alpha1"},
     "cronjobs",
     NULL,
     "Have a CronJob of Kubernetes submit their Jobs, or keep Volcano."},
    {TAKE_OVER_VOLCANO,
     "flow.volcano.sh",
     {"v1alpha1"},
     "jobflows",
     NULL,
     "Let them finish and delete them, or keep Volcano."},
    {TAKE_OVER_KUEUE,
     "kueue.x-k8s.io",
     {"v1beta2", "v1beta1"},
     "multikueueclusters",
     NULL,
     "Keep Kueue in this cluster; Muster can take over those that run the jobs."},
    {TAKE_OVER_KUEUE,
     "kueue.x-k8s.io",
     {"v1beta2", "v1beta1"},
     "provisioningrequestconfigs",
     NULL,
     "Delete them with their admission checks, and set autoscaling.provisioningClass in Muster's "
     "config."},
    {TAKE_OVER_KUEUE, "workload.codeflare.dev", {"v1beta2"}, "appwrappers", IN_A_QUEUE, UNQUEUE},
    {TAKE_OVER_KUEUE, "ray.io", {"v1"}, "rayservices", IN_A_QUEUE, UNQUEUE},
    {TAKE_OVER_KUEUE,
     "sparkoperator.k8s.io",
     {"v1beta2"},
     "sparkapplications",
     IN_A_QUEUE,
     UNQUEUE},
};

struct census {
    struct arena *arena;
    size_t count;
    const char *first;
};

static void count_object(void *context, const struct json *object)
{
    struct census *census = context;
    const char *namespace = text_at(object, "metadata.namespace");

    if (census->count++ == 0)
        census->first = arena_printf(census->arena, "%s%s%s", namespace, *namespace ? "/" : "",
                                     text_at(object, "metadata.name"));
}

static void inspect_orphan(struct inspection *inspection, const struct orphan *orphan)
{
    struct census census = {.arena = inspection->arena};
    struct request request = {
        .group = orphan->group, .resource = orphan->resource, .query = orphan->query};

    for (const char *const *version = orphan->versions; *version; version++) {
        request.version = *version;
        if (inspection_list(inspection, &request, count_object, &census))
            break;
    }
    if (census.count > 0)
        inspection_add(inspection, GRAVITY_OBSTACLE,
                       arena_printf(inspection->arena,
                                    "Muster does nothing for %s.%s, and the cluster has %zu, such "
                                    "as %s.",
                                    orphan->resource, orphan->group, census.count, census.first),
                       orphan->fix);
}

void inspect_orphans(struct inspection *inspection)
{
    for (size_t i = 0; i < ARRAY_LEN(orphans); i++) {
        if (inspection->installation->take_over & orphans[i].system)
            inspect_orphan(inspection, &orphans[i]);
    }
}
