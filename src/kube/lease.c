#include "kube/lease.h"

#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/json.h"
#include "base/json_writer.h"
#include "base/log.h"
#include "base/number.h"
#include "kube/alarm.h"
#include "kube/client.h"
#include "kube/trouble.h"

/* Short enough for a second try within LEASE_RENEW_DEADLINE. */
#define REQUEST_TIMEOUT (4 * SECOND)
#define RELEASE_TIMEOUT (3 * SECOND)
#define STANDBY_POLL SECOND
#define CONFLICT_PAUSE (SECOND / 5)

/* The Lease as it was last read. */
struct sighting {
    struct arena *arena;
    const char *version; /* NULL if there is no Lease. */
    const char *holder;
    const char *acquired;
    const char *renewed;
    int64_t duration;
    int64_t transitions;
    int64_t since; /* When this renewal was first seen, on the monotonic clock. */
};

struct lease {
    struct client *client;
    struct io *io;
    struct arena *arena;
    struct lease_options options;
    struct sighting seen;
    struct trouble trouble;
    struct call *call;
    struct alarm next;   /* The next request. */
    struct alarm expiry; /* The end of the term, or of the time for a release. */
    bool leading;        /* What `changed` was told last. */
    bool has_rival;      /* Another holder has been seen. */
    int64_t held_until;
    int64_t read_at; /* When the latest read was sent. A write follows it closely, or not at all. */
    int64_t sent_at; /* Of the latest write. */
    io_tick *released;
    void *released_context;
};

static void read_lease(struct lease *lease);

static int64_t lease_now(const struct lease *lease)
{
    return lease->io->monotonic(lease->io);
}

static bool names_self(const struct lease *lease)
{
    return strcmp(lease->seen.holder, lease->options.identity) == 0;
}

static const char *text_at(const struct json *object, const char *path)
{
    const char *text = json_string(json_at(object, path));

    return text ? text : "";
}

/* Takes in the Lease of a successful reply, or returns false. */
static bool observe(struct lease *lease, const struct reply *reply)
{
    struct sighting fresh = {.arena = arena_create(), .since = lease->seen.since};
    struct error ignored;
    const struct json *object = json_parse(fresh.arena, reply->body, reply->length, &ignored);
    int64_t seconds = 0;

    fresh.version = json_string(json_at(object, "metadata.resourceVersion"));
    if (!fresh.version) {
        arena_destroy(fresh.arena);
        return false;
    }
    fresh.holder = text_at(object, "spec.holderIdentity");
    fresh.acquired = json_string(json_at(object, "spec.acquireTime"));
    fresh.renewed = text_at(object, "spec.renewTime");
    (void)json_int(json_at(object, "spec.leaseDurationSeconds"), &seconds);
    (void)json_int(json_at(object, "spec.leaseTransitions"), &fresh.transitions);
    fresh.duration = max64(multiply_saturating(max64(seconds, 0), SECOND), LEASE_DURATION);
    if (strcmp(fresh.holder, lease->seen.holder) != 0 ||
        strcmp(fresh.renewed, lease->seen.renewed) != 0 || !fresh.since)
        fresh.since = lease_now(lease);
    arena_destroy(lease->seen.arena);
    lease->seen = fresh;
    return true;
}

/* A leader may have renewed a Lease just before someone deleted it, so the holder is kept. */
static void observe_absence(struct lease *lease)
{
    if (lease->seen.version)
        lease->seen.since = lease_now(lease);
    lease->seen.version = NULL;
}

static void step_down(struct lease *lease, const char *why)
{
    lease->held_until = 0;
    if (!lease->leading)
        return;
    lease->leading = false;
    alarm_stop(&lease->expiry);
    log_write(client_log(lease->client), LOG_WARNING, "no longer the leader", "reason", why, NULL);
    lease->options.changed(lease->options.context, false);
}

static void step_down_if_late(struct lease *lease)
{
    if (!lease_is_held(lease))
        step_down(lease, "the Lease was not renewed in time");
}

