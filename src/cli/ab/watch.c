/* Follows one run of the job: its pods, and the log of the first container that gives step times.
 * It polls, since a run takes minutes and a log is read whole each time. */
#include <string.h>

#include "ab/manifest.h"
#include "api/kinds.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/json.h"
#include "base/number.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "cli/ab/parts.h"
#include "cli/interrupt.h"

#define SHORTEST_PAUSE (SECOND / 10)
#define LONGEST_PAUSE (5 * SECOND)
#define QUIET_TIME (10 * SECOND) /* Between two reports of progress. */

enum {
    LOG_BYTES_MAX = 32 << 20,
    LOGS_PER_LOOK = 8,
    CONVINCING_STEPS = 3, /* Fewer may be lines that only look like steps. */
};

struct seen_pod {
    const char *name;
    const char *node; /* NULL until it is bound. */
    const char *phase;
    const char *obstacle; /* What it waits for, or why it failed; or NULL. */
    bool is_pinned;
    const char **containers; /* NULL last. */
};

struct watch {
    struct experiment *experiment;
    struct remote *remote;
    struct arena *look; /* Holds the pods of the latest look. */
    struct list pods;   /* By name. */
    size_t next_pod;    /* The next whose log is to be tried. */

    const char *source_pod; /* Whose log has the most step times, or NULL. */
    const char *source_container;
    struct arena *reading; /* Holds `steps`. */
    struct steps steps;
    struct buffer sample; /* A line that gave no time, with the name of its pod. */
    int likeness;
    struct error trouble;  /* Why the latest request failed, if it did. */
    struct error progress; /* What the user was told last. */
    int64_t told;
};

static const char *obstacle_of(struct arena *arena, const struct json *status)
{
    static const char *const lists[] = {"initContainerStatuses", "containerStatuses"};
    const char *text = json_string(json_get(status, "reason"));

    for (size_t i = 0; i < ARRAY_LEN(lists); i++) {
        for (const struct json *one = json_first(json_get(status, lists[i])); one && !text;
             one = json_next(one)) {
            const char *ended = json_string(json_at(one, "state.terminated.reason"));

            text = json_string(json_at(one, "state.waiting.reason"));
            text = text || text_compare(ended, "Completed") == 0 ? text : ended;
        }
    }
    for (const struct json *one = json_first(json_get(status, "conditions")); one && !text;
         one = json_next(one)) {
        if (text_compare(json_string(json_get(one, "type")), "PodScheduled") == 0)
            text = json_string(json_get(one, "message"));
    }
    return arena_strdup(arena, text);
}

static void take_pod(void *context, const struct json *object)
{
    struct watch *watch = context;
    struct arena *arena = watch->look;
    const struct json *containers = json_at(object, "spec.containers");
    const char *phase = json_string(json_at(object, "status.phase"));
    struct seen_pod pod = {
        .name = arena_strdup(arena, json_string(json_at(object, "metadata.name"))),
        .node = arena_strdup(arena, json_string(json_at(object, "spec.nodeName"))),
        .phase = arena_strdup(arena, phase ? phase : "Pending"),
        .obstacle = obstacle_of(arena, json_get(object, "status")),
        .is_pinned = json_get(json_at(object, "metadata.labels"), LABEL_AB_PINNED),
        .containers = arena_alloc(arena, json_count(containers) + 1, sizeof(char *)),
    };
    size_t count = 0;

    for (const struct json *one = json_first(containers); one; one = json_next(one))
        pod.containers[count++] = arena_strdup(arena, json_string(json_get(one, "name")));
    if (pod.name)
        list_add(&watch->pods, arena_copy(arena, &pod, 1, sizeof(pod)));
}

static int compare_pods(const void *a, const void *b)
{
    return text_compare(((const struct seen_pod *)a)->name, ((const struct seen_pod *)b)->name);
}

static bool is_in(const struct seen_pod *pod, const char *phase)
{
    return strcmp(pod->phase, phase) == 0;
}

static const struct seen_pod *first_in(const struct watch *watch, const char *phase)
{
    for (size_t i = 0; i < watch->pods.count; i++) {
        if (is_in(watch->pods.items[i], phase))
            return watch->pods.items[i];
    }
    return NULL;
}

static int list_pods(struct watch *watch)
{
    arena_reset(watch->look);
    watch->pods.count = 0;

    struct request request = ab_pods_request(watch->experiment, watch->look);
    int rc = remote_list(watch->remote, &request, take_pod, watch, &watch->trouble);

    list_sort(&watch->pods, compare_pods);
    return rc;
}

