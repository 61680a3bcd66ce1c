#include "kube/follower.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/json.h"
#include "base/log.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "kube/alarm.h"
#include "kube/backoff.h"
#include "kube/client.h"
#include "kube/splitter.h"
#include "kube/trouble.h"

#define PAGE_SIZE 500
#define PAGE_SIZE_MAX 8000
#define PAGE_TIMEOUT MINUTE
#define ABSENT_POLL (3 * SECOND)

/* The server is asked to end a watch after this long or up to twice that. One that outlives its
 * time by WATCH_GRACE is taken for dead, which is how a silent connection is found out. */
#define WATCH_SECONDS 30
#define WATCH_GRACE (10 * SECOND)

/* A watch that brings nothing and ends sooner counts as a failure. */
#define WATCH_SOUND (2 * SECOND)

enum phase {
    PHASE_SEARCH, /* Asking for the first page, of one version after another. */
    PHASE_PAGES,
    PHASE_WATCH,
};

struct follower {
    struct client *client;
    struct io *io;
    struct follow_target target;
    struct follow_handlers handlers;
    void *context;

    enum phase phase;
    struct call *call;
    struct alarm next; /* While it is set, what is left of the latest answer is stale. */
    struct backoff backoff;
    struct trouble trouble;
    struct splitter splitter;

    size_t candidate; /* In `target.versions`. */
    const char *version;
    struct buffer position; /* The continue token in PHASE_PAGES, else the resourceVersion. */
    int64_t page_size;
    int64_t watch_began;
    bool loaded;
    bool absent;
    bool missed; /* The watch had an event that could not be read. */
};

static void notify(const struct follower *follower, void (*handler)(void *context))
{
    if (handler)
        handler(follower->context);
}

static bool is_interrupted(const struct follower *follower)
{
    return alarm_is_set(&follower->next);
}

static void set_position(struct follower *follower, const char *position)
{
    buffer_clear(&follower->position);
    buffer_add(&follower->position, position);
}

static void search_after(struct follower *follower, int64_t delay)
{
    client_cancel(follower->call);
    follower->call = NULL;
    follower->phase = PHASE_SEARCH;
    follower->candidate = 0;
    alarm_set(&follower->next, delay);
}

static void start_over(struct follower *follower)
{
    follower->loaded = false;
    search_after(follower, backoff_next(&follower->backoff, follower->io, 0));
}

static void retry(struct follower *follower, int status, const char *message, int64_t at_least)
{
    trouble_report(&follower->trouble, follower->client, status, message);
    alarm_set(&follower->next, backoff_next(&follower->backoff, follower->io, at_least));
}

static void report_unreadable(const struct follower *follower)
{
    log_write(client_log(follower->client), LOG_WARNING,
              "skipping an object that is too large, too deeply nested or broken", "resource",
              follower->target.resource, NULL);
}

static void take_item(struct follower *follower, const struct json *item)
{
    if (json_type(item) != JSON_OBJECT)
        report_unreadable(follower);
    else if (follower->handlers.put)
        follower->handlers.put(follower->context, item);
}

/* Only a list is sure to get past what the server reports inside a watch. */
static void take_error(struct follower *follower, const struct json *status)
{
    const char *message = json_string(json_get(status, "message"));
    int64_t code = 0;
    struct error err;

    (void)json_int(json_get(status, "code"), &code);
    error_set(&err, "cannot watch %s: %s", follower->target.resource, message ? message : "error");
    if (code == STATUS_TOO_MANY_REQUESTS) {
        client_cancel(follower->call);
        follower->call = NULL;
        retry(follower, STATUS_TOO_MANY_REQUESTS, err.message, SECOND);
        return;
    }
    if (code != STATUS_GONE)
        trouble_report(&follower->trouble, follower->client, STATUS_SERVER_ERROR, err.message);
    start_over(follower);
}