static void finish_release(struct lease *lease)
{
    client_cancel(lease->call);
    lease->call = NULL;
    alarm_stop(&lease->next);
    alarm_stop(&lease->expiry);
    lease->released(lease->released_context);
}

static void on_expiry(void *context)
{
    struct lease *lease = context;

    if (lease->released)
        finish_release(lease);
    else
        step_down_if_late(lease);
}

static void retry_after_failure(struct lease *lease, const struct reply *reply)
{
    const char *message = reply->outcome == REPLY_DONE ? "the answer is no Lease" : reply->message;

    trouble_report(&lease->trouble, lease->client, reply->status, message);
    alarm_set(&lease->next, max64(lease->leading ? SECOND / 2 : LEASE_RETRY, reply->retry_after));
}

/* Counts from the sending, since a standby may count from any moment after it. */
static void extend_term(struct lease *lease)
{
    int64_t until = lease->sent_at + LEASE_RENEW_DEADLINE;

    if (lease_now(lease) >= until)
        return;
    lease->held_until = until;
    alarm_set(&lease->expiry, until - lease_now(lease));
    if (lease->leading)
        return;
    lease->leading = true;
    log_write(client_log(lease->client), LOG_INFO, "now the leader", "identity",
              lease->options.identity, NULL);
    lease->options.changed(lease->options.context, true);
}

static void on_written(void *context, const struct reply *reply)
{
    struct lease *lease = context;

    lease->call = NULL;
    if (reply->status == STATUS_CONFLICT) {
        alarm_set(&lease->next, CONFLICT_PAUSE);
    } else if (lease->released) {
        finish_release(lease);
    } else if (reply->outcome != REPLY_DONE || !observe(lease, reply)) {
        retry_after_failure(lease, reply);
    } else {
        trouble_clear(&lease->trouble, lease->client, "leases");
        alarm_set(&lease->next, lease->sent_at + LEASE_RETRY - lease_now(lease));
        step_down_if_late(lease);
        if (!lease->released)
            extend_term(lease);
    }
}

static void write_time(struct json_writer *json, const char *key, int64_t time)
{
    struct buffer text = {0};

    timestamp_write_micro(&text, time);
    json_write_string(json, key, buffer_text(&text));
    buffer_free(&text);
}

static void write_body(const struct lease *lease, struct buffer *body)
{
    const struct sighting *seen = &lease->seen;
    struct json_writer json = {.out = body};
    int64_t now = lease->io->wall(lease->io);
    bool fresh = !names_self(lease) || !seen->version;

    json_open_object(&json, NULL);
    json_write_string(&json, "apiVersion", "coordination.k8s.io/v1");
    json_write_string(&json, "kind", "Lease");
    json_open_object(&json, "metadata");
    json_write_string(&json, "name", lease->options.name);
    if (seen->version)
        json_write_string(&json, "resourceVersion", seen->version);
    json_close_object(&json);
    json_open_object(&json, "spec");
    json_write_string(&json, "holderIdentity", lease->released ? "" : lease->options.identity);
    json_write_int(&json, "leaseDurationSeconds", LEASE_DURATION / SECOND);
    if (fresh || !seen->acquired)
        write_time(&json, "acquireTime", now);
    else
        json_write_string(&json, "acquireTime", seen->acquired);
    write_time(&json, "renewTime", now);
    json_write_int(&json, "leaseTransitions",
                   (seen->transitions + (fresh && seen->version)) % INT32_MAX);
    json_close_object(&json);
    json_close_object(&json);
}

static struct request lease_request(const struct lease *lease, enum request_verb verb)
{
    return (struct request){
        .verb = verb,
        .group = "coordination.k8s.io",
        .version = "v1",
        .resource = "leases",
        .namespace = lease->options.namespace,
        .name = verb == REQUEST_CREATE ? NULL : lease->options.name,
        .timeout = REQUEST_TIMEOUT,
    };
}