static const struct buffer *fetch_log(struct watch *watch, const char *pod, const char *container)
{
    struct request request =
        remote_request(&kinds[KIND_POD], REQUEST_GET, watch->experiment->manifest->namespace, pod);
    struct buffer query = {0};

    buffer_printf(&query, "timestamps=true&limitBytes=%d&container=", LOG_BYTES_MAX);
    escape_url(&query, container);
    request.subresource = "log";
    request.query = buffer_finish(&query, watch->look);
    return remote_fetch(watch->remote, &request, &watch->trouble);
}

/* A log that has been rotated or begun again has fewer steps, and is passed over. */
static int read_log(struct watch *watch, const char *pod, const char *container)
{
    const struct buffer *log = fetch_log(watch, pod, container);
    int status = remote_status(watch->remote);

    if (!log) /* Its container may not have started, or its pod may have gone. */
        return status == STATUS_BAD_REQUEST || status == STATUS_NOT_FOUND ? 0 : -1;

    struct arena *arena = arena_create();
    struct steps steps =
        steps_read(arena, watch->experiment->pattern, buffer_text(log), log->length);

    if (steps.sample && steps.likeness >= watch->likeness) {
        watch->likeness = steps.likeness;
        buffer_clear(&watch->sample);
        buffer_printf(&watch->sample, "a line of pod %s is \"%s\"", pod, steps.sample);
    }
    if (steps.count <= watch->steps.count) {
        arena_destroy(arena);
        return 0;
    }
    watch->source_pod = arena_strdup(arena, pod);
    watch->source_container = arena_strdup(arena, container);
    watch->steps = steps;
    arena_destroy(watch->reading);
    watch->reading = arena;
    return 0;
}

static bool has_source(const struct watch *watch)
{
    return watch->steps.count >= CONVINCING_STEPS;
}

static int try_pod(struct watch *watch, const struct seen_pod *pod)
{
    int rc = 0;

    for (const char **name = pod->containers; *name && !is_in(pod, "Pending"); name++) {
        if (!has_source(watch) && read_log(watch, pod->name, *name) < 0)
            rc = -1;
    }
    return rc;
}

/* Frameworks log from the first rank, from the last, or from the launcher. The rest take turns. */
static int look_for_source(struct watch *watch, bool in_all)
{
    size_t count = watch->pods.count;
    bool takes_turns = !in_all && count > LOGS_PER_LOOK;
    int rc = 0;

    if (takes_turns) {
        rc = try_pod(watch, watch->pods.items[0]);
        rc |= try_pod(watch, watch->pods.items[count - 1]);
    }
    for (size_t i = 0; i < (takes_turns ? LOGS_PER_LOOK : count); i++)
        rc |= try_pod(watch, watch->pods.items[takes_turns ? watch->next_pod++ % count : i]);
    return rc;
}

/* Returns whether no more steps will come. */
static bool has_ended(const struct watch *watch)
{
    bool is_over = watch->pods.count > 0 || watch->source_pod;

    for (size_t i = 0; i < watch->pods.count; i++) {
        const struct seen_pod *pod = watch->pods.items[i];

        if (is_in(pod, "Failed"))
            return true;
        if (!has_source(watch) || strcmp(pod->name, watch->source_pod) == 0)
            is_over &= is_in(pod, "Succeeded");
    }
    return is_over;
}

/* The pods are listed first, so that the log of one that has ended is whole. */
static int look(struct watch *watch, bool *ended)
{
    if (list_pods(watch) < 0)
        return -1;

    bool is_over = has_ended(watch);
    int rc = has_source(watch) ? read_log(watch, watch->source_pod, watch->source_container)
                               : look_for_source(watch, is_over);

    *ended = rc == 0 && is_over;
    return rc;
}

static void describe(const struct watch *watch, bool in_trouble, struct error *state)
{
    const struct experiment *experiment = watch->experiment;
    const struct seen_pod *failed = first_in(watch, "Failed");
    const struct seen_pod *pod = failed ? failed : first_in(watch, "Pending");

    if (in_trouble)
        error_set(state, "%s", watch->trouble.message);
    else if (pod)
        error_set(state, "pod %s %s%s%s", pod->name, failed ? "has failed" : "has not started",
                  pod->obstacle ? ": " : "", pod->obstacle ? pod->obstacle : "");
    else if (watch->source_pod)
        error_set(state, "pod %s has logged %zu of %d steps", watch->source_pod, watch->steps.count,
                  experiment->warmup + experiment->steps);
    else if (watch->pods.count == 0)
        error_set(state, "the job has no pods; kubectl describe may say why");
    else
        error_set(state, "the logs have no step times; %s",
                  watch->sample.length ? buffer_text(&watch->sample) : "they are empty");
}

