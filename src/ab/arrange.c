#include "ab/arrange.h"

#include <string.h>

#include "ab/manifest.h"
#include "api/gangs/notes.h"
#include "api/pods/requests.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/json.h"
#include "base/json_edit.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "model/shape.h"

#define NODE_TERMS                                                                                 \
    "spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms"
#define SPREADS "spec.topologySpreadConstraints"

struct editor {
    struct arena *arena;
    const struct arrangement *arrangement;
    bool pins_all; /* No template has accelerators. */
};

static const struct json *text(const struct editor *editor, const char *value)
{
    return json_make(editor->arena, JSON_STRING, value, 0);
}

/* Returns the tree of what was written, and frees the text. */
static const struct json *written(const struct editor *editor, struct buffer *out)
{
    struct error none;
    const struct json *tree = json_parse(editor->arena, buffer_text(out), out->length, &none);

    buffer_free(out);
    return tree;
}

static const struct json *with_label(const struct editor *editor, const struct json *object,
                                     const char *key)
{
    const struct json *labels = json_with_key(editor->arena, json_at(object, "metadata.labels"),
                                              key, text(editor, editor->arrangement->id));

    return json_with(editor->arena, object, "metadata.labels", labels);
}

/* An empty rule overrides a default. Other systems' rules are taken out. */
static const struct json *with_rules(const struct editor *editor, const struct json *object)
{
    static const char *const emptied[] = {
        NOTE_PREFIX "topology-required", NOTE_PREFIX "topology-preferred",
        NOTE_PREFIX "topology-patience", NOTE_PREFIX "segment-size",
        NOTE_PREFIX "segment-level",     NOTE_PREFIX "pin",
    };
    static const char *const removed[] = {
        "volcano.sh/network-topology-mode",
        "volcano.sh/network-topology-highest-tier",
        "kueue.x-k8s.io/podset-required-topology",
        "kueue.x-k8s.io/podset-preferred-topology",
        "kueue.x-k8s.io/podset-slice-required-topology",
        "kueue.x-k8s.io/podset-slice-size",
    };
    struct arena *arena = editor->arena;
    const char *spread = editor->arrangement->spread;
    const struct json *notes = json_at(object, "metadata.annotations");

    for (size_t i = 0; i < ARRAY_LEN(emptied); i++)
        notes = json_with_key(arena, notes, emptied[i], text(editor, ""));
    for (size_t i = 0; i < ARRAY_LEN(removed); i++)
        notes = json_without(arena, notes, removed[i]);
    notes = json_with_key(arena, notes, NOTE_PREFIX "spread", text(editor, spread ? spread : ""));
    object = json_without_at(arena, object, "spec.networkTopology");
    return json_with(arena, object, "metadata.annotations", notes);
}

static bool names_accelerator(const struct json *resources)
{
    for (const struct json *one = json_first(resources); json_key(one); one = json_next(one)) {
        struct amount amount = {json_key(one), 1};
        int64_t count = 1;
        bool is_zero =
            text_compare(json_string(one), "0") == 0 || (json_int(one, &count) && !count);

        if (!is_zero && requests_accelerator(&(struct amounts){&amount, 1}))
            return true;
    }
    return false;
}

static bool has_accelerators(const struct json *template)
{
    const struct json *containers = json_at(template, "spec.containers");

    for (const struct json *one = json_first(containers); one; one = json_next(one)) {
        if (names_accelerator(json_at(one, "resources.limits")) ||
            names_accelerator(json_at(one, "resources.requests")))
            return true;
    }
    return json_first(json_at(template, "spec.resourceClaims"));
}

static bool any_has_accelerators(const struct json *value)
{
    bool found = has_accelerators(value);

    for (const struct json *child = json_first(value); child && !found; child = json_next(child))
        found = any_has_accelerators(child);
    return found;
}

