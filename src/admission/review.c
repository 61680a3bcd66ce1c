/* From an AdmissionReview to its hook, and from the verdict to the answer. */
#include <string.h>

#include "admission/admission.h"
#include "api/kinds.h"
#include "base/arena.h"
#include "base/escape.h"
#include "base/fields.h"
#include "base/json.h"
#include "base/json_writer.h"

#define REVIEW_VERSION "admission.k8s.io/v1"

enum {
    HTTP_OK = 200,
    HTTP_BAD_REQUEST = 400,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
};

static const char *text_or_empty(struct fields *fields, const struct json *object, const char *key)
{
    const char *text = field_text(fields, object, key);

    return text ? text : "";
}

static const struct kind *read_kind(struct fields *fields, const struct json *kind)
{
    const char *api_version =
        arena_printf(fields->scratch, "%s/%s", text_or_empty(fields, kind, "group"),
                     text_or_empty(fields, kind, "version"));

    return kind_find(api_version, text_or_empty(fields, kind, "kind"));
}

static void read_review(struct fields *fields, const struct json *request, struct review *review)
{
    static const char *const operations[] = {"CREATE", "UPDATE", "DELETE", NULL};
    const struct json *kind = field_object(fields, request, "kind");

    field_needed(fields, request, "operation");
    review->operation = 1U << field_word(fields, request, "operation", operations, 0);
    review->version = text_or_empty(fields, kind, "version");
    review->kind = read_kind(fields, kind);
    review->resource = text_or_empty(fields, field_object(fields, request, "resource"), "resource");
    review->subresource = text_or_empty(fields, request, "subResource");
    review->namespace = text_or_empty(fields, request, "namespace");
    review->name = text_or_empty(fields, request, "name");
    review->user = text_or_empty(fields, field_object(fields, request, "userInfo"), "username");
    if (review->operation != OPERATION_DELETE)
        review->object = field_object(fields, request, "object");
    if (review->operation != OPERATION_CREATE)
        review->old_object = field_object(fields, request, "oldObject");
    if (review->operation != OPERATION_DELETE && !review->object)
        fields_fail(fields, request, "it has no object");
    if (review->operation != OPERATION_CREATE && !review->old_object)
        fields_fail(fields, request, "it has no oldObject");
}

static bool hook_applies(const struct hook *hook, const struct review *review)
{
    const struct admission_context *context = review->context;

    return (!hook->take_over || hook->take_over & context->take_over) &&
           (!hook->is_on || hook->is_on(context->config));
}

static void write_patch(struct json_writer *json, const struct verdict *verdict)
{
    struct buffer encoded = {0};

    escape_base64(&encoded,
                  arena_printf(verdict->review->arena, "[%s]", buffer_text(&verdict->patch)));
    json_write_string(json, "patchType", "JSONPatch");
    json_write_string(json, "patch", buffer_text(&encoded));
    buffer_free(&encoded);
}

static void write_answer(struct buffer *out, const char *uid, const struct verdict *verdict)
{
    struct json_writer json = {.out = out};

    json_open_object(&json, NULL);
    json_write_string(&json, "apiVersion", REVIEW_VERSION);
    json_write_string(&json, "kind", "AdmissionReview");
    json_open_object(&json, "response");
    json_write_string(&json, "uid", uid);
    json_write_bool(&json, "allowed", !verdict->refusal);
    if (verdict->refusal) {
        json_open_object(&json, "status");
        json_write_int(&json, "code", HTTP_FORBIDDEN);
        json_write_string(&json, "reason", "Forbidden");
        json_write_string(&json, "message", verdict->refusal);
        json_close_object(&json);
    } else if (verdict->patch.length) {
        write_patch(&json, verdict);
    }
    json_open_array(&json, "warnings");
    for (size_t i = 0; i < verdict->warnings.count; i++)
        json_write_string(&json, NULL, verdict->warnings.items[i]);
    json_close_array(&json);
    json_close_object(&json);
    json_close_object(&json);
}

static int answer_review(const struct hook *hook, struct review *review, const struct json *root,
                         struct buffer *out, struct error *err)
{
    struct fields fields = {.scratch = review->arena};
    const struct json *request = field_object(&fields, root, "request");
    struct verdict verdict = {.review = review};

    if (!request || strcmp(text_or_empty(&fields, root, "apiVersion"), REVIEW_VERSION) != 0)
        return error_set(err, "expected an AdmissionReview of " REVIEW_VERSION " with a request");

    const char *uid = field_needed(&fields, request, "uid");

    read_review(&fields, request, review);
    if (fields.failed)
        return fields_report(&fields, root, err);
    if (hook_applies(hook, review))
        hook->judge(review, &verdict);
    write_answer(out, uid, &verdict);
    list_free(&verdict.warnings);
    buffer_free(&verdict.patch);
    map_clear(&verdict.made, NULL);
    return 0;
}

static const struct hook *find_hook(const char *path)
{
    const struct hook *const *hook = hooks;

    while (*hook && (path[0] != '/' || strcmp(path + 1, (*hook)->name) != 0))
        hook++;
    return *hook;
}

int admission_answer(const struct admission_context *context, const char *path, const char *body,
                     size_t length, struct buffer *out)
{
    const struct hook *hook = find_hook(path);

    if (!hook) {
        buffer_add(out, "there is no hook at this path\n");
        return HTTP_NOT_FOUND;
    }

    struct review review = {.context = context, .arena = arena_create()};
    struct error err;
    const struct json *root = json_parse(review.arena, body, length, &err);
    int rc = root ? answer_review(hook, &review, root, out, &err) : -1;

    arena_destroy(review.arena);
    if (rc == 0)
        return HTTP_OK;
    buffer_clear(out);
    escape_terminal(out, err.message);
    buffer_add(out, "\n");
    return HTTP_BAD_REQUEST;
}