static void take_event(struct follower *follower, const struct json *event)
{
    const char *type = json_string(json_get(event, "type"));
    const struct json *object = json_get(event, "object");
    const char *version = json_string(json_at(object, "metadata.resourceVersion"));

    if (type && strcmp(type, "ERROR") == 0) {
        take_error(follower, object);
        return;
    }
    if (!type || !version) {
        if (!follower->missed)
            report_unreadable(follower);
        follower->missed = true;
        return;
    }
    set_position(follower, version);
    backoff_reset(&follower->backoff);
    if (strcmp(type, "ADDED") == 0 || strcmp(type, "MODIFIED") == 0)
        take_item(follower, object);
    else if (strcmp(type, "DELETED") == 0 && follower->handlers.remove)
        follower->handlers.remove(follower->context, object);
}

static void on_value(void *context, const struct json *value)
{
    struct follower *follower = context;

    if (is_interrupted(follower))
        return;
    if (follower->phase == PHASE_WATCH)
        take_event(follower, value);
    else
        take_item(follower, value);
}

static void on_watch_data(void *context, const char *bytes, size_t length)
{
    struct follower *follower = context;

    trouble_clear(&follower->trouble, follower->client, follower->target.resource);
    splitter_feed(&follower->splitter, bytes, length);
}

static void on_watch_end(void *context, const struct reply *reply)
{
    struct follower *follower = context;

    follower->call = NULL;
    if (follower->io->monotonic(follower->io) - follower->watch_began >= WATCH_SOUND &&
        reply->outcome == REPLY_DONE)
        backoff_reset(&follower->backoff);
    if (reply->status == STATUS_GONE || reply->status == STATUS_NOT_FOUND || follower->missed)
        start_over(follower);
    else if (reply->outcome != REPLY_DONE)
        retry(follower, reply->status, reply->message, reply->retry_after);
    else
        alarm_set(&follower->next, backoff_next(&follower->backoff, follower->io, 0));
}

static void try_next_version(struct follower *follower)
{
    bool news = !follower->absent || !follower->loaded;

    if (follower->target.versions[++follower->candidate]) {
        alarm_set(&follower->next, 0);
        return;
    }
    trouble_clear(&follower->trouble, follower->client, follower->target.resource);
    backoff_reset(&follower->backoff);
    search_after(follower, ABSENT_POLL);
    follower->version = NULL;
    follower->absent = true;
    follower->loaded = true;
    if (news)
        notify(follower, follower->handlers.absent);
}

static void on_page_refused(struct follower *follower, const struct reply *reply)
{
    bool may_be_absent = follower->target.group && *follower->target.group;
    bool paging = follower->phase == PHASE_PAGES;

    if (reply->status == STATUS_NOT_FOUND && !paging && may_be_absent) {
        try_next_version(follower);
    } else if (reply->status == STATUS_GONE) {
        /* The token expired. Fewer pages stand a better chance of ending in time. */
        follower->page_size = min64(2 * follower->page_size, PAGE_SIZE_MAX);
        start_over(follower);
    } else {
        if (!reply->transient)
            search_after(follower, 0);
        retry(follower, reply->status, reply->message, reply->retry_after);
    }
}

static void finish_page(struct follower *follower, const struct json *metadata)
{
    const char *token = json_string(json_get(metadata, "continue"));

    trouble_clear(&follower->trouble, follower->client, follower->target.resource);
    alarm_set(&follower->next, 0);
    if (token && *token) {
        set_position(follower, token);
        return;
    }
    set_position(follower, json_string(json_get(metadata, "resourceVersion")));
    follower->phase = PHASE_WATCH;
    follower->missed = false;
    follower->loaded = true;
    notify(follower, follower->handlers.list_end);
}