/* The resourceVersion makes this fail if anyone else has written since the Lease was read. */
static void write_lease(struct lease *lease)
{
    struct request request =
        lease_request(lease, lease->seen.version ? REQUEST_UPDATE : REQUEST_CREATE);
    struct buffer body = {0};

    write_body(lease, &body);
    lease->sent_at = lease_now(lease);
    request.body = buffer_text(&body);
    request.send_by = lease->read_at + REQUEST_TIMEOUT;
    lease->call = client_send(lease->client, &request, on_written, lease);
    buffer_free(&body);
}

static bool stands_aside(const struct lease *lease)
{
    const struct lease_options *options = &lease->options;

    return lease->has_rival && !names_self(lease) && options->is_fit &&
           !options->is_fit(options->context);
}

static void campaign(struct lease *lease)
{
    const struct sighting *seen = &lease->seen;
    int64_t left = add_saturating(seen->since, seen->duration) - lease_now(lease);

    lease->has_rival |= *seen->holder && !names_self(lease);
    if (stands_aside(lease))
        alarm_set(&lease->next, STANDBY_POLL);
    else if (names_self(lease) || !*seen->holder || left <= 0)
        write_lease(lease);
    else
        alarm_set(&lease->next, min64(left, STANDBY_POLL));
    if (!names_self(lease))
        step_down(lease, "the Lease is no longer this process's");
}

static void on_read(void *context, const struct reply *reply)
{
    struct lease *lease = context;
    bool known = reply->outcome == REPLY_DONE && observe(lease, reply);

    lease->call = NULL;
    if (lease->released) {
        if (known && names_self(lease))
            write_lease(lease);
        else
            finish_release(lease);
        return;
    }
    if (reply->status == STATUS_NOT_FOUND) {
        observe_absence(lease);
    } else if (!known) {
        retry_after_failure(lease, reply);
        return;
    } else if (!names_self(lease) && *lease->seen.holder) {
        trouble_clear(&lease->trouble, lease->client, "leases");
    }
    campaign(lease);
}

static void read_lease(struct lease *lease)
{
    struct request request = lease_request(lease, REQUEST_GET);

    lease->read_at = lease_now(lease);
    lease->call = client_send(lease->client, &request, on_read, lease);
}

static void on_next(void *context)
{
    read_lease(context);
}

struct lease *lease_create(struct client *client, const struct lease_options *options)
{
    struct arena *arena = arena_create();
    struct lease *lease = arena_alloc(arena, 1, sizeof(*lease));
    struct io *io = client_io(client);

    *lease = (struct lease){
        .client = client,
        .io = io,
        .arena = arena,
        .options = *options,
        .seen = {.holder = "", .renewed = ""},
        .next = {.io = io, .ring = on_next, .context = lease},
        .expiry = {.io = io, .ring = on_expiry, .context = lease},
    };
    lease->options.namespace = arena_strdup(arena, options->namespace);
    lease->options.name = arena_strdup(arena, options->name);
    lease->options.identity = arena_strdup(arena, options->identity);
    read_lease(lease);
    return lease;
}

void lease_destroy(struct lease *lease)
{
    if (!lease)
        return;
    client_cancel(lease->call);
    alarm_stop(&lease->next);
    alarm_stop(&lease->expiry);
    trouble_free(&lease->trouble);
    arena_destroy(lease->seen.arena);
    arena_destroy(lease->arena);
}

bool lease_is_held(const struct lease *lease)
{
    return lease_now(lease) < lease->held_until;
}

int64_t lease_deadline(const struct lease *lease)
{
    return max64(lease->held_until, 1);
}

void lease_release(struct lease *lease, io_tick *done, void *context)
{
    lease->released = done;
    lease->released_context = context;
    lease->held_until = 0;
    lease->leading = false;
    client_cancel(lease->call);
    lease->call = NULL;
    alarm_stop(&lease->next);
    alarm_set(&lease->expiry, lease->sent_at ? RELEASE_TIMEOUT : 0);
    if (lease->sent_at)
        read_lease(lease);
}

const char *lease_holder(const struct lease *lease)
{
    return lease->seen.holder;
}

const char *lease_problem(const struct lease *lease)
{
    return lease->trouble.message;
}
