#include "api/devices/compute_domains.h"

#include <string.h>

#include "api/store.h"
#include "base/arena.h"
#include "base/documents.h"
#include "base/error.h"
#include "base/json.h"
#include "base/json_edit.h"

#define TEMPLATE_NAME "spec.channel.resourceClaimTemplate.name"

bool compute_domain_is(const struct document *document)
{
    return strcmp(document->kind, "ComputeDomain") == 0 &&
           strstr(document->api_version, "resource.nvidia.com/") == document->api_version &&
           json_at(document->root, TEMPLATE_NAME);
}

int compute_domain_load(struct store *store, const struct document *document, struct error *err)
{
    static const char text[] =
        "{\"spec\":{\"spec\":{\"devices\":{\"requests\":[{\"name\":\"channel\",\"exactly\":{"
        "\"deviceClassName\":\"compute-domain-default-channel.nvidia.com\"}}]}}}}";
    struct arena *arena = arena_create();
    const struct json *name = json_at(document->root, TEMPLATE_NAME);
    const struct json *template = json_parse(arena, text, strlen(text), err);

    template = json_with(arena, template, "metadata.name", name);
    template = json_with(arena, template, "metadata.namespace",
                         json_at(document->root, "metadata.namespace"));

    int rc = store_put(store, &kinds[KIND_DEVICE_TEMPLATE], template, err);

    arena_destroy(arena);
    return rc < 0 ? error_wrap(err, "line %d: ComputeDomain", document_line(document, name)) : 0;
}
