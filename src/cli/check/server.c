#include "cli/check/inspection.h"

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/json.h"
#include "base/json_writer.h"

#define ADMISSION "admissionregistration.k8s.io"
#define RBAC "rbac.authorization.k8s.io"

struct need {
    const char *group;
    const char *resource;
};

static void pass_over(void *context, const struct json *object)
{
    (void)context;
    (void)object;
}

static bool is_denied(struct inspection *inspection, const struct need *need)
{
    struct buffer body = {0};
    struct json_writer json = {.out = &body};

    json_open_object(&json, NULL);
    json_open_object(&json, "spec");
    json_open_object(&json, "resourceAttributes");
    json_write_string(&json, "verb", "create");
    json_write_string(&json, "group", need->group);
    json_write_string(&json, "resource", need->resource);
    json_close_object(&json);
    json_close_object(&json);
    json_close_object(&json);

    /* A review is a question, and is not stored. */
    struct request request = {
        .verb = REQUEST_CREATE,
        .group = "authorization.k8s.io",
        .version = "v1",
        .resource = "selfsubjectaccessreviews",
        .body = buffer_finish(&body, inspection->arena),
    };
    const struct json *review = inspection_call(inspection, &request);

    return review && !json_is_true(json_at(review, "status.allowed"));
}

static void inspect_rights(struct inspection *inspection)
{
    static const struct need needs[] = {
        {"", "namespaces"},
        {"apiextensions.k8s.io", "customresourcedefinitions"},
        {RBAC, "clusterroles"},
        {RBAC, "clusterrolebindings"},
        {"flowcontrol.apiserver.k8s.io", "flowschemas"},
        {ADMISSION, "mutatingwebhookconfigurations"},
    };
    struct buffer denied = {0};

    for (size_t i = 0; i < ARRAY_LEN(needs); i++) {
        if (is_denied(inspection, &needs[i]))
            buffer_printf(&denied, "%s%s", denied.length ? ", " : "", needs[i].resource);
    }
    if (denied.length)
        inspection_add(
            inspection, GRAVITY_OBSTACLE,
            arena_printf(inspection->arena, "You may not create %s.", buffer_text(&denied)),
            "Have an administrator of the cluster apply the manifests.");
    buffer_free(&denied);
}

void inspect_server(struct inspection *inspection)
{
    /* The newest API that the manifests use. */
    struct request policies = {
        .group = ADMISSION, .version = "v1", .resource = "validatingadmissionpolicies"};

    if (!inspection_list(inspection, &policies, pass_over, NULL))
        inspection_add(
            inspection, GRAVITY_OBSTACLE,
            "The API server is older than Kubernetes 1.30, whose APIs the manifests use.",
            "Upgrade the cluster.");
    inspect_rights(inspection);
}
