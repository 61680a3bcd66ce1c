#include "live/commit/checkpoints.h"

#include <stdlib.h>
#include <string.h>

#include "api/pods/checkpoints.h"
#include "api/store.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "engine/engine.h"
#include "live/status/chores.h"
#include "live/term.h"
#include "model/gang.h"
#include "model/pod.h"
#include "report/metrics.h"

struct ask {
    char *uid;
    int64_t time;
};

struct checkpoints {
    struct term *term;
    struct map asks; /* By "NAMESPACE/NAME" of the pod, as the chores are. */
    struct chores chores;
};

static void free_ask(void *value)
{
    struct ask *ask = value;

    if (ask)
        free(ask->uid);
    free(ask);
}

static const char *key_of(struct arena *arena, const struct pod *pod)
{
    return arena_printf(arena, "%s/%s", pod->facts.namespace, pod->facts.name);
}

static const struct pod *find_pod(const struct term *term, struct arena *arena, const char *key)
{
    const char *slash = strchr(key, '/');
    const struct pod *pod = store_find_pod(
        term->replica.store, arena_strndup(arena, key, (size_t)(slash - key)), slash + 1);

    return pod && !pod_is_finished(pod) && !pod->facts.gone_by ? pod : NULL;
}

/* Returns the time that the pod is asked for, or 0. */
static int64_t asked_of(const struct checkpoints *checkpoints, const char *key,
                        const struct pod *pod)
{
    const struct ask *ask = map_get(&checkpoints->asks, key);

    return ask && strcmp(ask->uid, pod->facts.uid) == 0 ? ask->time : 0;
}

static bool make_patch(void *context, struct arena *arena, const char *key, struct patch *patch)
{
    const struct checkpoints *checkpoints = context;
    const struct pod *pod = find_pod(checkpoints->term, arena, key);

    return pod && checkpoint_patch(arena, pod, asked_of(checkpoints, key, pod), patch);
}

struct checkpoints *checkpoints_create(struct term *term)
{
    struct checkpoints *checkpoints = xcalloc(1, sizeof(*checkpoints));

    checkpoints->term = term;
    checkpoints->chores =
        (struct chores){.term = term, .make = make_patch, .context = checkpoints, .urgent = true};
    return checkpoints;
}

void checkpoints_destroy(struct checkpoints *checkpoints)
{
    chores_clear(&checkpoints->chores);
    map_clear(&checkpoints->asks, free_ask);
    free(checkpoints);
}

void checkpoints_note(struct checkpoints *checkpoints, const struct action *action)
{
    uint64_t *counters = checkpoints->term->replica.metrics->counters;
    struct arena *scratch = arena_create();
    const char *key = key_of(scratch, action->pod);
    int64_t before = asked_of(checkpoints, key, action->pod);

    free_ask(map_remove(&checkpoints->asks, key));
    if (action->kind == ACTION_CHECKPOINT) {
        struct ask *ask = xcalloc(1, sizeof(*ask));

        *ask = (struct ask){xstrdup(action->pod->facts.uid), action->time};
        map_put(&checkpoints->asks, key, ask);
        counters[COUNT_CHECKPOINTS_REQUESTED] += action->time != before;
    } else {
        counters[COUNT_CHECKPOINTS_CALLED_OFF] += before != 0;
    }
    chores_post(&checkpoints->chores, scratch, key);
    arena_destroy(scratch);
}

void checkpoints_count_answer(const struct checkpoints *checkpoints, const struct pod *pod)
{
    struct arena *scratch = arena_create();
    int64_t asked = asked_of(checkpoints, key_of(scratch, pod), pod);
    bool answered = pod->facts.checkpointed >= asked ||
                    (pod->facts.gang && pod->facts.gang->facts.manners.checkpointed >= asked);

    if (asked)
        checkpoints->term->replica.metrics
            ->counters[answered ? COUNT_CHECKPOINTS_ANSWERED : COUNT_CHECKPOINTS_MISSED]++;
    arena_destroy(scratch);
}

void checkpoints_review(struct checkpoints *checkpoints, struct arena *scratch)
{
    const struct map *bearers = store_asked_pods(checkpoints->term->replica.store);
    struct map_entry *next = NULL;

    for (struct map_entry *entry = map_first(&checkpoints->asks); entry; entry = next) {
        const char *key = map_key(entry);
        const struct pod *pod = find_pod(checkpoints->term, scratch, key);

        next = map_next(entry);
        if (pod && asked_of(checkpoints, key, pod))
            chores_post(&checkpoints->chores, scratch, key);
        else
            free_ask(map_remove(&checkpoints->asks, key));
    }
    for (struct map_entry *entry = map_first(bearers); entry; entry = map_next(entry))
        chores_post(&checkpoints->chores, scratch, map_key(entry));
}
