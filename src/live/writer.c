#include "live/writer.h"

#include <assert.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/log.h"
#include "base/timestamp.h"
#include "kube/alarm.h"
#include "kube/lease.h"

enum {
    REPORTS_IN_FLIGHT = 8,
};

#define RETRY_FIRST 100
#define RETRY_MOST (3 * SECOND)
/* Between two reports while decisions fill their flow: a status costs the server several binds. */
#define REPORT_PAUSE 250
#define COMPLAINT_INTERVAL (10 * SECOND)

/* Deciding and reporting are held back apart, so that a throttled event never stops a bind. */
struct flow {
    size_t in_flight;
    struct alarm hold; /* Nothing is sent while it is set. */
    struct backoff backoff;
};

struct writer {
    struct client *client;
    struct io *io;
    const struct lease *lease;
    struct arena *scratch;
    struct alarm pump;
    struct flow decisions;
    struct flow reports;
    struct {
        TAILQ_HEAD(, write) queue;
        size_t count;
        size_t in_flight;
        int64_t quiet_until; /* No failure is logged before this. */
    } lanes[LANE_COUNT];
};

static bool is_report(enum lane lane)
{
    return lane >= LANE_GANG;
}

static struct flow *flow_of(struct writer *writer, enum lane lane)
{
    return is_report(lane) ? &writer->reports : &writer->decisions;
}

static void pump(void *context);

struct writer *writer_create(struct client *client, const struct lease *lease)
{
    struct writer *writer = xcalloc(1, sizeof(*writer));

    writer->client = client;
    writer->io = client_io(client);
    writer->lease = lease;
    writer->scratch = arena_create();
    writer->pump = (struct alarm){.io = writer->io, .ring = pump, .context = writer};
    writer->decisions = (struct flow){.hold = writer->pump, .backoff = {50, SECOND, 0}};
    writer->reports = (struct flow){.hold = writer->pump, .backoff = {250, 10 * SECOND, 0}};
    for (size_t i = 0; i < LANE_COUNT; i++)
        TAILQ_INIT(&writer->lanes[i].queue);
    return writer;
}

void writer_destroy(struct writer *writer)
{
    if (!writer)
        return;
    for (size_t i = 0; i < LANE_COUNT; i++)
        assert(writer->lanes[i].count == 0);
    alarm_stop(&writer->pump);
    alarm_stop(&writer->decisions.hold);
    alarm_stop(&writer->reports.hold);
    arena_destroy(writer->scratch);
    free(writer);
}

static void enter(struct writer *writer, struct write *write, enum write_state state)
{
    assert(write->state == WRITE_IDLE);
    write->writer = writer;
    write->state = state;
    writer->lanes[write->lane].count++;
    if (state == WRITE_QUEUED && !alarm_is_set(&writer->pump))
        alarm_set(&writer->pump, 0);
}

static void leave(struct write *write)
{
    struct writer *writer = write->writer;

    if (write->state == WRITE_QUEUED)
        TAILQ_REMOVE(&writer->lanes[write->lane].queue, write, link);
    if (write->state == WRITE_SENT) {
        writer->lanes[write->lane].in_flight--;
        flow_of(writer, write->lane)->in_flight--;
    }
    writer->lanes[write->lane].count--;
    write->state = WRITE_IDLE;
}

void writer_add(struct writer *writer, struct write *write)
{
    if (write->state != WRITE_IDLE)
        return;
    backoff_reset(&write->backoff);
    enter(writer, write, WRITE_QUEUED);
    TAILQ_INSERT_TAIL(&writer->lanes[write->lane].queue, write, link);
}

void writer_continue(struct writer *writer, struct write *write)
{
    enter(writer, write, WRITE_QUEUED);
    TAILQ_INSERT_HEAD(&writer->lanes[write->lane].queue, write, link);
}

static void on_rested(void *context)
{
    struct write *write = context;

    leave(write);
    writer_continue(write->writer, write);
}

void writer_retry(struct writer *writer, struct write *write, int64_t at_least)
{
    struct io *io = writer->io;

    write->backoff.first = RETRY_FIRST;
    write->backoff.most = RETRY_MOST;
    enter(writer, write, WRITE_RESTING);
    write->timer = io->timer(io, backoff_next(&write->backoff, io, at_least), on_rested, write);
}

