#include "cli/world/remote.h"

#include <event2/event.h>
#include <stdlib.h>

#include "api/kinds.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/json.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "kube/kubeconfig.h"
#include "kube/splitter.h"
#include "kube/system_io.h"

#define DEFAULT_HOME "muster-system"
#define LONGEST_PAUSE (5 * SECOND)

enum {
    PAGE_SIZE = 500,
    ATTEMPTS_MAX = 5,
};

static const struct flag flags[] = {
    {"kubeconfig", 0, "FILE", "Else $KUBECONFIG, the pod's own account, or ~/.kube/config"},
    {"context", 0, "NAME", "The kubeconfig's context to use"},
    {"muster-namespace", 0, "NAME", "Where Muster runs (" DEFAULT_HOME ")"},
};

const struct flag_set remote_flags = {flags, ARRAY_LEN(flags)};

struct remote {
    struct arena *arena;
    struct io *io;
    const struct kubeconfig *kubeconfig;
    const char *home;
    struct client *client;

    /* Of the latest request. */
    bool waiting;
    bool done;
    int status;
    int64_t retry_after;
    struct buffer answer; /* The body if it is done, else the message. */
};

struct remote *remote_open(const struct arguments *arguments, struct error *err)
{
    struct remote *remote = xcalloc(1, sizeof(*remote));
    struct kubeconfig_search search = kubeconfig_search_default(
        argument_value(arguments, "kubeconfig", NULL), argument_value(arguments, "context", NULL));

    remote->arena = arena_create();
    remote->home = argument_value(arguments, "muster-namespace", DEFAULT_HOME);
    remote->io = system_io_create(err);
    if (remote->io)
        remote->kubeconfig = kubeconfig_load(remote->arena, remote->io, &search, err);
    if (!remote->kubeconfig || argument_check_name("muster-namespace", remote->home, err) < 0) {
        remote_close(remote);
        return NULL;
    }
    remote->client = client_create(remote->io, remote->kubeconfig, NULL);
    return remote;
}

void remote_close(struct remote *remote)
{
    if (!remote)
        return;
    client_destroy(remote->client);
    system_io_destroy(remote->io);
    buffer_free(&remote->answer);
    arena_destroy(remote->arena);
    free(remote);
}

struct io *remote_io(const struct remote *remote)
{
    return remote->io;
}

const char *remote_namespace(const struct remote *remote)
{
    return remote->kubeconfig->namespace ? remote->kubeconfig->namespace : "default";
}

const char *remote_home(const struct remote *remote)
{
    return remote->home;
}

int remote_status(const struct remote *remote)
{
    return remote->status;
}

struct request remote_request(const struct kind *kind, enum request_verb verb,
                              const char *namespace, const char *name)
{
    return (struct request){
        .verb = verb,
        .group = kind->group,
        .version = kind->versions[0],
        .resource = kind->plural,
        .namespace = kind->namespaced ? namespace : NULL,
        .name = name,
    };
}

static void stop_waiting(void *context)
{
    struct remote *remote = context;

    remote->waiting = false;
}

static void wait_for_callback(struct remote *remote)
{
    remote->waiting = true;
    while (remote->waiting)
        event_base_loop(system_io_base(remote->io), EVLOOP_ONCE);
}

static void on_reply(void *context, const struct reply *reply)
{
    struct remote *remote = context;

    remote->done = reply->outcome == REPLY_DONE;
    remote->status = reply->status;
    remote->retry_after = reply->retry_after;
    buffer_clear(&remote->answer);
    if (remote->done)
        buffer_add_bytes(&remote->answer, reply->body, reply->length);
    else
        buffer_add(&remote->answer, reply->message);
    stop_waiting(remote);
}

static int exchange(struct remote *remote, const struct request *request, struct error *err)
{
    for (int attempt = 1;; attempt++) {
        client_send(remote->client, request, on_reply, remote);
        wait_for_callback(remote);
        if (remote->status != STATUS_TOO_MANY_REQUESTS || attempt == ATTEMPTS_MAX)
            break;
        remote->io->timer(remote->io, min64(max64(remote->retry_after, SECOND), LONGEST_PAUSE),
                          stop_waiting, remote);
        wait_for_callback(remote);
    }
    return remote->done ? 0 : error_set(err, "%s", buffer_text(&remote->answer));
}

const struct json *remote_call(struct remote *remote, struct arena *arena,
                               const struct request *request, struct error *err)
{
    if (exchange(remote, request, err) < 0)
        return NULL;

    const struct json *answer =
        json_parse(arena, buffer_text(&remote->answer), remote->answer.length, err);

    if (!answer)
        error_wrap(err, "the server's answer about %s", request->resource);
    return answer;
}

const struct buffer *remote_fetch(struct remote *remote, const struct request *request,
                                  struct error *err)
{
    return exchange(remote, request, err) < 0 ? NULL : &remote->answer;
}

struct listing {
    remote_take *take;
    void *context;
};

static void take_item(void *context, const struct json *item)
{
    const struct listing *listing = context;

    if (item)
        listing->take(listing->context, item);
}

static void write_page_query(struct buffer *query, const char *own, const char *token)
{
    buffer_clear(query);
    buffer_printf(query, "%s%slimit=%d", own ? own : "", own ? "&" : "", PAGE_SIZE);
    if (token) {
        buffer_add(query, "&continue=");
        escape_url(query, token);
    }
}

/* Returns the page's metadata, or NULL. */
static const struct json *read_page(struct remote *remote, const struct request *page,
                                    struct splitter *splitter, struct error *err)
{
    if (exchange(remote, page, err) < 0)
        return NULL;

    const struct json *metadata =
        splitter_read_page(splitter, buffer_text(&remote->answer), remote->answer.length, err);

    if (!metadata)
        error_wrap(err, "the server's list of %s", page->resource);
    return metadata;
}

int remote_list(struct remote *remote, const struct request *request, remote_take *take,
                void *context, struct error *err)
{
    struct listing listing = {take, context};
    struct splitter splitter = {.take = take_item, .context = &listing};
    struct request page = *request;
    struct buffer query = {0};
    const struct json *metadata = NULL;
    const char *token = NULL;

    page.verb = REQUEST_LIST;
    do {
        write_page_query(&query, request->query, token);
        page.query = buffer_text(&query);
        metadata = read_page(remote, &page, &splitter, err);
        token = json_string(json_get(metadata, "continue"));
    } while (token && *token);
    buffer_free(&query);
    splitter_clear(&splitter);
    return metadata ? 0 : -1;
}
