#include "live/webhook/route.h"

#include <string.h>

#include "admission/admission.h"
#include "base/json.h"
#include "base/json_writer.h"

static const struct json *first_hook(const struct json *configuration)
{
    return json_first(json_get(configuration, "webhooks"));
}

static bool says(const struct json *hook, const char *path, const char *text)
{
    const char *said = json_string(json_at(hook, path));

    return said && strcmp(said, text) == 0;
}

bool route_is_trusted(const struct route *route, const struct json *configuration)
{
    for (const struct json *hook = first_hook(configuration); hook; hook = json_next(hook)) {
        if (!says(hook, "clientConfig.caBundle", route->bundle))
            return false;
    }
    return true;
}

/* Appends the hook's URL, or for the Service its path. */
static void write_place(struct buffer *out, const struct route *route, const struct json *hook)
{
    const char *name = json_string(json_get(hook, "name"));

    buffer_printf(out, "%s/", route->url ? route->url : "");
    if (name)
        buffer_add_bytes(out, name, strcspn(name, "."));
}

static bool leads_here(const struct route *route, const struct json *hook)
{
    struct buffer url = {0};

    if (!route->url)
        return says(hook, "clientConfig.service.name", WEBHOOK_SERVICE) &&
               says(hook, "clientConfig.service.namespace", route->namespace);
    write_place(&url, route, hook);

    bool same = says(hook, "clientConfig.url", buffer_text(&url));

    buffer_free(&url);
    return same;
}

bool route_is_taken(const struct route *route, const struct json *configuration)
{
    for (const struct json *hook = first_hook(configuration); hook; hook = json_next(hook)) {
        if (!leads_here(route, hook))
            return false;
    }
    return true;
}

static void write_address(struct json_writer *json, const struct route *route,
                          const struct json *hook)
{
    struct buffer place = {0};

    write_place(&place, route, hook);
    json_write_string(json, "url", route->url ? buffer_text(&place) : NULL);
    if (route->url) {
        json_write_string(json, "service", NULL);
    } else {
        json_open_object(json, "service");
        json_write_string(json, "namespace", route->namespace);
        json_write_string(json, "name", WEBHOOK_SERVICE);
        json_write_string(json, "path", buffer_text(&place));
        json_close_object(json);
    }
    buffer_free(&place);
}

void route_write_patch(struct buffer *out, const struct route *route,
                       const struct json *configuration, bool redirect)
{
    struct json_writer json = {.out = out};

    json_open_object(&json, NULL);
    json_open_object(&json, "metadata");
    json_write_string(&json, "resourceVersion",
                      json_string(json_at(configuration, "metadata.resourceVersion")));
    json_close_object(&json);
    json_open_array(&json, "webhooks");
    for (const struct json *hook = first_hook(configuration); hook; hook = json_next(hook)) {
        json_open_object(&json, NULL);
        json_write_string(&json, "name", json_string(json_get(hook, "name")));
        json_open_object(&json, "clientConfig");
        json_write_string(&json, "caBundle", route->bundle);
        if (redirect && !leads_here(route, hook))
            write_address(&json, route, hook);
        json_close_object(&json);
        json_close_object(&json);
    }
    json_close_array(&json);
    json_close_object(&json);
}
