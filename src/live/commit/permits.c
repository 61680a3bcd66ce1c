#include "live/commit/permits.h"

#include <stdlib.h>

#include "api/store.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/log.h"
#include "engine/engine.h"
#include "live/objects.h"
#include "live/status/statuses.h"
#include "live/term.h"
#include "model/cluster.h"
#include "model/ledger.h"
#include "report/metrics.h"

static const struct permit_step *const steps[] = {
    &step_trial_bind,
    &step_allocate_devices,
    &step_settle_claims,
};

struct permits {
    struct term *term;
    struct map by_key;
};

struct permits *permits_create(struct term *term)
{
    struct permits *permits = xcalloc(1, sizeof(*permits));

    permits->term = term;
    return permits;
}

static void end_step(struct permit *permit)
{
    alarm_stop(&permit->deadline);
    if (permit->state)
        steps[permit->step]->end(permit->state);
    permit->state = NULL;
}

static void free_permit(void *value)
{
    struct permit *permit = value;

    if (!permit)
        return;
    end_step(permit);
    arena_destroy(permit->arena);
}

void permits_destroy(struct permits *permits)
{
    map_clear(&permits->by_key, free_permit);
    free(permits);
}

void permits_cancel(struct permits *permits, const struct gang *gang)
{
    free_permit(map_remove(&permits->by_key, gang->facts.key));
}

static struct gang *find_gang(const struct permit *permit)
{
    return cluster_find_gang(permit->term->replica.cluster, permit->key);
}

static void close_permit(struct permit *permit)
{
    term_wake(permit->term);
    free_permit(map_remove(&permit->term->permits->by_key, permit->key));
}

/* Goes on from the current step to the first that has something to wait for. */
static void advance(struct permit *permit)
{
    struct gang *gang = find_gang(permit);

    for (; gang && permit->step < ARRAY_LEN(steps); permit->step++) {
        permit->state = steps[permit->step]->begin(permit);
        if (permit->state)
            return;
    }
    if (gang)
        engine_permit(permit->term->engine, gang);
    close_permit(permit);
}

void permit_pass(struct permit *permit)
{
    end_step(permit);
    permit->step++;
    advance(permit);
}

void permit_refuse(struct permit *permit, const char *node, const char *why)
{
    struct term *term = permit->term;
    struct gang *gang = find_gang(permit);

    if (gang) {
        log_write(term->replica.log, LOG_WARNING, "gave up a placement", "namespace",
                  gang->facts.namespace, "gang", gang->facts.name, "node", node, "why", why, NULL);
        term->replica.metrics->counters[COUNT_PERMITS_DENIED]++;
        engine_deny(term->engine, gang, node, why);
        statuses_touch(term->statuses, gang);
    }
    close_permit(permit);
}

static void on_deadline(void *context)
{
    struct permit *permit = context;
    const char *what = steps[permit->step]->what;

    permit_refuse(permit, NULL, arena_printf(permit->arena, "timed out waiting for %s", what));
}

void permit_set_deadline(struct permit *permit, int64_t timeout)
{
    if (!alarm_is_set(&permit->deadline))
        alarm_set(&permit->deadline, timeout);
}

static bool is_preparing(const struct pod *pod)
{
    return pod->hold && pod->hold->kind == HOLD_PREPARING;
}

static void list_members(struct permit *permit, const struct gang *gang)
{
    struct member *members = arena_alloc(permit->arena, gang->pods.count, sizeof(*members));

    permit->members = members;
    for (size_t i = 0; i < gang->pods.count; i++) {
        const struct pod *pod = gang->pods.items[i];

        if (!is_preparing(pod))
            continue;

        struct member *member = &members[permit->member_count++];

        member->pod = ref_copy(permit->arena, store_pod_ref(pod));
        member->pod.version = "";
        member->node = arena_strdup(permit->arena, pod->hold->node->name);
    }
}

void permits_begin(struct permits *permits, struct gang *gang)
{
    struct arena *arena = arena_create();
    struct permit *permit = arena_alloc(arena, 1, sizeof(*permit));
    struct term *term = permits->term;

    *permit = (struct permit){
        .term = term,
        .arena = arena,
        .key = arena_strdup(arena, gang->facts.key),
        .deadline = {.io = term->replica.io, .ring = on_deadline, .context = permit},
    };
    list_members(permit, gang);
    free_permit(map_put(&permits->by_key, permit->key, permit));
    advance(permit);
}