static void on_page(void *context, const struct reply *reply)
{
    struct follower *follower = context;
    const struct json *metadata;
    struct error err;

    follower->call = NULL;
    if (reply->outcome != REPLY_DONE) {
        on_page_refused(follower, reply);
        return;
    }
    if (follower->phase == PHASE_SEARCH) {
        follower->phase = PHASE_PAGES;
        follower->version = follower->target.versions[follower->candidate];
        follower->absent = false;
        follower->loaded = false;
        notify(follower, follower->handlers.list_begin);
    }
    metadata = splitter_read_page(&follower->splitter, reply->body, reply->length, &err);
    if (is_interrupted(follower))
        return;
    if (metadata) {
        finish_page(follower, metadata);
        return;
    }
    error_wrap(&err, "cannot list %s", follower->target.resource);
    search_after(follower, 0);
    retry(follower, reply->status, err.message, 0);
}

static void add_parameter(struct buffer *query, const char *name, const char *value)
{
    if (!value)
        return;
    buffer_printf(query, "&%s=", name);
    escape_url(query, value);
}

/* A list names no resourceVersion, so that it is no older than anything already written. */
static void send_next(void *context)
{
    struct follower *follower = context;
    const char *position = buffer_text(&follower->position);
    struct buffer query = {0};
    struct request request = {
        .verb = REQUEST_LIST,
        .group = follower->target.group,
        .version = follower->target.versions[follower->candidate],
        .resource = follower->target.resource,
        .namespace = follower->target.namespace,
        .timeout = PAGE_TIMEOUT,
    };

    if (follower->phase == PHASE_WATCH) {
        int64_t seconds =
            WATCH_SECONDS + (int64_t)(follower->io->random(follower->io) % WATCH_SECONDS);

        request.verb = REQUEST_WATCH;
        request.timeout = seconds * SECOND + WATCH_GRACE;
        buffer_printf(&query, "allowWatchBookmarks=true&timeoutSeconds=%" PRId64, seconds);
        add_parameter(&query, "resourceVersion", position);
        follower->watch_began = follower->io->monotonic(follower->io);
    } else {
        buffer_printf(&query, "limit=%" PRId64, follower->page_size);
        add_parameter(&query, "continue", follower->phase == PHASE_PAGES ? position : NULL);
    }
    add_parameter(&query, "labelSelector", follower->target.label_selector);
    add_parameter(&query, "fieldSelector", follower->target.field_selector);
    request.query = buffer_text(&query);
    splitter_clear(&follower->splitter);
    if (request.verb == REQUEST_WATCH)
        follower->call =
            client_stream(follower->client, &request, on_watch_data, on_watch_end, follower);
    else
        follower->call = client_send(follower->client, &request, on_page, follower);
    buffer_free(&query);
}

struct follower *follower_create(struct client *client, const struct follow_target *target,
                                 const struct follow_handlers *handlers, void *context)
{
    struct follower *follower = xcalloc(1, sizeof(*follower));

    *follower = (struct follower){
        .client = client,
        .io = client_io(client),
        .target = *target,
        .handlers = *handlers,
        .context = context,
        .next = {.io = client_io(client), .ring = send_next, .context = follower},
        .backoff = {.first = 50, .most = 8 * SECOND},
        .splitter = {.take = on_value, .context = follower},
        .page_size = PAGE_SIZE,
    };
    search_after(follower, 0);
    return follower;
}

void follower_destroy(struct follower *follower)
{
    if (!follower)
        return;
    client_cancel(follower->call);
    alarm_stop(&follower->next);
    trouble_free(&follower->trouble);
    splitter_clear(&follower->splitter);
    buffer_free(&follower->position);
    free(follower);
}

void follower_relist(struct follower *follower)
{
    follower->loaded = false;
    search_after(follower, 0);
}

bool follower_is_loaded(const struct follower *follower)
{
    return follower->loaded;
}

uint64_t follower_position(const struct follower *follower)
{
    return follower_is_loaded(follower) ? strtoull(buffer_text(&follower->position), NULL, 10) : 0;
}

const char *follower_version(const struct follower *follower)
{
    return follower->version;
}

const char *follower_problem(const struct follower *follower)
{
    return follower->trouble.message;
}

int follower_problem_status(const struct follower *follower)
{
    return follower->trouble.status;
}
