#include "live/page/desk.h"

#include <event2/buffer.h>
#include <event2/http.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/apart.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/json_writer.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "kube/alarm.h"
#include "live/live.h"
#include "live/page/views.h"
#include "live/plain_server.h"
#include "live/term.h"
#include "model/cluster.h"

#define JSON_TYPE "application/json"
#define FRESH_FOR (SECOND + SECOND / 2)
#define POLL_INTERVAL 10
#define REST_LEAST 50
#define REST_MOST (10 * SECOND)

/* The rest after an answer is this many times what it cost the scheduler's own thread. */
#define REST_FACTOR 50

enum {
    QUESTIONS_MAX = 16,
    ASKERS_MAX = PLAIN_CONNECTIONS_MAX,
};

struct question {
    struct list askers;      /* The requests that wait for it. */
    struct evbuffer *answer; /* NULL until there is one. */
    int64_t answered;
};

struct desk {
    struct live *live;
    struct io *io;
    const struct usage_log *usage;
    struct map questions; /* In the order in which they came. */
    struct alarm step;
    struct apart apart;
    const char *in_hand; /* The question that is being worked out, or NULL. */
    int64_t cost;        /* Of that one so far. */
};

static void turn_away(struct evhttp_request *request, int status, const char *problem)
{
    struct buffer out = {0};
    struct json_writer json = {.out = &out};

    json_open_object(&json, NULL);
    json_write_string(&json, "problem", problem);
    json_close_object(&json);
    plain_respond(request, status, JSON_TYPE, buffer_text(&out));
    buffer_free(&out);
}

/* Returns the status with which a question cannot be answered now, and appends why; or 0. */
static int find_hindrance(const struct desk *desk, const char *key, struct buffer *why)
{
    const struct term *term = live_term(desk->live, why);

    if (!term)
        return HTTP_SERVUNAVAIL;
    if (!*key || cluster_find_gang(term->replica.cluster, key))
        return 0;
    buffer_add(why, "This gang has gone.");
    return HTTP_NOTFOUND;
}

static void drop(struct desk *desk, const char *key, int status, const char *problem)
{
    struct question *question = map_remove(&desk->questions, key);

    while (question->askers.count)
        turn_away(list_pop(&question->askers), status, problem);
    if (question->answer)
        evbuffer_free(question->answer);
    list_free(&question->askers);
    free(question);
}

static void forget_stale(struct desk *desk)
{
    for (struct map_entry *entry = map_first(&desk->questions), *next; entry; entry = next) {
        const struct question *question = map_value(entry);

        next = map_next(entry);
        if (question->answer && desk->io->monotonic(desk->io) - question->answered >= FRESH_FOR)
            drop(desk, map_key(entry), 0, NULL);
    }
}

static void work_out(void *context, struct buffer *out)
{
    const struct desk *desk = context;
    const struct term *term = live_term(desk->live, out);

    if (*desk->in_hand)
        views_write_gang(out, term, cluster_find_gang(term->replica.cluster, desk->in_hand));
    else
        views_write_cluster(out, term, desk->usage);
}

static void begin(struct desk *desk, const char *key)
{
    struct buffer why = {0};
    struct error err;
    int status = find_hindrance(desk, key, &why);

    desk->in_hand = key;
    if (status)
        drop(desk, key, status, buffer_text(&why));
    else if (apart_begin(&desk->apart, work_out, desk, &err) < 0)
        drop(desk, key, HTTP_INTERNAL, err.message);
    if (!desk->apart.pid)
        desk->in_hand = NULL;
    buffer_free(&why);
}

static void begin_next(struct desk *desk)
{
    for (struct map_entry *entry = map_first(&desk->questions); entry; entry = map_next(entry)) {
        if (!((const struct question *)map_value(entry))->answer) {
            begin(desk, map_key(entry));
            return;
        }
    }
}

static void free_bytes(const void *bytes, size_t length, void *context)
{
    (void)length;
    (void)context;
    free((void *)bytes);
}

static void collect(struct desk *desk)
{
    struct question *question = map_get(&desk->questions, desk->in_hand);
    struct buffer text = {0};
    struct error err;
    int rc = apart_collect(&desk->apart, &text, &err);

    if (rc == 0)
        return;
    if (rc < 0) {
        error_wrap(&err, "The answer could not be worked out");
        drop(desk, desk->in_hand, HTTP_INTERNAL, err.message);
    } else {
        question->answer = must_have(evbuffer_new());
        question->answered = desk->io->monotonic(desk->io);
        evbuffer_add_reference(question->answer, text.bytes, text.length, free_bytes, NULL);
        while (question->askers.count)
            plain_respond_shared(list_pop(&question->askers), HTTP_OK, JSON_TYPE, question->answer);
    }
    desk->in_hand = NULL;
}

static void step(void *context)
{
    struct desk *desk = context;
    int64_t began = desk->io->monotonic(desk->io);

    forget_stale(desk);
    if (desk->in_hand)
        collect(desk);
    else
        begin_next(desk);
    desk->cost += desk->io->monotonic(desk->io) - began;
    if (desk->in_hand) {
        alarm_set(&desk->step, POLL_INTERVAL);
        return;
    }
    if (map_count(&desk->questions) > 0)
        alarm_set(&desk->step, max64(REST_LEAST, min64(desk->cost * REST_FACTOR, REST_MOST)));
    desk->cost = 0;
}

struct desk *desk_create(struct live *live, const struct usage_log *usage)
{
    struct desk *desk = xcalloc(1, sizeof(*desk));

    *desk = (struct desk){.live = live, .io = live_replica(live)->io, .usage = usage};
    desk->step = (struct alarm){.io = desk->io, .ring = step, .context = desk};
    return desk;
}

void desk_destroy(struct desk *desk)
{
    apart_abandon(&desk->apart);
    alarm_stop(&desk->step);
    while (map_first(&desk->questions))
        drop(desk, map_key(map_first(&desk->questions)), HTTP_SERVUNAVAIL, "Muster is stopping.");
    free(desk);
}

/* The question about the cluster always has a place, so that the page itself keeps up. */
static struct question *find_or_add(struct desk *desk, const char *key)
{
    struct question *question = map_get(&desk->questions, key);

    if (!question && (!*key || map_count(&desk->questions) < QUESTIONS_MAX)) {
        question = xcalloc(1, sizeof(*question));
        map_put(&desk->questions, key, question);
    }
    return question;
}

void desk_ask(struct desk *desk, struct evhttp_request *request, const char *key)
{
    struct buffer why = {0};
    int status = find_hindrance(desk, key, &why);

    forget_stale(desk);

    struct question *question = status ? NULL : find_or_add(desk, key);

    if (status)
        turn_away(request, status, buffer_text(&why));
    else if (!question || question->askers.count == ASKERS_MAX)
        turn_away(request, HTTP_SERVUNAVAIL, "Too many are asking at once.");
    else if (question->answer)
        plain_respond_shared(request, HTTP_OK, JSON_TYPE, question->answer);
    else
        list_add(&question->askers, request);
    if (question && !alarm_is_set(&desk->step))
        alarm_set(&desk->step, 0);
    buffer_free(&why);
}
