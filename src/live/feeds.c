#include "live/feeds.h"

#include <stdlib.h>
#include <string.h>

#include "api/jobs/job_kinds.h"
#include "api/store.h"
#include "base/alloc.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/log.h"
#include "kube/alarm.h"
#include "kube/follower.h"
#include "live/term.h"

/* Changes that come this close together share a round. */
#define GATHER_TIME 5

struct feed {
    const struct replica *replica;
    const struct kind *kind;
    struct follower *follower; /* NULL for a kind that is not followed. */
    bool was_loaded;
    struct error complaint; /* The last, so that an object which keeps changing is logged once. */
};

struct feeds {
    struct feed feeds[KIND_COUNT];
};

static void on_list_begin(void *context)
{
    struct feed *feed = context;

    store_set_served(feed->replica->store, feed->kind, follower_version(feed->follower));
    store_mark(feed->replica->store, feed->kind);
}

static void on_put(void *context, const struct json *object)
{
    struct feed *feed = context;
    struct error err;

    if (store_put(feed->replica->store, feed->kind, object, &err) < 0 &&
        strcmp(err.message, feed->complaint.message) != 0) {
        log_write(feed->replica->log, LOG_WARNING, "cannot read an object", "error", err.message,
                  NULL);
        feed->complaint = err;
    }
    alarm_set_sooner(feed->replica->step, GATHER_TIME);
}

static void on_remove(void *context, const struct json *object)
{
    struct feed *feed = context;

    store_delete(feed->replica->store, feed->kind, object);
    alarm_set_sooner(feed->replica->step, GATHER_TIME);
}

static void end_list(struct feed *feed, bool is_absent)
{
    store_sweep(feed->replica->store, feed->kind);
    store_set_absent(feed->replica->store, feed->kind, is_absent);
    feed->was_loaded = true;
    alarm_set_sooner(feed->replica->step, 0);
}

static void on_list_end(void *context)
{
    end_list(context, false);
}

static void on_absent(void *context)
{
    on_list_begin(context);
    end_list(context, true);
}

struct feeds *feeds_create(const struct replica *replica, unsigned take_over)
{
    static const struct follow_handlers handlers = {
        .list_begin = on_list_begin,
        .put = on_put,
        .remove = on_remove,
        .list_end = on_list_end,
        .absent = on_absent,
    };
    struct feeds *feeds = xcalloc(1, sizeof(*feeds));

    for (size_t i = 0; i < KIND_COUNT; i++) {
        const struct kind *kind = &kinds[i];
        struct feed *feed = &feeds->feeds[i];
        struct follow_target target = {
            .group = kind->group,
            .versions = kind->versions,
            .resource = kind->plural,
        };

        feed->replica = replica;
        feed->kind = kind;
        if (kind_is_followed(kind, take_over))
            feed->follower = follower_create(replica->client, &target, &handlers, feed);
    }
    return feeds;
}

void feeds_destroy(struct feeds *feeds)
{
    for (size_t i = 0; feeds && i < KIND_COUNT; i++)
        follower_destroy(feeds->feeds[i].follower);
    free(feeds);
}

/* A leader binds pods, suspends jobs, and takes Volcano's through their phases. */
static bool is_changed_by_leader(const struct feed *feed)
{
    return feed->kind->id == KIND_POD ||
           ((job_kind_of(feed->kind) || feed->kind->id == KIND_VOLCANO_JOB) &&
            !store_is_absent(feed->replica->store, feed->kind));
}

void feeds_refresh(struct feeds *feeds)
{
    for (size_t i = 0; i < KIND_COUNT; i++) {
        const struct feed *feed = &feeds->feeds[i];

        if (feed->follower && is_changed_by_leader(feed))
            follower_relist(feed->follower);
    }
}

bool feeds_are_current(const struct feeds *feeds)
{
    for (size_t i = 0; i < KIND_COUNT; i++) {
        if (feeds->feeds[i].follower && !follower_is_loaded(feeds->feeds[i].follower))
            return false;
    }
    return !follower_problem(feeds->feeds[KIND_POD].follower);
}

bool feeds_have_seen(const struct feeds *feeds, const struct kind *kind, uint64_t version)
{
    const struct follower *follower = feeds->feeds[kind->id].follower;

    return !follower || !follower_version(follower) || follower_position(follower) >= version;
}

void feeds_write_problems(const struct feeds *feeds, struct buffer *out)
{
    for (size_t i = 0; i < KIND_COUNT; i++) {
        const struct feed *feed = &feeds->feeds[i];
        const char *problem = feed->follower ? follower_problem(feed->follower) : NULL;

        if (problem)
            buffer_printf(out, "%s\n", problem);
        else if (feed->follower && !feed->was_loaded)
            buffer_printf(out, "the list of %s is not loaded yet\n", feed->kind->plural);
    }
}
