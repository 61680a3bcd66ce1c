#include "live/control/provisioner.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/json.h"
#include "base/log.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "controllers/provisioning.h"
#include "engine/engine.h"
#include "live/control/errand.h"
#include "live/objects.h"
#include "live/status/statuses.h"
#include "live/stored/record_format.h"
#include "live/term.h"
#include "live/writer.h"
#include "model/cluster.h"

#define FAILURE_REST (5 * SECOND)
#define REFUSAL_REST MINUTE

enum {
    REQUESTS_MAX = 64
};

/* One step for one gang or need. No other is taken for it until this has ended. */
struct task {
    struct term *term;
    struct arena *arena;
    struct errand *errand; /* NULL while it reads a pod, and while it rests. */
    int64_t rests_until;
    struct write read;
    struct object_ref pod;
    struct object_ref template; /* To be made of that pod. */
};

struct provisioner {
    struct term *term;
    struct map tasks; /* By the gang's key, or by the name of a need that no gang has. */
    bool warned;
};

struct review {
    struct provisioner *provisioner;
    struct arena *scratch;
    const char *class;  /* NULL if nothing is to be asked for. */
    struct map objects; /* "NAMESPACE/NEED" to a list of them, until a gang has claimed it. */
    size_t need_count;
    int64_t now;
    int64_t due;
};

static void free_task(void *value)
{
    struct task *task = value;

    write_cancel(&task->read);
    errand_destroy(task->errand);
    arena_destroy(task->arena);
}

static void free_list(void *list)
{
    list_free(list);
}

struct provisioner *provisioner_create(struct term *term)
{
    struct provisioner *provisioner = xcalloc(1, sizeof(*provisioner));

    provisioner->term = term;
    return provisioner;
}

void provisioner_destroy(struct provisioner *provisioner)
{
    map_clear(&provisioner->tasks, free_task);
    free(provisioner);
}

static struct task *add_task(struct provisioner *provisioner, const char *key)
{
    struct arena *arena = arena_create();
    struct task *task = arena_alloc(arena, 1, sizeof(*task));

    *task = (struct task){.term = provisioner->term, .arena = arena};
    map_put(&provisioner->tasks, key, task);
    return task;
}

static void send_orders(struct provisioner *provisioner, const char *key, struct orders *orders)
{
    if (orders->items.count && !map_get(&provisioner->tasks, key)) {
        add_task(provisioner, key)->errand = errand_create(provisioner->term, orders);
        return;
    }
    orders_clear(orders);
    arena_destroy(orders->arena);
}

static bool compose_read(void *context, struct arena *arena, struct request *request)
{
    (void)arena;
    *request = ref_request(&((struct task *)context)->pod, REQUEST_GET, NULL, NULL);
    return true;
}

static void on_pod_read(void *context, const struct reply *reply)
{
    struct task *task = context;
    struct error err;
    const struct json *pod = reply->outcome == REPLY_DONE
                                 ? json_parse(task->arena, reply->body, reply->length, &err)
                                 : NULL;

    if (!pod) {
        task->rests_until = term_now(task->term) + FAILURE_REST;
        term_wake(task->term);
        return;
    }

    struct orders orders = {.arena = arena_create()};

    provision_order_template(&orders, &task->template, task->term->replica.namespace, pod);
    task->errand = errand_create(task->term, &orders);
}

/* The store keeps no pod's spec, so the pod is read again. Returns false if no template is
 * missing. */
static bool make_a_template(struct review *review, const struct need *need)
{
    struct term *term = review->provisioner->term;

    for (size_t i = 0; i < need->set_count; i++) {
        struct object_ref template = need_template(review->scratch, need, i);

        if (record_find(term->replica.store, KIND_POD_TEMPLATE, template.namespace, template.name))
            continue;

        struct task *task = add_task(review->provisioner, need->gang->facts.key);

        task->template = ref_copy(task->arena, template);
        task->pod = ref_copy(task->arena, store_pod_ref(need->sets[i].pod));
        task->read = (struct write){
            .lane = LANE_GANG, .compose = compose_read, .answered = on_pod_read, .context = task};
        writer_add(term->writer, &task->read);
        return true;
    }
    return false;
}

static void order_deletion(struct orders *orders, const struct record *record)
{
    struct object_ref ref = record_ref(record);

    ref.version = "";
    if (!record->gone_by)
        orders_add(orders, ORDER_DELETE, ref, NULL);
}

static void pursue(struct review *review, const struct need *need, const struct list *objects)
{
    const char *key = need->gang->facts.key;
    const struct provision_record *newest = provision_newest(objects);
    int64_t retry_at = newest && newest->failure ? provision_retry_at(newest) : TIME_NEVER;

    if (map_get(&review->provisioner->tasks, key) || make_a_template(review, need))
        return;

    struct orders orders = {.arena = arena_create()};

    if (!newest || retry_at <= review->now) {
        provision_order_request(&orders, need, newest);
    } else {
        provision_order_marks(&orders, need->gang, newest->record.name, need->class);
        review->due = min64(review->due, retry_at);
    }
    for (size_t i = 0; newest && i < objects->count; i++) {
        const struct record *object = objects->items[i];

        if (object->kind == newest->record.kind && object != &newest->record)
            order_deletion(&orders, object);
    }
    send_orders(review->provisioner, key, &orders);
}

static const char *key_of(struct arena *arena, const char *namespace, const char *need)
{
    return arena_printf(arena, "%s/%s", namespace, need);
}

/* While its nodes come up, and before a successor has explained it, a gang has other reasons. */
static bool may_keep_request(enum reason reason)
{
    return reason == REASON_NONE || reason == REASON_BACKING_OFF || reason >= REASON_NEVER_FITS;
}

