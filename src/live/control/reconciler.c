#include "live/control/reconciler.h"

#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "api/record.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/heap.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "controllers/controller.h"
#include "engine/engine.h"
#include "kube/backoff.h"
#include "live/control/errand.h"
#include "live/control/telling.h"
#include "live/status/events.h"
#include "live/term.h"

enum {
    ERRANDS_MAX = 32, /* The other keys wait, so that their orders are fresh when they go out. */
    STEP_KEYS = 256,
    STEP_TIME = 10,
    RETRY_FIRST = 100,
};

#define RETRY_MOST (30 * SECOND)

/* One controller. */
struct desk {
    struct marks marks; /* First, so that one is found from the other. */
    struct reconciler *reconciler;
    const struct controller_type *type;
    bool on;
    struct map keys;
};

struct key {
    struct desk *desk;
    char *text; /* Under which its desk keeps it. */
    char *namespace;
    char *name;
    bool queued;
    TAILQ_ENTRY(key) link;
    int64_t due; /* TIME_NEVER unless it is among the timers. */
    size_t timer_index;
    struct errand *errand;
    struct backoff backoff;

    struct map hints;   /* Its keys are the hints. */
    size_t hints_shown; /* The errand follows from the first so many. */
    char *refusal;
    const char *cause;
    char *release_message;
    bool release_shown;
};

struct reconciler {
    struct term *term;
    struct list desks;
    TAILQ_HEAD(, key) queue;
    struct list busy; /* The keys that have an errand. */
    struct heap timers;
    const struct action *release; /* Set while the controllers are told of one. */
};

static int compare_due(const void *a, const void *b)
{
    return compare64(((const struct key *)a)->due, ((const struct key *)b)->due);
}

static void on_timer_moved(void *item, size_t index)
{
    ((struct key *)item)->timer_index = index;
}

static void set_timer(struct key *key, int64_t due)
{
    struct heap *timers = &key->desk->reconciler->timers;

    if (key->due != TIME_NEVER)
        heap_remove(timers, key->timer_index);
    key->due = due;
    if (due != TIME_NEVER)
        heap_push(timers, key);
}

static void set_queued(struct key *key, bool queued)
{
    if (queued && !key->queued)
        TAILQ_INSERT_TAIL(&key->desk->reconciler->queue, key, link);
    if (!queued && key->queued)
        TAILQ_REMOVE(&key->desk->reconciler->queue, key, link);
    key->queued = queued;
}

static void free_key(void *value)
{
    struct key *key = value;

    set_queued(key, false);
    set_timer(key, TIME_NEVER);
    if (key->errand)
        list_remove(&key->desk->reconciler->busy, key);
    errand_destroy(key->errand);
    map_clear(&key->hints, NULL);
    free(key->release_message);
    free(key->refusal);
    free(key->name);
    free(key->namespace);
    free(key->text);
    free(key);
}

static struct key *find_key(struct desk *desk, const char *namespace, const char *name)
{
    struct buffer text = {0};

    record_write_key(&text, namespace, name);

    struct key *key = map_get(&desk->keys, buffer_text(&text));

    if (!key) {
        key = xcalloc(1, sizeof(*key));
        *key = (struct key){
            .desk = desk,
            .text = xstrdup(buffer_text(&text)),
            .namespace = xstrdup(namespace),
            .name = xstrdup(name),
            .due = TIME_NEVER,
            .backoff = {.first = RETRY_FIRST, .most = RETRY_MOST},
        };
        map_put(&desk->keys, key->text, key);
    }
    buffer_free(&text);
    return key;
}

/* A key with an errand is shown again after it, marked or not. */
static void mark(struct marks *marks, const char *namespace, const char *name, const char *hint)
{
    struct desk *desk = (struct desk *)marks;
    struct key *key = find_key(desk, namespace, name);
    const struct action *release = desk->reconciler->release;

    if (hint)
        map_put(&key->hints, hint, key);
    if (release) {
        key->cause = cause_name(release->cause);
        text_replace(&key->release_message, release->message);
        key->release_shown = false;
    }
    set_queued(key, !key->errand);
}

static void on_change(void *context, const struct record *before, const struct record *after)
{
    const struct reconciler *reconciler = context;

    for (size_t i = 0; i < reconciler->desks.count; i++) {
        struct desk *desk = reconciler->desks.items[i];

        if (desk->on)
            desk->type->notice(&desk->marks, before, after);
    }
}

struct reconciler *reconciler_create(struct term *term)
{
    struct reconciler *reconciler = xcalloc(1, sizeof(*reconciler));

    reconciler->term = term;
    reconciler->timers = (struct heap){.order = compare_due, .moved = on_timer_moved};
    TAILQ_INIT(&reconciler->queue);
    for (size_t i = 0; controllers[i] && !term->dry_run; i++) {
        struct desk *desk = xcalloc(1, sizeof(*desk));

        *desk = (struct desk){
            .marks = {.store = term->replica.store, .add = mark},
            .reconciler = reconciler,
            .type = controllers[i],
        };
        list_add(&reconciler->desks, desk);
    }
    store_observe(term->replica.store, on_change, reconciler);
    return reconciler;
}

void reconciler_destroy(struct reconciler *reconciler)
{
    store_observe(reconciler->term->replica.store, NULL, NULL);
    while (reconciler->desks.count) {
        struct desk *desk = list_pop(&reconciler->desks);

        map_clear(&desk->keys, free_key);
        free(desk);
    }
    list_free(&reconciler->desks);
    list_free(&reconciler->busy);
    list_free(&reconciler->timers.items);
    free(reconciler);
}