static const struct json *make_expressions(const struct editor *editor)
{
    const struct arrangement *arrangement = editor->arrangement;
    struct buffer out = {0};
    struct json_writer json = {.out = &out};

    json_open_array(&json, NULL);
    for (size_t i = 0; i < arrangement->term_count; i++) {
        const struct node_term *term = &arrangement->terms[i];

        json_open_object(&json, NULL);
        json_write_string(&json, "key", term->key);
        json_write_string(&json, "operator", "In");
        json_open_array(&json, "values");
        for (size_t at = 0; at < term->values.count; at++)
            json_write_string(&json, NULL, term->values.items[at]);
        json_close_array(&json);
        json_close_object(&json);
    }
    json_close_array(&json);
    return written(editor, &out);
}

/* A node must match one of the terms, so each of them is narrowed. */
static const struct json *with_affinity(const struct editor *editor, const struct json *template)
{
    struct arena *arena = editor->arena;
    const struct json *added = make_expressions(editor);
    const struct json *term = json_first(json_at(template, NODE_TERMS));
    struct json *terms = json_make(arena, JSON_ARRAY, NULL, 0);

    do {
        const struct json *all = json_joined(arena, json_get(term, "matchExpressions"), added);

        json_append(terms, NULL,
                    json_make_alias(arena, json_with(arena, term, "matchExpressions", all)));
        term = json_next(term);
    } while (term);
    return json_with(arena, template, NODE_TERMS, terms);
}

/* Without this, a packer would put small pods together on a few of the far nodes. */
static const struct json *with_even_spread(const struct editor *editor, const struct json *template)
{
    const struct json *own = json_at(template, SPREADS);
    struct buffer out = {0};
    struct json_writer json = {.out = &out};

    for (const struct json *one = json_first(own); one; one = json_next(one)) {
        if (text_compare(json_string(json_get(one, "topologyKey")), LABEL_HOSTNAME) == 0)
            return template;
    }
    json_open_array(&json, NULL);
    json_open_object(&json, NULL);
    json_write_string(&json, "topologyKey", LABEL_HOSTNAME);
    json_write_int(&json, "maxSkew", editor->arrangement->skew);
    json_write_string(&json, "whenUnsatisfiable", "DoNotSchedule");
    json_open_object(&json, "labelSelector");
    json_open_object(&json, "matchLabels");
    json_write_string(&json, LABEL_AB_PINNED, editor->arrangement->id);
    json_close_object(&json);
    json_close_object(&json);
    json_close_object(&json);
    json_close_array(&json);
    return json_with(editor->arena, template, SPREADS,
                     json_joined(editor->arena, own, written(editor, &out)));
}

static const struct json *edit_template(const struct editor *editor, const struct json *template)
{
    const char *scheduler = json_string(json_at(template, "spec.schedulerName"));

    template = with_rules(editor, with_label(editor, template, LABEL_AB_RUN));
    template = json_without_at(editor->arena, template, "spec.nodeName");
    if (!editor->pins_all && !has_accelerators(template))
        return template;
    template = with_label(editor, template, LABEL_AB_PINNED);
    if (editor->arrangement->term_count > 0)
        template = with_affinity(editor, template);
    if (editor->arrangement->skew > 0 && text_compare(scheduler, "muster") != 0)
        template = with_even_spread(editor, template);
    return template;
}

static const struct json *edit_templates(const struct editor *editor, const struct json *value)
{
    if (is_pod_template(value))
        return edit_template(editor, value);
    if (!json_first(value))
        return value;

    struct json *copy = json_make(editor->arena, json_type(value), NULL, 0);

    for (const struct json *child = json_first(value); child; child = json_next(child))
        json_append(copy, json_key(child),
                    json_make_alias(editor->arena, edit_templates(editor, child)));
    return copy;
}

const struct json *arrange(struct arena *arena, const struct job_manifest *manifest,
                           const struct job_object *object, const struct arrangement *arrangement)
{
    struct editor editor = {arena, arrangement, true};
    const struct json *tree = with_label(&editor, object->tree, LABEL_AB_RUN);

    tree = json_with(arena, tree, "metadata.namespace", text(&editor, manifest->namespace));
    if (!object->is_of_job)
        return tree;
    for (size_t i = 0; i < manifest->objects.count && editor.pins_all; i++)
        editor.pins_all =
            !any_has_accelerators(((const struct job_object *)manifest->objects.items[i])->tree);
    return edit_templates(&editor, with_rules(&editor, tree));
}
