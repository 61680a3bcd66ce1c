#include "live/status/notice.h"

#include <stdlib.h>

#include "api/gangs/status.h"
#include "api/store.h"
#include "base/alloc.h"
#include "live/objects.h"
#include "live/status/events.h"
#include "live/term.h"
#include "model/cluster.h"

static bool (*const group_patches[])(struct arena *, const struct gang *, const struct standing *,
                                     struct patch *) = {
    status_patch_group,
    status_patch_placement,
};

static struct standing standing_of(const struct notice *notice)
{
    return (struct standing){
        .placed = notice->placed,
        .let_in = notice->let_in,
        .preempts = notice->preempts,
        .reason = notice->reason,
        .message = notice->message,
        .placement = notice->placement,
        .now = term_now(notice->term),
    };
}

static bool is_for_pods(const struct notice *notice)
{
    return notice->reason != REASON_NONE || notice->preempts;
}

static void begin_walk(struct notice *notice, struct walk *walk, bool urgent)
{
    if (urgent && walk->next == 0 && walk->write.state == WRITE_QUEUED)
        write_cancel(&walk->write);
    walk->again = walk->write.state != WRITE_IDLE;
    if (walk->again)
        return;
    walk->next = 0;
    if (urgent)
        writer_continue(notice->term->writer, &walk->write);
    else
        writer_add(notice->term->writer, &walk->write);
}

static bool end_walk(struct notice *notice, struct walk *walk)
{
    if (walk->again)
        begin_walk(notice, walk, true);
    return false;
}

/* An object that has changed or gone is no reason to pass over the others. */
static void after_reply(struct notice *notice, struct walk *walk, const struct reply *reply)
{
    bool done = reply->outcome == REPLY_DONE;

    if (!done)
        notice->failed(notice->term, notice);
    if (done || reply->status == STATUS_CONFLICT || reply->status == STATUS_NOT_FOUND)
        writer_continue(notice->term->writer, &walk->write);
}

static bool compose_for_group(void *context, struct arena *arena, struct request *request)
{
    struct notice *notice = context;
    const struct gang *gang = cluster_find_gang(notice->term->replica.cluster, notice->key);
    struct standing standing = standing_of(notice);
    struct patch patch;

    while (gang && notice->group.next < ARRAY_LEN(group_patches)) {
        if (group_patches[notice->group.next++](arena, gang, &standing, &patch)) {
            *request = patch_request(&patch);
            return true;
        }
    }
    return end_walk(notice, &notice->group);
}

/* A pod that has room is about to be bound, and a new version of it would make that bind fail. */
static bool compose_for_pod(void *context, struct arena *arena, struct request *request)
{
    struct notice *notice = context;
    const struct gang *gang = cluster_find_gang(notice->term->replica.cluster, notice->key);
    struct standing standing = standing_of(notice);
    struct patch patch;

    while (gang && is_for_pods(notice) && notice->pods.next < gang->pods.count) {
        const struct pod *pod = gang->pods.items[notice->pods.next++];

        if (!pod_is_unbound(pod) || pod->hold || !status_patch_pod(arena, pod, &standing, &patch))
            continue;
        if (notice->reason_is_new && notice->message)
            events_add(notice->term->events, &patch.object, EVENT_WARNING, "FailedScheduling",
                       notice->message);
        *request = patch_request(&patch);
        return true;
    }
    notice->reason_is_new = false;
    return end_walk(notice, &notice->pods);
}

static void on_group_reply(void *context, const struct reply *reply)
{
    struct notice *notice = context;

    after_reply(notice, &notice->group, reply);
}

static void on_pod_reply(void *context, const struct reply *reply)
{
    struct notice *notice = context;

    /* A refused pod is tried again and again, and must not get an event each time. */
    if (reply->outcome != REPLY_DONE)
        notice->reason_is_new = false;
    after_reply(notice, &notice->pods, reply);
}

void notice_init(struct notice *notice, struct term *term, const char *key)
{
    notice->term = term;
    notice->key = key;
    notice->group.write = (struct write){.lane = LANE_GANG,
                                         .compose = compose_for_group,
                                         .answered = on_group_reply,
                                         .context = notice};
    notice->pods.write = (struct write){
        .lane = LANE_POD, .compose = compose_for_pod, .answered = on_pod_reply, .context = notice};
}

void notice_clear(struct notice *notice)
{
    write_cancel(&notice->group.write);
    write_cancel(&notice->pods.write);
    free(notice->message);
    free(notice->placement);
}

void notice_post(struct notice *notice, bool urgent)
{
    begin_walk(notice, &notice->group, urgent);
    if (is_for_pods(notice))
        begin_walk(notice, &notice->pods, urgent);
}
