#include "live/live.h"

#include <stdlib.h>
#include <string.h>

#include "admission/admission.h"
#include "api/config.h"
#include "api/runs.h"
#include "api/store.h"
#include "base/alloc.h"
#include "base/buffer.h"
#include "base/log.h"
#include "kube/alarm.h"
#include "kube/lease.h"
#include "live/feeds.h"
#include "live/rivals.h"
#include "live/stored/profile.h"
#include "live/stored/records.h"
#include "live/term.h"
#include "live/writer.h"
#include "model/cluster.h"
#include "report/metrics.h"

/* A follower does not say when its trouble is over, so a replica that is held up looks again. */
#define HELD_UP_RECHECK (SECOND / 2)

#define DRAIN_TIMEOUT (5 * SECOND)
#define DRAIN_RECHECK 20

struct live {
    struct live_options options;
    struct replica replica;
    struct settings settings;
    char *config_text;
    struct profile profile;
    bool profile_is_posted; /* In this term, and as it is. */
    size_t remarks_logged;
    struct metrics metrics;
    struct feeds *feeds;
    struct rivals *rivals;
    struct lease *lease; /* NULL in a dry run. */
    bool loaded;         /* The store has held the whole cluster. */
    bool elected;
    struct term *term; /* NULL until it is elected and has a fresh view. */
    struct alarm step;
    struct alarm quiet; /* Set while a write of its own last term may still land. */

    io_tick *stopped; /* Set once it is shutting down. */
    void *stop_context;
    int64_t drain_deadline;
    struct alarm drain;
};

static void serve(struct live *live, unsigned take_over)
{
    static const char *const own_name[] = {"muster"};
    size_t count = live->options.scheduler_name_count;
    struct profile *profile = &live->profile;

    if (take_over != profile->in_force)
        live->profile_is_posted = false;
    profile->scheduler_names = count ? live->options.scheduler_names : own_name;
    profile->scheduler_name_count = count ? count : 1;
    profile->take_over = live->options.take_over;
    profile->in_force = take_over;
    store_serve(live->replica.store, profile->scheduler_names, profile->scheduler_name_count,
                take_over);
}

static bool may_decide(const struct live *live)
{
    return live->elected && !live->stopped && !alarm_is_set(&live->quiet) &&
           (!live->lease || lease_is_held(live->lease));
}

static void record_runs(struct live *live)
{
    struct buffer lines = {0};

    store_write_runs(live->replica.store, live->replica.io->wall(live->replica.io), &lines);
    if (lines.length)
        live->options.record(live->options.record_context, buffer_text(&lines));
    buffer_free(&lines);
}

static void log_remarks(struct live *live)
{
    const struct list *remarks = store_remarks(live->replica.store);

    while (live->remarks_logged < remarks->count) {
        log_write(live->replica.log, LOG_WARNING, "a setting is not honoured", "detail",
                  (const char *)remarks->items[live->remarks_logged++], NULL);
    }
}

static void step(void *context)
{
    struct live *live = context;

    store_sync(live->replica.store);
    log_remarks(live);
    if (live->options.record)
        record_runs(live);
    if (!feeds_are_current(live->feeds) || !rivals_are_known(live->rivals)) {
        alarm_set_sooner(&live->step, HELD_UP_RECHECK);
        return;
    }
    serve(live, rivals_review(live->rivals));
    store_sync(live->replica.store);
    live->loaded = true;
    if (!may_decide(live))
        return;
    if (!live->term)
        live->term = term_create(&live->replica, live->lease, &live->settings);
    if (!live->profile_is_posted)
        publisher_post(live->term->publisher, &live->profile);
    live->profile_is_posted = true;

    int64_t delay = term_step(live->term);

    if (delay != TIME_NEVER)
        alarm_set_sooner(&live->step, delay);
}

static void refresh_view(void *context)
{
    struct live *live = context;

    if (live->elected)
        feeds_refresh(live->feeds);
}

/* A replica that is elected again at once gives its writes the time that a successor would. */
static void end_term(struct live *live)
{
    if (live->term && term_is_in_doubt(live->term))
        alarm_set(&live->quiet, LEASE_DURATION - LEASE_RENEW_DEADLINE);
    term_destroy(live->term);
    live->term = NULL;
    live->profile_is_posted = false;
}

static void on_lease_changed(void *context, bool leading)
{
    struct live *live = context;

    live->elected = leading;
    if (!leading)
        end_term(live);
    else if (!alarm_is_set(&live->quiet))
        refresh_view(live);
}

/* The Lease is handed over only when no write can land behind the successor's back. Otherwise it
 * is left to run out. */
static void drain(void *context)
{
    struct live *live = context;
    struct io *io = live->replica.io;

    if (live->term && !term_is_settled(live->term) && io->monotonic(io) < live->drain_deadline) {
        alarm_set(&live->drain, DRAIN_RECHECK);
        return;
    }
    end_term(live);
    if (live->lease && !alarm_is_set(&live->quiet))
        lease_release(live->lease, live->stopped, live->stop_context);
    else
        live->stopped(live->stop_context);
}

static bool has_loaded(void *live)
{
    return ((const struct live *)live)->loaded;
}

static void campaign(struct live *live)
{
    struct lease_options options = {
        .namespace = live->options.namespace,
        .name = LIVE_LEASE_NAME,
        .identity = live->options.identity,
        .changed = on_lease_changed,
        .context = live,
        .is_fit = has_loaded,
    };

    if (live->options.dry_run)
        live->elected = true;
    else
        live->lease = lease_create(live->replica.client, &options);
}

struct live *live_create(struct io *io, const struct live_options *options)
{
    struct live *live = xcalloc(1, sizeof(*live));
    struct cluster *cluster = cluster_create();