static void tell(struct watch *watch, const struct error *state, int64_t now)
{
    if (now - watch->told < QUIET_TIME || strcmp(state->message, watch->progress.message) == 0)
        return;
    ab_say("%s", state->message);
    watch->progress = *state;
    watch->told = now;
}

/* Says why a run that has ended, or is out of time, gave too few steps. */
static enum exit_status complain(const struct watch *watch, bool in_trouble, struct error *err)
{
    describe(watch, in_trouble, err);
    if (in_trouble || first_in(watch, "Failed") || first_in(watch, "Pending") ||
        (!watch->source_pod && watch->pods.count == 0))
        return EXIT_FAILED;
    if (watch->source_pod)
        error_set(err, "%s, and at least %d must follow the %d of --warmup", err->message,
                  MEASURED_STEPS_MIN, watch->experiment->warmup);
    else
        error_set(err, "%s; give --pattern in place of %s", err->message,
                  step_pattern_text(watch->experiment->pattern));
    return EXIT_BAD_INPUT;
}

static bool has_steps(const struct watch *watch, int count)
{
    return watch->steps.count >= (size_t)watch->experiment->warmup + (size_t)count;
}

static enum exit_status follow(struct watch *watch, struct error *err)
{
    struct io *io = remote_io(watch->remote);
    int64_t began = io->monotonic(io);

    for (watch->told = began;;) {
        bool ended = false;
        bool in_trouble = look(watch, &ended) < 0;
        int64_t elapsed = io->monotonic(io) - began;
        int64_t left = watch->experiment->timeout - elapsed;

        if (!in_trouble && has_steps(watch, watch->experiment->steps))
            return EXIT_DONE;
        if (ended || left <= 0 || remote_status(watch->remote) == STATUS_FORBIDDEN) {
            if (!in_trouble && !first_in(watch, "Failed") && has_steps(watch, MEASURED_STEPS_MIN))
                return EXIT_DONE;

            enum exit_status status = complain(watch, in_trouble, err);

            if (left <= 0)
                error_wrap(err, "--timeout has passed");
            return status;
        }
        describe(watch, in_trouble, err);
        tell(watch, err, began + elapsed);
        if (interrupt_wait(
                min64(left, min64(max64(elapsed / 10, SHORTEST_PAUSE), LONGEST_PAUSE)))) {
            error_wrap(err, "interrupted");
            return EXIT_FAILED;
        }
    }
}

/* The medians of totals would be compared as if they were steps. */
static enum exit_status check_steps(const struct watch *watch, struct error *err)
{
    const struct steps *steps = &watch->steps;

    if (!steps_only_rise(steps))
        return EXIT_DONE;
    error_set(err,
              "the times in the log of pod %s only rise, from %g s to %g s, so they are a total or "
              "a clock; give a --pattern with no group, such as 'loss', to time the gaps between "
              "its lines",
              watch->source_pod, steps->seconds[0], steps->seconds[steps->count - 1]);
    return EXIT_BAD_INPUT;
}

/* An operator may have deleted the pods of a job that has ended; then the plan stands. */
static void note_footprint(const struct watch *watch, struct side *side)
{
    struct arena *arena = watch->experiment->arena;
    struct berth *berths = arena_alloc(arena, watch->pods.count, sizeof(*berths));
    size_t count = 0;

    for (size_t i = 0; i < watch->pods.count; i++) {
        const struct seen_pod *pod = watch->pods.items[i];

        if (pod->is_pinned && pod->node)
            berths[count++] =
                (struct berth){arena_strdup(arena, pod->name), arena_strdup(arena, pod->node)};
    }
    if (count >= side->footprint.berth_count)
        side->footprint = footprint_of(arena, watch->experiment->world.cluster, berths, count);
}

enum exit_status ab_watch(struct experiment *experiment, struct side *side, struct steps *steps,
                          struct error *err)
{
    struct watch watch = {
        .experiment = experiment,
        .remote = experiment->world.remote,
        .look = arena_create(),
    };
    enum exit_status status = follow(&watch, err);

    if (status == EXIT_DONE)
        status = check_steps(&watch, err);
    if (status == EXIT_DONE) {
        steps->count = min64((int64_t)watch.steps.count - experiment->warmup, experiment->steps);
        steps->seconds = arena_copy(experiment->arena, watch.steps.seconds + experiment->warmup,
                                    steps->count, sizeof(double));
        note_footprint(&watch, side);
    }
    buffer_free(&watch.sample);
    list_free(&watch.pods);
    arena_destroy(watch.reading);
    arena_destroy(watch.look);
    return status;
}
