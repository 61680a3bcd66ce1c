/* Starts and stops the job of a Workload, of whichever kind. Every write has the job's version as
 * its precondition, so a template is only ever replaced by one that was made from it. */
#include <limits.h>
#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/json.h"
#include "base/json_build.h"
#include "base/json_edit.h"
#include "base/json_writer.h"
#include "base/timestamp.h"
#include "controllers/kueue/dossier.h"

static struct object_ref ref_of(const struct job_record *job)
{
    return record_ref(&job->group.record);
}

/* The template of a batch/v1 Job cannot be changed while it has a start time. */
static bool clear_start_time(struct dossier *dossier)
{
    const struct job_record *job = dossier->ticket->job;

    if (!job->started || job->kind->dialect.kind != KIND_JOB)
        return false;
    order_merge(dossier->orders, ref_of(job),
                json_unpack(dossier->arena, "{\"status\":{\"startTime\":null}}"))
        ->subresource = "status";
    return true;
}

static void write_template(struct json_writer *json, const struct ticket_set *set,
                           const struct json *template)
{
    order_open_step(json, "add", set->path);
    json_write_tree(json, "value", template);
    json_close_object(json);
}

/* Only a batch/v1 Job is admitted in part. */
static void write_parallelism(struct json_writer *json, int count)
{
    order_open_step(json, "add", "/spec/parallelism");
    json_write_int(json, "value", count);
    json_close_object(json);
}

static int admitted_count(const struct dossier *dossier, const struct ticket_set *set)
{
    const struct json *all = json_at(dossier->report.status, "admission.podSetAssignments");
    struct fields fields = {.scratch = dossier->arena};

    return field_int(&fields, find_item(all, "name", set->name), "count", 1, INT_MAX, set->count);
}

static struct order *order_steps(struct dossier *dossier, struct json_writer *json)
{
    json_close_array(json);
    return orders_add(dossier->orders, ORDER_JSON_PATCH, ref_of(dossier->ticket->job),
                      buffer_finish(json->out, dossier->arena));
}

static void resume(struct dossier *dossier)
{
    const struct ticket *ticket = dossier->ticket;
    struct object_ref job = ref_of(ticket->job);
    struct buffer body = {0};
    struct json_writer json = {.out = &body};

    order_open_steps(&json, &job);
    for (const struct ticket_set *set = ticket->sets; set < ticket->sets + ticket->set_count;
         set++) {
        if (set->path)
            write_template(
                &json, set,
                changes_apply(dossier, set->name, json_unpack(dossier->arena, set->template)));
        if (set->least && admitted_count(dossier, set) < set->count)
            write_parallelism(&json, admitted_count(dossier, set));
    }
    order_open_step(&json, "add", ticket->job->kind->suspend);
    json_write_bool(&json, "value", false);
    json_close_object(&json);
    order_steps(dossier, &json)->remark =
        dossier_remark(dossier, "Started",
                       arena_printf(dossier->arena, "Admitted by clusterQueue %s",
                                    dossier->workload->cluster_queue));
}

/* While it has ANNOTATION_SUSPENDED, the pods of its last run are still being stopped. */
bool job_start(struct dossier *dossier)
{
    const struct job_record *job = dossier->ticket->job;

    if (!job || !job->suspended)
        return false;
    if (!job->suspended_by_muster && !clear_start_time(dossier))
        resume(dossier);
    return true;
}

bool job_suspend(struct dossier *dossier, const char *why)
{
    const struct job_record *job = dossier->ticket->job;

    if (!job || job->suspended)
        return false;

    char *path = arena_strdup(dossier->arena, job->kind->suspend + 1);

    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash, '/'))
        *slash = '.';
    order_merge(dossier->orders, ref_of(job),
                json_with(dossier->arena, NULL, path, json_unpack(dossier->arena, "true")))
        ->remark = dossier_remark(dossier, "Stopped", why);
    return true;
}

/* Returns the Workload's copy of a set whose template admission has changed, or NULL. */
static const struct workload_set *original_of(const struct dossier *dossier,
                                              const struct ticket_set *set)
{
    bool is_changed = set->path && labels_find(&set->spec->labels, LABEL_POD_SET);

    return is_changed ? workload_find_set(dossier->workload, set->name) : NULL;
}

static void restore_templates(struct dossier *dossier)
{
    const struct ticket *ticket = dossier->ticket;
    struct object_ref job = ref_of(ticket->job);
    struct buffer body = {0};
    struct json_writer json = {.out = &body};

    order_open_steps(&json, &job);
    for (const struct ticket_set *set = ticket->sets; set < ticket->sets + ticket->set_count;
         set++) {
        const struct workload_set *original = original_of(dossier, set);

        if (!original)
            continue;
        write_template(&json, set,
                       changes_undo(dossier, original, json_unpack(dossier->arena, set->template)));
        if (original->least && admitted_count(dossier, set) < original->count)
            write_parallelism(&json, original->count);
    }
    order_steps(dossier, &json);
}

bool job_restore(struct dossier *dossier)
{
    const struct ticket *ticket = dossier->ticket;
    int64_t gone_by = job_census(dossier->view->store, ticket->job).gone_by;

    if (gone_by > dossier->view->now) {
        orders_wake(dossier->orders, gone_by);
        return true;
    }
    for (size_t i = 0; i < ticket->set_count; i++) {
        if (!original_of(dossier, &ticket->sets[i]))
            continue;
        if (!clear_start_time(dossier))
            restore_templates(dossier);
        return true;
    }
    return false;
}