    live->options = *options;
    live->step = (struct alarm){.io = io, .ring = step, .context = live};
    live->quiet = (struct alarm){.io = io, .ring = refresh_view, .context = live};
    live->drain = (struct alarm){.io = io, .ring = drain, .context = live};
    live->replica = (struct replica){
        .io = io,
        .client = client_create(io, options->kubeconfig, options->log),
        .log = options->log,
        .metrics = &live->metrics,
        .cluster = cluster,
        .store = store_create(cluster, STORE_LIVE, io->wall(io)),
        .step = &live->step,
        .namespace = options->namespace,
    };
    if (options->record)
        store_follow_runs(live->replica.store);
    live_configure(live, options->config);
    serve(live, 0);
    campaign(live);
    live->feeds = feeds_create(&live->replica, options->take_over);
    live->replica.feeds = live->feeds;
    live->rivals = rivals_create(&live->replica, options->take_over, options->dry_run);
    return live;
}

void live_destroy(struct live *live)
{
    if (!live)
        return;
    term_destroy(live->term);
    lease_destroy(live->lease);
    rivals_destroy(live->rivals);
    feeds_destroy(live->feeds);
    client_destroy(live->replica.client);
    alarm_stop(&live->step);
    alarm_stop(&live->quiet);
    alarm_stop(&live->drain);
    store_destroy(live->replica.store);
    cluster_destroy(live->replica.cluster);
    free(live->config_text);
    free(live);
}

void live_configure(struct live *live, const struct config *config)
{
    const struct log *log = live->replica.log;

    for (size_t i = 0; i < config->warning_count; i++)
        log_write(log, LOG_WARNING, "a setting is not honoured", "detail", config->warnings[i],
                  NULL);
    if (config->settings.paused != live->settings.paused)
        log_write(log, LOG_WARNING,
                  config->settings.paused ? "paused by the config" : "no longer paused", NULL);
    live->options.config = config;
    live->settings = config->settings;
    text_replace(&live->config_text, config->text);
    live->profile.config = live->config_text;
    live->profile_is_posted = false;
    store_configure(live->replica.store, config);
    if (live->term)
        term_configure(live->term, &live->settings);
    alarm_set_sooner(&live->step, 0);
}

void live_shut_down(struct live *live, io_tick *done, void *context)
{
    if (live->stopped)
        return;
    live->stopped = done;
    live->stop_context = context;
    live->drain_deadline = live->replica.io->monotonic(live->replica.io) + DRAIN_TIMEOUT;
    if (live->term)
        records_flush(live->term->records, NULL, NULL);
    alarm_set(&live->drain, 0);
}

bool live_is_leading(const struct live *live)
{
    return live->term && may_decide(live);
}

static void add_problem(struct buffer *why, const char *problem)
{
    if (problem)
        buffer_printf(why, "%s\n", problem);
}

bool live_is_ready(const struct live *live, struct buffer *why)
{
    size_t before = why->length;

    feeds_write_problems(live->feeds, why);
    if (!rivals_are_known(live->rivals))
        add_problem(why, "the Leases of the systems to take over are not loaded yet");
    if (live->lease)
        add_problem(why, lease_problem(live->lease));
    if (live->term)
        add_problem(why, records_problem(live->term->records));
    if (live->stopped)
        add_problem(why, "shutting down");
    return why->length == before;
}

const struct replica *live_replica(const struct live *live)
{
    return &live->replica;
}

bool live_admission_context(const struct live *live, struct admission_context *context)
{
    *context = (struct admission_context){
        .store = live->replica.store,
        .config = live->options.config,
        .take_over = live->profile.in_force,
        .scheduler = live->profile.scheduler_names[0],
    };
    return live->loaded;
}

const struct term *live_term(const struct live *live, struct buffer *why)
{
    const char *holder = live->lease ? lease_holder(live->lease) : "";

    if (live->term && term_is_ready(live->term))
        return live->term;
    if (!live->elected && *holder && strcmp(holder, live->options.identity) != 0)
        buffer_printf(why, "This replica is a standby. The leader is %.*s.",
                      (int)strcspn(holder, "_"), holder);
    else
        buffer_add(why, "Muster is not scheduling yet; /readyz says what it waits for.");
    return NULL;
}

struct metrics *live_metrics(struct live *live)
{
    return &live->metrics;
}

void live_write_metrics(struct live *live, struct buffer *out)
{
    struct metrics *metrics = &live->metrics;
    struct client_counts requests = client_count(live->replica.client);
    struct census census = {0};
    struct buffer why = {0};

    metrics->counters[COUNT_REQUESTS_DONE] = requests.done;
    metrics->counters[COUNT_REQUESTS_REFUSED] = requests.refused;
    metrics->counters[COUNT_REQUESTS_THROTTLED] = requests.throttled;
    metrics->counters[COUNT_REQUESTS_FAILED] = requests.failed;
    metrics->counters[COUNT_REQUESTS_UNANSWERED] = requests.unanswered;
    metrics->gauges[GAUGE_LEADER] = live_is_leading(live);
    metrics->gauges[GAUGE_READY] = live_is_ready(live, &why);
    metrics->gauges[GAUGE_PAUSED] = live->settings.paused;
    metrics->gauges[GAUGE_WRITES_QUEUED] = 0;
    for (enum lane lane = 0; live->term && lane < LANE_COUNT; lane++)
        metrics->gauges[GAUGE_WRITES_QUEUED] += (int64_t)writer_count(live->term->writer, lane);
    if (live->term)
        term_take_census(live->term, &census);
    metrics_write(out, metrics, &census);
    if (live->term)
        term_write_queue_metrics(live->term, out);
    buffer_free(&why);
}