void write_cancel(struct write *write)
{
    struct writer *writer = write->writer;

    if (write->state == WRITE_IDLE)
        return;
    if (write->state == WRITE_RESTING)
        writer->io->cancel(writer->io, write->timer);
    if (write->state == WRITE_SENT) {
        client_cancel(write->call);
        alarm_set_sooner(&writer->pump, 0);
    }
    leave(write);
}

size_t writer_count(const struct writer *writer, enum lane lane)
{
    return writer->lanes[lane].count;
}

bool writer_is_busy(const struct writer *writer, enum lane lane)
{
    return writer->lanes[lane].in_flight > 0 || !TAILQ_EMPTY(&writer->lanes[lane].queue);
}

/* Holds a flow back while the server is away or asks for it, so that a long queue does not spin,
 * and reports during a burst of decisions. */
static void regulate(struct writer *writer, enum lane lane, const struct reply *reply)
{
    struct flow *flow = flow_of(writer, lane);
    bool overloaded = reply->status == 0 || reply->status == STATUS_TOO_MANY_REQUESTS;

    if (!overloaded && !(is_report(lane) && reply->transient))
        backoff_reset(&flow->backoff);
    else if (!alarm_is_set(&flow->hold))
        alarm_set(&flow->hold, backoff_next(&flow->backoff, writer->io, reply->retry_after));
    if (is_report(lane) && writer->decisions.in_flight >= CLIENT_WRITES_IN_FLIGHT &&
        !alarm_is_set(&flow->hold))
        alarm_set(&flow->hold, REPORT_PAUSE);
}

static void complain(struct writer *writer, enum lane lane, const struct reply *reply)
{
    int64_t now = writer->io->monotonic(writer->io);
    bool routine = reply->status == STATUS_NOT_FOUND || reply->status == STATUS_CONFLICT;
    bool loud = !routine && now >= writer->lanes[lane].quiet_until;

    if (loud)
        writer->lanes[lane].quiet_until = now + COMPLAINT_INTERVAL;
    log_write(client_log(writer->client), loud ? LOG_WARNING : LOG_DEBUG, "a request failed",
              "error", reply->message, NULL);
}

static void on_reply(void *context, const struct reply *reply)
{
    struct write *write = context;
    struct writer *writer = write->writer;

    leave(write);
    regulate(writer, write->lane, reply);
    if (reply->outcome != REPLY_DONE)
        complain(writer, write->lane, reply);
    write->answered(write->context, reply);
    pump(writer);
}

static bool has_room(struct writer *writer, enum lane lane)
{
    const struct flow *flow = flow_of(writer, lane);
    size_t limit = CLIENT_WRITES_IN_FLIGHT;

    if (is_report(lane))
        limit = writer->decisions.in_flight > 0 ? 1 : REPORTS_IN_FLIGHT;
    return flow->in_flight < limit && !alarm_is_set(&flow->hold);
}

static struct write *next_write(struct writer *writer)
{
    for (enum lane lane = 0; lane < LANE_COUNT; lane++) {
        struct write *write = TAILQ_FIRST(&writer->lanes[lane].queue);

        if (write && has_room(writer, lane))
            return write;
    }
    return NULL;
}

/* Tells the server to give the request up before a successor could have the Lease. */
static void confine_to_lease(const struct writer *writer, struct request *request)
{
    int64_t deadline = lease_deadline(writer->lease);
    int64_t left = deadline - writer->io->monotonic(writer->io);

    request->send_by = deadline;
    request->timeout = LEASE_DURATION - LEASE_RENEW_DEADLINE + (left > 0 ? left : 0);
}

static void send_write(struct writer *writer, struct write *write)
{
    struct request request = {0};

    leave(write);
    if (write->compose(write->context, writer->scratch, &request)) {
        assert(writer->lease || request.verb == REQUEST_GET);
        if (writer->lease)
            confine_to_lease(writer, &request);
        enter(writer, write, WRITE_SENT);
        writer->lanes[write->lane].in_flight++;
        flow_of(writer, write->lane)->in_flight++;
        write->call = client_send(writer->client, &request, on_reply, write);
    }
    arena_reset(writer->scratch);
}

static void pump(void *context)
{
    struct writer *writer = context;

    for (struct write *write = next_write(writer); write; write = next_write(writer)) {
        if (writer->lease && !lease_is_held(writer->lease))
            break;
        send_write(writer, write);
    }
    alarm_stop(&writer->pump);
}
