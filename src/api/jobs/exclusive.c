/* A JobSet or LeaderWorkerSet may ask that each of its Jobs or groups has a domain to itself. Its
 * operator gives the pods affinity to that end, and a plan does the same to its templates. */
#include <string.h>

#include "api/jobs/parts.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/json.h"
#include "base/json_edit.h"
#include "base/json_writer.h"

#define REQUIRED "requiredDuringSchedulingIgnoredDuringExecution"

static void write_expression(struct json_writer *json, const char *label, const char *match,
                             const char *value)
{
    json_open_object(json, NULL);
    json_write_string(json, "key", label);
    json_write_string(json, "operator", match);
    json_open_array(json, "values");
    if (value)
        json_write_string(json, NULL, value);
    json_close_array(json);
    json_close_object(json);
}

/* Returns a list of one term, about the pods whose `label` is there and does `match` `value`. */
static const struct json *make_terms(struct arena *arena, const char *topology_key,
                                     const struct label *label, const char *match)
{
    struct buffer text = {0};
    struct json_writer json = {.out = &text};
    struct error err;

    json_open_array(&json, NULL);
    json_open_object(&json, NULL);
    json_write_string(&json, "topologyKey", topology_key);
    json_write_raw(&json, "namespaceSelector", "{}");
    json_open_object(&json, "labelSelector");
    json_open_array(&json, "matchExpressions");
    write_expression(&json, label->key, "Exists", NULL);
    write_expression(&json, label->key, match, label->value);
    json_close_array(&json);
    json_close_object(&json);
    json_close_object(&json);
    json_close_array(&json);

    const char *terms = buffer_finish(&text, arena);

    return json_parse(arena, terms, strlen(terms), &err);
}

static const struct json *add_terms(struct arena *arena, const struct json *template,
                                    const char *path, const struct json *terms)
{
    return json_with(arena, template, path, json_joined(arena, json_at(template, path), terms));
}

const struct json *template_set_apart(struct arena *arena, const struct json *template,
                                      const char *topology_key, struct label label)
{
    const struct json *labels =
        json_with_key(arena, json_at(template, "metadata.labels"), label.key,
                      json_make(arena, JSON_STRING, label.value, 0));

    template = add_terms(arena, template, "spec.affinity.podAffinity." REQUIRED,
                         make_terms(arena, topology_key, &label, "In"));
    template = add_terms(arena, template, "spec.affinity.podAntiAffinity." REQUIRED,
                         make_terms(arena, topology_key, &label, "NotIn"));
    return json_with(arena, template, "metadata.labels", labels);
}
