/* The write queue: every request of a leader's term goes through it, in lanes of strict priority.
 *
 * A write is embedded in whatever wants it, so the queue holds at most one entry for each pod, gang
 * or record shard and needs no limit of its own. Its request is composed when its turn comes, from
 * the state at that moment, and after a look at the Lease. No callback runs inside a call here. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/queue.h>

#include "kube/backoff.h"
#include "kube/client.h"

struct arena;
struct lease;
struct writer;

enum lane {
    LANE_STOP, /* Records, and the evictions that follow them. */
    LANE_BIND,
    LANE_PERMIT, /* Behind binds, so that a gang begins only as those before it end. */
    /* The rest only report. They get one request at a time while the lanes above have work. */
    LANE_GANG,
    LANE_POD,
    LANE_EVENT,
    LANE_COUNT,
};

enum write_state {
    WRITE_IDLE,
    WRITE_QUEUED,
    WRITE_SENT,
    WRITE_RESTING,
};

/* The write is idle when either callback begins, so either may queue it again or free it. */
struct write {
    enum lane lane;
    /* Fills in a zeroed request, with texts in `arena`; or returns false if none is needed now. */
    bool (*compose)(void *context, struct arena *arena, struct request *request);
    reply_handler *answered;
    void *context;

    /* The writer's. */
    enum write_state state;
    struct writer *writer;
    TAILQ_ENTRY(write) link;
    struct call *call;
    struct io_task *timer;
    struct backoff backoff;
};

/* Returns an empty queue, which sends only while `lease` is held. With no lease it only reads. */
struct writer *writer_create(struct client *client, const struct lease *lease);

/* Frees the queue, every write of which must be idle. Accepts NULL. */
void writer_destroy(struct writer *writer);

/* Puts a write at the end of its lane, unless it is on its way already. */
void writer_add(struct writer *writer, struct write *write);

/* Puts an idle write at the head of its lane, as the next step of something that has begun. */
void writer_continue(struct writer *writer, struct write *write);

/* As writer_continue(), after a pause of `at_least`, and longer with each call for this write. */
void writer_retry(struct writer *writer, struct write *write, int64_t at_least);

/* Makes a write idle, with no further callback. One that was sent may still take effect. */
void write_cancel(struct write *write);

/* Returns how many writes of one lane are not idle. */
size_t writer_count(const struct writer *writer, enum lane lane);

/* Returns whether a write of one lane is queued or in flight. One that rests does not count. */
bool writer_is_busy(const struct writer *writer, enum lane lane);
