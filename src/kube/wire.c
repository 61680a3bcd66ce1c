#include "kube/wire.h"

#include <inttypes.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/json.h"
#include "base/number.h"
#include "base/timestamp.h"

/* A longer Retry-After is cut to this, so that one bad answer cannot silence the client. */
#define RETRY_AFTER_MAX MINUTE

static const struct {
    const char *name; /* As in RBAC. */
    const char *method;
    const char *content_type;
    bool writes;
} verbs[] = {
    [REQUEST_GET] = {"get", "GET", NULL, false},
    [REQUEST_LIST] = {"list", "GET", NULL, false},
    [REQUEST_WATCH] = {"watch", "GET", NULL, false},
    [REQUEST_CREATE] = {"create", "POST", "application/json", true},
    [REQUEST_UPDATE] = {"update", "PUT", "application/json", true},
    [REQUEST_MERGE_PATCH] = {"patch", "PATCH", "application/merge-patch+json", true},
    [REQUEST_JSON_PATCH] = {"patch", "PATCH", "application/json-patch+json", true},
    [REQUEST_STRATEGIC_PATCH] = {"patch", "PATCH", "application/strategic-merge-patch+json", true},
    [REQUEST_DELETE] = {"delete", "DELETE", "application/json", true},
};

const char *wire_method(enum request_verb verb)
{
    return verbs[verb].method;
}

const char *wire_content_type(enum request_verb verb)
{
    return verbs[verb].content_type;
}

static bool is_set(const char *text)
{
    return text && *text;
}

static void add_segment(struct buffer *url, const char *segment)
{
    if (!is_set(segment))
        return;
    buffer_add(url, "/");
    escape_url(url, segment);
}

void wire_add_path(struct buffer *url, const struct request *request, int64_t timeout)
{
    buffer_add(url, is_set(request->group) ? "/apis" : "/api");
    add_segment(url, request->group);
    add_segment(url, request->version);
    if (is_set(request->namespace))
        buffer_add(url, "/namespaces");
    add_segment(url, request->namespace);
    add_segment(url, request->resource);
    add_segment(url, request->name);
    add_segment(url, request->subresource);
    if (request->verb == REQUEST_WATCH)
        buffer_add(url, "?watch=true");
    else
        buffer_printf(url, "?timeout=%" PRId64 "ms", timeout);
    if (request->dry_run)
        buffer_add(url, "&dryRun=All");
    if (is_set(request->query)) {
        buffer_add(url, "&");
        buffer_add(url, request->query);
    }
}

/* Appends "cannot create pods/binding team/train-0: ". */
static void add_attempt(struct buffer *out, const struct request *request)
{
    buffer_printf(out, "cannot %s %s", verbs[request->verb].name, request->resource);
    if (is_set(request->group))
        buffer_printf(out, ".%s", request->group);
    if (is_set(request->subresource))
        buffer_printf(out, "/%s", request->subresource);
    if (is_set(request->name) && is_set(request->namespace))
        buffer_printf(out, " %s/%s", request->namespace, request->name);
    else if (is_set(request->name))
        buffer_printf(out, " %s", request->name);
    else if (is_set(request->namespace))
        buffer_printf(out, " in namespace %s", request->namespace);
    buffer_add(out, ": ");
}

/* A body that is no Status is left out: a proxy's error page may repeat the request's headers. */
static void read_refusal(struct arena *arena, struct reply *reply, struct buffer *message)
{
    struct error ignored;
    const struct json *status = json_parse(arena, reply->body, reply->length, &ignored);
    const char *reason = json_string(json_get(status, "reason"));
    const char *text = json_string(json_get(status, "message"));
    int64_t seconds;

    if (reason)
        reply->reason = reason;
    if (json_int(json_at(status, "details.retryAfterSeconds"), &seconds) && seconds > 0)
        reply->retry_after = max64(reply->retry_after, multiply_saturating(seconds, SECOND));
    reply->retry_after = min64(reply->retry_after, RETRY_AFTER_MAX);
    if (reply->status == STATUS_UNAUTHORIZED)
        buffer_add(message, "the server does not accept the credentials ");
    else if (text)
        buffer_printf(message, "%.800s ", text);
    buffer_printf(message, "(HTTP %d)", reply->status);
}

static bool may_have_taken_effect(const struct request *request, const struct io_result *result)
{
    if (result->outcome == IO_LOST || result->status >= STATUS_SERVER_ERROR)
        return true;
    return result->repeated && verbs[request->verb].writes; /* The first sending may have. */
}

struct reply wire_reply(struct arena *arena, const struct request *request,
                        const struct io_result *result)
{
    int status = result->outcome == IO_ANSWERED ? result->status : 0;
    struct buffer message = {0};
    struct reply reply = {
        .status = status,
        .reason = "",
        .message = "",
        .body = result->body,
        .length = result->length,
    };

    if (status / 100 == 2)
        return reply;
    reply.outcome = may_have_taken_effect(request, result) ? REPLY_UNKNOWN : REPLY_REFUSED;
    reply.transient = status == 0 || status == STATUS_UNAUTHORIZED || status == STATUS_TIMEOUT ||
                      status == STATUS_TOO_MANY_REQUESTS || status >= STATUS_SERVER_ERROR;
    reply.retry_after = result->retry_after;
    add_attempt(&message, request);
    if (status == 0)
        buffer_add(&message, result->problem);
    else
        read_refusal(arena, &reply, &message);
    reply.message = buffer_finish(&message, arena);
    return reply;
}
