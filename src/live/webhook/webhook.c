#include "live/webhook/webhook.h"

#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>

#include "admission/admission.h"
#include "api/kinds.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/error.h"
#include "base/json.h"
#include "base/json_writer.h"
#include "base/log.h"
#include "base/text.h"
#include "kube/alarm.h"
#include "kube/secret.h"
#include "live/live.h"
#include "live/probe_server.h"
#include "live/term.h"
#include "live/webhook/keyring.h"
#include "live/webhook/mirror.h"
#include "live/webhook/route.h"
#include "live/webhook/tls_server.h"

#define LOOK_INTERVAL SECOND

/* How long every API server and replica is given to learn of one step of a rotation. */
#define SETTLE_TIME (5 * SECOND)

enum {
    CONFIGURATION_COUNT = 2,
    STATUS_UNAVAILABLE = 503,
};

struct webhook {
    struct live *live;
    const struct replica *replica;
    struct arena *arena; /* Holds `host` and the URL. */
    const char *host;    /* The name or address that the API server asks for. */
    struct tls_server *server;
    struct mirror secret;
    struct mirror configurations[CONFIGURATION_COUNT];
    struct alarm look;

    struct keyring keyring; /* As the Secret has it, in the mirror's arena. */
    struct trouble unreadable;
    struct arena *served_arena; /* Holds `served` and the route's bundle. */
    struct credential served;
    struct route route;
    int64_t trusted_since; /* Since when the configurations have had this keyring's bundle, or 0. */
    bool reached;          /* They have led here. */
};

static int answer(void *context, const char *path, const char *body, size_t length,
                  struct buffer *out)
{
    struct webhook *webhook = context;
    struct admission_context known;

    if (live_admission_context(webhook->live, &known))
        return admission_answer(&known, path, body, length, out);
    buffer_add(out, "Muster has not loaded the cluster yet\n");
    return STATUS_UNAVAILABLE;
}

static int serve_current(struct webhook *webhook, struct error *err)
{
    const struct credential *current = &webhook->keyring.current;
    struct arena *arena = webhook->served_arena;

    if (text_compare(current->certificate, webhook->served.certificate) != 0 &&
        tls_server_present(webhook->server, current, err) < 0)
        return -1;
    arena_reset(arena);
    webhook->served = (struct credential){arena_strdup(arena, current->certificate),
                                          arena_strdup(arena, current->key),
                                          arena_strdup(arena, current->authority)};
    webhook->route.bundle = secret_encode(arena, keyring_bundle(arena, &webhook->keyring));
    return 0;
}

static void on_secret_changed(void *context)
{
    struct webhook *webhook = context;
    const struct json *data = json_get(webhook->secret.object, "data");
    struct error err;

    webhook->keyring = (struct keyring){0};
    webhook->trusted_since = 0;
    if (keyring_read(webhook->secret.arena, data, &webhook->keyring, &err) < 0 ||
        (webhook->keyring.current.certificate && serve_current(webhook, &err) < 0)) {
        error_wrap(&err, "Secret " WEBHOOK_SECRET);
        trouble_report(&webhook->unreadable, webhook->replica->client, 0, err.message);
    } else {
        trouble_clear(&webhook->unreadable, webhook->replica->client, "Secret " WEBHOOK_SECRET);
    }
    alarm_set_sooner(&webhook->look, 0);
}

static void on_configuration_changed(void *context)
{
    alarm_set_sooner(&((struct webhook *)context)->look, 0);
}

static void save_keyring(struct webhook *webhook, const struct keyring *keyring)
{
    const struct json *metadata = json_get(webhook->secret.object, "metadata");
    struct buffer body = {0};
    struct json_writer json = {.out = &body};

    json_open_object(&json, NULL);
    json_open_object(&json, "metadata");
    json_write_string(&json, "name", WEBHOOK_SECRET);
    json_write_raw(&json, "labels", "{\"app.kubernetes.io/name\":\"muster\"}");
    if (metadata)
        json_write_string(&json, "resourceVersion",
                          json_string(json_get(metadata, "resourceVersion")));
    json_close_object(&json);
    keyring_write(&json, keyring);
    json_close_object(&json);
    mirror_write(&webhook->secret, metadata ? REQUEST_UPDATE : REQUEST_CREATE, buffer_text(&body));
    buffer_free(&body);
}

static void tend_keyring(struct webhook *webhook)
{
    struct io *io = webhook->replica->io;

    if (!mirror_may_write(&webhook->secret) || webhook->unreadable.message)
        return;

    struct arena *arena = arena_create();
    struct keyring keyring = webhook->keyring;
    struct keyring_scene scene = {
        .host = webhook->host,
        .now = io->wall(io),
        .settled =
            webhook->trusted_since && io->monotonic(io) - webhook->trusted_since >= SETTLE_TIME,
        .served = webhook->served,
    };
    const char *step = keyring_advance(arena, &keyring, &scene);

    if (step) {
        log_write(webhook->replica->log, LOG_INFO, "saving the webhook's certificate", "step", step,
                  NULL);
        save_keyring(webhook, &keyring);
    }
    arena_destroy(arena);
}

/* Outside a cluster each replica has a URL of its own. There the leader's is the one that stays. */
static void tend_configuration(struct webhook *webhook, struct mirror *mirror, bool covered)
{
    const struct route *route = &webhook->route;
    bool redirect = covered && !route_is_taken(route, mirror->object) &&
                    (!webhook->reached || live_is_leading(webhook->live));
    struct buffer patch = {0};

    if (!mirror_may_write(mirror) || (!redirect && route_is_trusted(route, mirror->object)))
        return;
    route_write_patch(&patch, route, mirror->object, redirect);
    mirror_write(mirror, REQUEST_STRATEGIC_PATCH, buffer_text(&patch));
    buffer_free(&patch);
}

