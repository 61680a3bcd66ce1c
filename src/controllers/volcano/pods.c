/* Makes and deletes a Job's pods. */
#include <string.h>

#include "api/volcano/template.h"
#include "base/arena.h"
#include "base/json.h"
#include "base/json_build.h"
#include "base/json_edit.h"
#include "base/timestamp.h"
#include "controllers/volcano/pass.h"

/* The most pods that one pass writes to, so that a large Job's bodies are not all in memory. */
#define BATCH_MAX 128
#define NAME_RECHECK (10 * SECOND)

static bool has_room(const struct pass *pass)
{
    return pass->orders->items.count < BATCH_MAX;
}

/* Writes to pods go out side by side, but only after what comes before them has succeeded. */
static void let_overlap(const struct pass *pass, struct order *order)
{
    const struct list *orders = &pass->orders->items;
    const struct order *previous = orders->count > 1 ? orders->items[orders->count - 2] : NULL;

    order->alongside = previous && previous->object.kind->id == KIND_POD;
}

static const char *number_text(struct arena *arena, int number)
{
    return arena_printf(arena, "%d", number);
}

/* Returns what a pod has as a label and as an annotation, beside those of its template. */
static struct json *identity(const struct pass *pass, const struct volcano_task *task, int index,
                             const char *of_job)
{
    struct arena *arena = pass->arena;
    const char *preemptable =
        json_string(json_get(json_unpack(arena, of_job), VOLCANO_KEY "preemptable"));

    return json_of_pairs(arena, VOLCANO_KEY "job-name", pass->view->name, VOLCANO_KEY "queue-name",
                         pass->spec->queue, VOLCANO_KEY "task-spec", task->name,
                         VOLCANO_KEY "task-index", number_text(arena, index),
                         VOLCANO_KEY "preemptable", preemptable, NULL);
}

static const struct json *pod_labels(const struct pass *pass, const struct volcano_task *task,
                                     int index, const struct json *template)
{
    struct arena *arena = pass->arena;
    struct json *labels = identity(pass, task, index, pass->job->labels);

    json_add(arena, labels, VOLCANO_KEY "job-namespace",
             json_of_text(arena, pass->view->namespace));
    if (task->partition_size)
        json_add(arena, labels, VOLCANO_KEY "partition-id",
                 json_of_text(arena, number_text(arena, index / task->partition_size)));
    return json_overlaid(arena, json_at(template, "metadata.labels"), labels);
}

static const struct json *pod_annotations(const struct pass *pass, const struct volcano_task *task,
                                          int index, const struct json *template)
{
    struct arena *arena = pass->arena;
    const struct group_record *group = volcano_job_group(pass->view->store, pass->job);
    const struct json *own =
        json_of_pairs(arena, ANNOTATION_GROUP_NAME, group->record.name, ANNOTATION_JOB_VERSION,
                      number_text(arena, pass->version), VOLCANO_KEY "job-retry-count",
                      number_text(arena, pass->retries), VOLCANO_KEY "template-uid",
                      arena_printf(arena, "%s-%s", pass->view->name, task->name), NULL);

    own = json_overlaid(arena, identity(pass, task, index, pass->job->annotations), own);
    return json_overlaid(arena, json_at(template, "metadata.annotations"), own);
}

static void order_pod(struct pass *pass, const struct volcano_task *task, int index,
                      const struct json *template)
{
    struct json *pod = belonging_begin(pass, KIND_POD, plugins_pod_name(pass, task, index),
                                       pod_labels(pass, task, index, template),
                                       pod_annotations(pass, task, index, template));

    json_add(pass->arena, pod, "spec", json_get(template, "spec"));
    let_overlap(pass, belonging_create(pass, KIND_POD, plugins_equip(pass, task, index, pod)));
}

/* A pod of an earlier Job of this name marks the Job when it goes. Any other does not. */
static void await_name(struct pass *pass, const struct pod_record *holder)
{
    if (!holder->volcano || strcmp(holder->controller.name, pass->view->name) != 0)
        orders_wake(pass->orders, pass->view->now + NAME_RECHECK);
}

static void order_task(struct pass *pass, const struct volcano_task *task)
{
    const struct view *view = pass->view;
    const struct json *template =
        volcano_template(pass->arena, pass->spec, task, json_unpack(pass->arena, task->template));

    for (int index = 0; index < task->replicas && has_room(pass); index++) {
        const struct pod_record *holder = record_find(view->store, KIND_POD, view->namespace,
                                                      plugins_pod_name(pass, task, index));

        if (holder)
            await_name(pass, holder);
        else
            order_pod(pass, task, index, template);
    }
}

void pods_order_missing(struct pass *pass)
{
    for (size_t i = 0; i < pass->spec->task_count; i++) {
        const struct volcano_task *task = &pass->spec->tasks[i];
        const struct pod_tally *tally = roll_tally(pass, task);

        if (tally_staying(tally) + tally->terminating < task->replicas &&
            roll_may_start(pass, task))
            order_task(pass, task);
    }
}

static struct object_ref any_version_of(const struct pod_record *pod)
{
    struct object_ref ref = record_ref(&pod->record);

    ref.version = "";
    return ref;
}

static void order_deletion(struct pass *pass, const struct pod_record *pod)
{
    let_overlap(pass, orders_add(pass->orders, ORDER_DELETE, any_version_of(pod), NULL));
}

static void order_dismissal(struct pass *pass, const struct pod_record *pod)
{
    struct arena *arena = pass->arena;
    struct json *metadata = json_of_pairs(arena, "uid", pod->record.uid, NULL);
    struct json *patch = json_of_pairs(arena, NULL);

    json_append(metadata, "annotations", json_of_pairs(arena, ANNOTATION_DISMISSED, "true", NULL));
    json_append(patch, "metadata", metadata);
    let_overlap(
        pass, orders_add(pass->orders, ORDER_PATCH, any_version_of(pod), json_pack(arena, patch)));
}

void pods_order_discards(struct pass *pass)
{
    for (size_t i = 0; i < pass->discards.count && has_room(pass); i++) {
        const struct pod_record *pod = pass->discards.items[i];

        if (!pod->volcano->dismissed)
            order_dismissal(pass, pod);
        else if (!pod->record.gone_by)
            order_deletion(pass, pod);
    }
}

/* Returns whether it ordered any. */
static bool order_deletions(struct pass *pass, bool finished, bool only_older)
{
    size_t before = pass->orders->items.count;

    for (size_t i = 0; i < pass->pods.count && has_room(pass); i++) {
        const struct pod_record *pod = pass->pods.items[i];
        bool is_chosen = pod_record_is_finished(pod) == finished &&
                         (!only_older || pod->volcano->version < pass->version);

        if (!pod->record.gone_by && (is_chosen || (!finished && pod->volcano->dismissed)))
            order_deletion(pass, pod);
    }
    return pass->orders->items.count > before;
}

/* Finished pods go last: they are what tells the engine that the gang is to be admitted afresh. */
void pods_order_deletions(struct pass *pass, bool all_unfinished)
{
    if (!order_deletions(pass, false, !all_unfinished) && !all_unfinished)
        order_deletions(pass, true, true);
}
