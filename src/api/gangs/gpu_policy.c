#include "api/gangs/gpu_policy.h"

#include <string.h>

#include "api/record.h"
#include "base/documents.h"
#include "base/json.h"

#define FIELD "spec.scheduling.gangScheduling"
#define NO_SUCH_FIELD                                                                              \
    "NVIDIA's GPU Operator has no " FIELD ", so a cluster refuses this ClusterPolicy. "

bool gpu_policy_is(const struct document *document)
{
    return strcmp(document->kind, "ClusterPolicy") == 0 &&
           strstr(document->api_version, "nvidia.com/") == document->api_version &&
           json_at(document->root, FIELD);
}

int gpu_policy_load(struct store *store, const struct document *document, struct error *err)
{
    static const char *const yes[] = {"enabled", "Enabled", "true", "True", NULL};
    static const char *const no[] = {"disabled", "Disabled", "false", "False", NULL};
    const struct json *field = json_at(document->root, FIELD);
    const struct json *value = json_get(field, "enabled") ? json_get(field, "enabled") : field;
    const char *word = json_scalar_text(store->scratch, value);
    bool enabled = word && word_index(word, yes) >= 0;
    const char *remark =
        enabled ? NO_SUCH_FIELD "This plan takes it for the real setting, gangs.allGpuJobs: true "
                                "in Muster's config, which makes a gang of every job that asks "
                                "for GPUs and names no scheduler"
                : NO_SUCH_FIELD "The real setting is gangs.allGpuJobs in Muster's config";

    if (!enabled && !(word && word_index(word, no) >= 0))
        return error_set(err, "line %d: ClusterPolicy: " FIELD ": must be enabled or disabled",
                         document_line(document, value));
    store->all_gpu_jobs |= enabled;
    store_remark(store, remark);
    return 0;
}