void reconciler_note_gang(struct reconciler *reconciler, const struct gang *gang)
{
    for (size_t i = 0; i < reconciler->desks.count; i++) {
        struct desk *desk = reconciler->desks.items[i];

        if (desk->on && desk->type->notice_gang)
            desk->type->notice_gang(&desk->marks, gang);
    }
}

void reconciler_note_action(struct reconciler *reconciler, const struct action *action)
{
    if (!action->gang || action->pod)
        return;
    reconciler->release = action->kind == ACTION_RELEASED ? action : NULL;
    reconciler_note_gang(reconciler, action->gang);
    reconciler->release = NULL;
}

/* A take-over waits while the real system runs, so it may come and go within a term. */
static void review_desk(struct desk *desk)
{
    const struct store *store = desk->marks.store;

    if (desk->on == ((store->take_over & desk->type->system) != 0))
        return;
    desk->on = !desk->on;
    map_clear(&desk->keys, free_key);
    for (size_t id = 0; desk->on && id < KIND_COUNT; id++) {
        const struct map *records = &store->tables[id].records;

        for (struct map_entry *entry = map_first(records); entry; entry = map_next(entry))
            desk->type->notice(&desk->marks, NULL, map_value(entry));
    }
    for (size_t i = 0; desk->on && desk->type->notice_gang && i < store->cluster->gangs.count; i++)
        desk->type->notice_gang(&desk->marks, store->cluster->gangs.items[i]);
}

static void forget_shown(struct key *key)
{
    for (; key->hints_shown; key->hints_shown--)
        map_remove(&key->hints, map_key(map_first(&key->hints)));
    if (key->release_shown)
        key->cause = NULL;
    text_replace(&key->refusal, NULL);
    backoff_reset(&key->backoff);
}

static void post_remarks(struct term *term, const struct orders *orders)
{
    for (size_t i = 0; i < orders->remarks.count; i++) {
        const struct remark *remark = orders->remarks.items[i];

        events_add(term->events, &remark->about, remark->warning ? EVENT_WARNING : EVENT_NORMAL,
                   remark->reason, remark->message);
    }
}

static void show(struct key *key, struct orders *orders)
{
    struct view view = {
        .arena = orders->arena,
        .namespace = arena_strdup(orders->arena, key->namespace),
        .name = arena_strdup(orders->arena, key->name),
        .refusal = key->refusal,
        .release = {key->cause, key->cause ? key->release_message : NULL},
    };

    for (struct map_entry *entry = map_first(&key->hints); entry; entry = map_next(entry))
        list_add(&view.hints, arena_strdup(orders->arena, map_key(entry)));
    key->hints_shown = view.hints.count;
    key->release_shown = true;
    telling_equip(&view, key->desk->reconciler->term);
    key->desk->type->reconcile(&view, orders);
    list_free(&view.hints);
}

static void reconcile(struct key *key)
{
    struct reconciler *reconciler = key->desk->reconciler;
    struct orders orders = {.arena = arena_create(), .wake = TIME_NEVER};

    set_queued(key, false);
    show(key, &orders);
    post_remarks(reconciler->term, &orders);
    set_timer(key, orders.items.count ? TIME_NEVER : orders.wake);
    if (orders.items.count) {
        key->errand = errand_create(reconciler->term, &orders);
        list_add(&reconciler->busy, key);
        return;
    }
    orders_clear(&orders);
    arena_destroy(orders.arena);
    forget_shown(key);
    if (key->due == TIME_NEVER)
        free_key(map_remove(&key->desk->keys, key->text));
}

/* Returns whether the key's errand has ended. */
static bool review_errand(struct key *key)
{
    struct term *term = key->desk->reconciler->term;
    enum errand_state state = errand_state(key->errand);

    if (state == ERRAND_UNDER_WAY)
        return false;
    if (state == ERRAND_DONE) {
        forget_shown(key);
        set_queued(key, true);
    } else {
        if (errand_refusal(key->errand))
            text_replace(&key->refusal, errand_refusal(key->errand));
        set_timer(key, term_now(term) + backoff_next(&key->backoff, term->replica.io, 0));
    }
    errand_destroy(key->errand);
    key->errand = NULL;
    return true;
}

static void gather(struct reconciler *reconciler, int64_t now)
{
    struct key *first = NULL;

    for (size_t i = 0; i < reconciler->desks.count; i++)
        review_desk(reconciler->desks.items[i]);
    for (size_t i = reconciler->busy.count; i-- > 0;) {
        if (review_errand(reconciler->busy.items[i]))
            list_swap_out(&reconciler->busy, i);
    }
    while ((first = heap_top(&reconciler->timers)) && first->due <= now) {
        set_timer(first, TIME_NEVER);
        set_queued(first, true);
    }
}

static struct key *next_key(const struct reconciler *reconciler)
{
    return reconciler->busy.count < ERRANDS_MAX ? TAILQ_FIRST(&reconciler->queue) : NULL;
}

int64_t reconciler_step(struct reconciler *reconciler)
{
    int64_t began = term_now(reconciler->term);

    gather(reconciler, began);
    for (int done = 0; next_key(reconciler); done++) {
        if (done == STEP_KEYS || term_now(reconciler->term) - began >= STEP_TIME)
            return 0;
        reconcile(next_key(reconciler));
    }

    const struct key *first = heap_top(&reconciler->timers);

    return first ? first->due : TIME_NEVER;
}