/* An operator may have deleted one of the two, which must not take the other out of service. */
static void tend_route(struct webhook *webhook)
{
    struct io *io = webhook->replica->io;
    bool covered = certificate_covers(webhook->served.certificate, webhook->host);
    bool trusted = true;
    bool taken = covered;
    bool any = false;

    for (size_t i = 0; i < CONFIGURATION_COUNT; i++) {
        struct mirror *mirror = &webhook->configurations[i];

        any |= mirror->object != NULL;
        trusted &= mirror->loaded && route_is_trusted(&webhook->route, mirror->object);
        taken &= route_is_taken(&webhook->route, mirror->object);
        tend_configuration(webhook, mirror, covered);
    }
    webhook->trusted_since = trusted ? time_earlier(webhook->trusted_since, io->monotonic(io)) : 0;
    webhook->reached |= any && trusted && taken;
}

static void look(void *context)
{
    struct webhook *webhook = context;
    struct admission_context known;

    /* Requests are not drawn here before they can be answered. */
    if (webhook->keyring.current.certificate && !webhook->unreadable.message &&
        live_admission_context(webhook->live, &known))
        tend_route(webhook);
    tend_keyring(webhook);
    alarm_set_sooner(&webhook->look, webhook->reached ? LOOK_INTERVAL : LOOK_INTERVAL / 10);
}

int webhook_check_address(const struct listen_address *address, struct error *err)
{
    const struct sockaddr_in *four = (const struct sockaddr_in *)&address->socket;
    const struct sockaddr_in6 *six = (const struct sockaddr_in6 *)&address->socket;

    if (address->socket.ss_family == AF_INET6 ? IN6_IS_ADDR_UNSPECIFIED(&six->sin6_addr)
                                              : four->sin_addr.s_addr == INADDR_ANY)
        return error_set(err,
                         "outside a cluster the API server is sent to this address, so \"%s\" must "
                         "name one that it can reach",
                         address->text);
    return 0;
}

static void find_route(struct webhook *webhook, const char *address, bool in_cluster)
{
    const char *port = strrchr(address, ':');
    size_t bracket = address[0] == '[';

    webhook->route.namespace = webhook->replica->namespace;
    if (in_cluster) {
        webhook->host =
            arena_printf(webhook->arena, WEBHOOK_SERVICE ".%s.svc", webhook->route.namespace);
        return;
    }
    webhook->host =
        arena_strndup(webhook->arena, address + bracket, (size_t)(port - address) - 2 * bracket);
    webhook->route.url = strchr(webhook->host, ':')
                             ? arena_printf(webhook->arena, "https://[%s]%s", webhook->host, port)
                             : arena_printf(webhook->arena, "https://%s%s", webhook->host, port);
}

static void follow(struct webhook *webhook, struct mirror *mirror, enum kind_id kind,
                   const char *name, io_tick *changed)
{
    *mirror = (struct mirror){
        .client = webhook->replica->client,
        .kind = &kinds[kind],
        .namespace = kinds[kind].namespaced ? webhook->replica->namespace : NULL,
        .name = name,
        .changed = changed,
        .context = webhook,
    };
    mirror_start(mirror);
}

struct webhook *webhook_create(struct event_base *base, const struct listen_address *address,
                               bool in_cluster, struct live *live, struct error *err)
{
    struct webhook *webhook = xcalloc(1, sizeof(*webhook));

    webhook->server = tls_server_create(base, address, answer, webhook, err);
    if (!webhook->server) {
        free(webhook);
        return NULL;
    }
    webhook->live = live;
    webhook->replica = live_replica(live);
    webhook->arena = arena_create();
    webhook->served_arena = arena_create();
    webhook->look = (struct alarm){.io = webhook->replica->io, .ring = look, .context = webhook};
    find_route(webhook, address->text, in_cluster);
    follow(webhook, &webhook->secret, KIND_SECRET, WEBHOOK_SECRET, on_secret_changed);
    follow(webhook, &webhook->configurations[0], KIND_VALIDATING_WEBHOOKS, WEBHOOK_CONFIGURATION,
           on_configuration_changed);
    follow(webhook, &webhook->configurations[1], KIND_MUTATING_WEBHOOKS, WEBHOOK_CONFIGURATION,
           on_configuration_changed);
    return webhook;
}

void webhook_destroy(struct webhook *webhook)
{
    if (!webhook)
        return;
    tls_server_destroy(webhook->server);
    mirror_stop(&webhook->secret);
    for (size_t i = 0; i < CONFIGURATION_COUNT; i++)
        mirror_stop(&webhook->configurations[i]);
    alarm_stop(&webhook->look);
    trouble_free(&webhook->unreadable);
    arena_destroy(webhook->served_arena);
    arena_destroy(webhook->arena);
    free(webhook);
}

void webhook_write_problems(const struct webhook *webhook, struct buffer *out)
{
    const struct mirror *configurations = webhook->configurations;
    const char *problems[] = {
        webhook->unreadable.message,
        mirror_problem(&webhook->secret),
        mirror_problem(&configurations[0]),
        mirror_problem(&configurations[1]),
        configurations[0].loaded && !configurations[0].object && !configurations[1].object
            ? "there is no webhook configuration " WEBHOOK_CONFIGURATION
              "; apply what `muster install` prints"
            : "the webhook configurations do not have this server's address and certificate yet",
    };

    for (size_t i = 0; !webhook->reached && i < ARRAY_LEN(problems); i++) {
        if (problems[i])
            buffer_printf(out, "%s\n", problems[i]);
    }
}