/* Returns false if the gang is to have no request. */
static bool review_need(struct review *review, const struct gang *gang)
{
    struct term *term = review->provisioner->term;
    enum reason reason = statuses_reason(term->statuses, gang);
    struct need need = {
        .gang = gang, .provisioner = term->replica.namespace, .class = review->class};

    if (!review->class || !may_keep_request(reason) || !need_measure(&need))
        return false;
    need.name =
        arena_printf(review->scratch, NEED_PREFIX "%s",
                     record_entry_name(review->scratch, need_identity(review->scratch, &need)));

    struct list *objects =
        map_remove(&review->objects, key_of(review->scratch, gang->facts.namespace, need.name));

    if (objects) {
        pursue(review, &need, objects);
        list_free(objects);
    } else if (reason_wants_nodes(reason) && review->need_count++ < REQUESTS_MAX) {
        pursue(review, &need, &(struct list){0});
    } else {
        return false;
    }
    return true;
}

static int compare_turns(const void *a, const void *b)
{
    const struct gang_facts *first = &((const struct gang *)a)->facts;
    const struct gang_facts *second = &((const struct gang *)b)->facts;
    int order = compare64(second->priority, first->priority);

    order = order ? order : compare64(first->created, second->created);
    return order ? order : gang_compare_names(a, b);
}

static void review_gangs(struct review *review)
{
    const struct list *all = &review->provisioner->term->replica.cluster->gangs;
    struct list gangs = {0};

    for (size_t i = 0; i < all->count; i++) {
        if (engine_state(all->items[i]) != GANG_RUNNING || map_first(&review->objects))
            list_add(&gangs, all->items[i]);
    }
    list_sort(&gangs, compare_turns);
    for (size_t i = 0; i < gangs.count; i++) {
        const struct gang *gang = gangs.items[i];

        if (review_need(review, gang))
            continue;

        struct orders orders = {.arena = arena_create()};

        provision_order_marks(&orders, gang, NULL, NULL);
        send_orders(review->provisioner, gang->facts.key, &orders);
    }
    list_free(&gangs);
}

static void gather_objects(struct review *review, enum kind_id kind)
{
    const struct replica *replica = &review->provisioner->term->replica;
    struct map_entry *entry = map_first(&replica->store->tables[kind].records);

    for (; entry; entry = map_next(entry)) {
        struct provision_record *object = map_value(entry);

        if (strcmp(object->provisioner, replica->namespace) != 0)
            continue;

        const char *key = key_of(review->scratch, object->record.namespace,
                                 need_name_in(review->scratch, &object->record));

        if (!map_get(&review->objects, key))
            map_put(&review->objects, key, arena_alloc(review->scratch, 1, sizeof(struct list)));
        list_add(map_get(&review->objects, key), object);
    }
}

static void remove_unclaimed(struct review *review)
{
    for (struct map_entry *entry = map_first(&review->objects); entry; entry = map_next(entry)) {
        const struct list *objects = map_value(entry);
        struct orders orders = {.arena = arena_create()};

        for (size_t i = 0; i < objects->count; i++)
            order_deletion(&orders, objects->items[i]);
        send_orders(review->provisioner, map_key(entry), &orders);
    }
    map_clear(&review->objects, free_list);
}

/* Returns whether the task is over. */
static bool review_task(struct task *task, int64_t now)
{
    enum errand_state state = task->errand ? errand_state(task->errand) : ERRAND_UNDER_WAY;

    if (state == ERRAND_FAILED) {
        const char *refusal = errand_refusal(task->errand);

        if (refusal)
            log_write(task->term->replica.log, LOG_WARNING, "cannot ask for nodes", "error",
                      refusal, NULL);
        task->rests_until = now + (refusal ? REFUSAL_REST : FAILURE_REST);
        errand_destroy(task->errand);
        task->errand = NULL;
    }
    return state == ERRAND_DONE || (task->rests_until && task->rests_until <= now);
}

static void review_tasks(struct review *review)
{
    struct map *tasks = &review->provisioner->tasks;
    struct map_entry *next = NULL;

    for (struct map_entry *entry = map_first(tasks); entry; entry = next) {
        struct task *task = map_value(entry);

        next = map_next(entry);
        if (review_task(task, review->now))
            free_task(map_remove(tasks, map_key(entry)));
        else
            review->due = time_earlier(review->due, task->rests_until);
    }
}

static const char *usable_class(struct provisioner *provisioner)
{
    const struct replica *replica = &provisioner->term->replica;
    const char *class = replica->store->provisioning_class;
    bool is_useless = class && store_is_absent(replica->store, &kinds[KIND_PROVISIONING_REQUEST]);

    if (is_useless && !provisioner->warned)
        log_write(replica->log, LOG_WARNING, "a setting is not honoured", "detail",
                  "autoscaling.provisioningClass needs the CRD of ProvisioningRequest", NULL);
    provisioner->warned = is_useless;
    return is_useless ? NULL : class;
}

int64_t provisioner_review(struct provisioner *provisioner, struct arena *scratch)
{
    struct review review = {
        .provisioner = provisioner,
        .scratch = scratch,
        .class = usable_class(provisioner),
        .now = term_now(provisioner->term),
        .due = TIME_NEVER,
    };
    bool was_busy = map_first(&provisioner->tasks);

    review_tasks(&review);
    gather_objects(&review, KIND_PROVISIONING_REQUEST);
    gather_objects(&review, KIND_POD_TEMPLATE);
    review.need_count = map_count(&review.objects);
    if (review.class || review.need_count || was_busy)
        review_gangs(&review);
    remove_unclaimed(&review);
    return review.due;
}
