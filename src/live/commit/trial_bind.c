/* The step of a permit that binds one member as a dry run. */
#include "base/arena.h"
#include "base/timestamp.h"
#include "live/commit/permits.h"
#include "live/objects.h"
#include "live/term.h"
#include "live/writer.h"
#include "model/pod.h"

#define TRIAL_TIMEOUT (30 * SECOND)

struct trial {
    struct permit *permit;
    struct write write;
    const char *node; /* That of the request in flight. */
};

static const struct member *first_unbound(const struct permit *permit)
{
    for (size_t i = 0; i < permit->member_count; i++) {
        const struct pod *pod = ref_find_pod(permit->term->replica.store, &permit->members[i].pod);

        if (pod && pod_is_unbound(pod))
            return &permit->members[i];
    }
    return NULL;
}

static bool compose(void *context, struct arena *arena, struct request *request)
{
    struct trial *trial = context;
    struct permit *permit = trial->permit;
    const struct member *member = first_unbound(permit);

    if (!member) {
        permit_pass(permit);
        return false;
    }
    trial->node = member->node;
    permit_set_deadline(permit, TRIAL_TIMEOUT);
    *request = pod_binding(arena, &member->pod, member->node, term_now(permit->term));
    request->dry_run = true;
    return true;
}

static void on_reply(void *context, const struct reply *reply)
{
    struct trial *trial = context;
    struct permit *permit = trial->permit;
    /* The pod has changed. The watch is about to show how. */
    bool stale = reply->status == STATUS_NOT_FOUND || reply->status == STATUS_CONFLICT;

    if (reply->outcome == REPLY_DONE)
        permit_pass(permit);
    else if (reply->transient || stale)
        writer_retry(permit->term->writer, &trial->write, reply->retry_after);
    else
        permit_refuse(permit, trial->node, reply->message);
}

static void *begin(struct permit *permit)
{
    /* A single bind is all or nothing by itself. */
    if (permit->member_count < 2)
        return NULL;

    struct trial *trial = arena_alloc(permit->arena, 1, sizeof(*trial));

    trial->permit = permit;
    trial->write = (struct write){
        .lane = LANE_PERMIT, .compose = compose, .answered = on_reply, .context = trial};
    writer_add(permit->term->writer, &trial->write);
    return trial;
}

static void end(void *state)
{
    write_cancel(&((struct trial *)state)->write);
}

const struct permit_step step_trial_bind = {.what = "a dry-run bind", .begin = begin, .end = end};
