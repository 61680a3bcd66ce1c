#include "live/webhook/mirror.h"

#include <stdlib.h>

#include "api/kinds.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/json.h"
#include "base/timestamp.h"
#include "kube/follower.h"

/* How long a write may take to show before another is based on what is known. */
#define ECHO_TIME SECOND

static void reflect(struct mirror *mirror, const struct json *object)
{
    struct buffer text = {0};
    struct error err;

    arena_reset(mirror->arena);
    if (object)
        json_print(&text, object);
    mirror->object = object ? json_parse(mirror->arena, text.bytes, text.length, &err) : NULL;
    buffer_free(&text);
    mirror->loaded = true;
    mirror->changed(mirror->context);
}

static void on_list_begin(void *context)
{
    ((struct mirror *)context)->listed = false;
}

static void on_put(void *context, const struct json *object)
{
    ((struct mirror *)context)->listed = true;
    reflect(context, object);
}

static void on_remove(void *context, const struct json *object)
{
    (void)object;
    reflect(context, NULL);
}

static void on_list_end(void *context)
{
    if (!((struct mirror *)context)->listed)
        reflect(context, NULL);
}

void mirror_start(struct mirror *mirror)
{
    static const struct follow_handlers handlers = {
        .list_begin = on_list_begin,
        .put = on_put,
        .remove = on_remove,
        .list_end = on_list_end,
    };

    mirror->arena = arena_create();
    mirror->selector = xstrdup(arena_printf(mirror->arena, "metadata.name=%s", mirror->name));
    mirror->backoff = (struct backoff){.first = SECOND, .most = MINUTE};

    struct follow_target target = {
        .group = mirror->kind->group,
        .versions = mirror->kind->versions,
        .resource = mirror->kind->plural,
        .namespace = mirror->namespace,
        .field_selector = mirror->selector,
    };

    mirror->follower = follower_create(mirror->client, &target, &handlers, mirror);
}

void mirror_stop(struct mirror *mirror)
{
    client_cancel(mirror->write);
    follower_destroy(mirror->follower);
    trouble_free(&mirror->trouble);
    arena_destroy(mirror->arena);
    free(mirror->selector);
}

bool mirror_may_write(const struct mirror *mirror)
{
    struct io *io = client_io(mirror->client);

    return mirror->loaded && !mirror->write && io->monotonic(io) >= mirror->quiet_until;
}

static void on_written(void *context, const struct reply *reply)
{
    struct mirror *mirror = context;
    struct io *io = client_io(mirror->client);
    int64_t pause = ECHO_TIME;

    mirror->write = NULL;
    if (reply->outcome == REPLY_DONE || reply->status == STATUS_CONFLICT) {
        backoff_reset(&mirror->backoff);
        trouble_clear(&mirror->trouble, mirror->client, mirror->kind->plural);
    } else {
        pause = backoff_next(&mirror->backoff, io, reply->retry_after);
        trouble_report(&mirror->trouble, mirror->client, reply->status, reply->message);
    }
    mirror->quiet_until = io->monotonic(io) + pause;
}

void mirror_write(struct mirror *mirror, enum request_verb verb, const char *body)
{
    struct request request = {
        .verb = verb,
        .group = mirror->kind->group,
        .version = mirror->kind->versions[0],
        .resource = mirror->kind->plural,
        .namespace = mirror->namespace,
        .name = verb == REQUEST_CREATE ? NULL : mirror->name,
        .body = body,
    };

    mirror->write = client_send(mirror->client, &request, on_written, mirror);
}

const char *mirror_problem(const struct mirror *mirror)
{
    const char *problem = follower_problem(mirror->follower);

    return problem ? problem : mirror->trouble.message;
}
