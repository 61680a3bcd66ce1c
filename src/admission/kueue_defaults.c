/* What is done to jobs and pods as they are created. A pod's scheduler cannot be changed later. */
#include <string.h>

#include "admission/kueue.h"
#include "api/jobs/jobs.h"
#include "api/kueue/workloads.h"
#include "api/take_over.h"
#include "base/arena.h"
#include "base/json.h"
#include "base/json_edit.h"
#include "base/text.h"

#define ANNOTATIONS "/metadata/annotations"
#define LABELS "/metadata/labels"

enum {
    ROLE_HASH_DIGITS = 8
};

static const char *label_of(const struct json *object, const char *key)
{
    return json_string(json_get(json_at(object, "metadata.labels"), key));
}

/* Returns the record that the object would become, or NULL if these hooks pass it over. */
static const void *preview(const struct review *review)
{
    struct store *store = review->context->store;
    const struct kind *kind = review->kind;

    if (!kueue_is_served(store) || !review->object ||
        (kind != &kinds[KIND_POD] && !job_kind_of(kind)))
        return NULL;
    return store_preview(store, kind, review->object, review->arena);
}

/* A scheduler that its owner has chosen stays: the pod is Muster's to bind all the same. */
static void route(struct verdict *verdict, const char *template, const struct pod_spec *spec)
{
    const struct review *review = verdict->review;

    if (strcmp(spec->scheduler, "default-scheduler") == 0)
        verdict_set_text(verdict, arena_printf(review->arena, "%s/spec", template), "schedulerName",
                         review->context->scheduler);
}

static void route_job(struct verdict *verdict, const struct job_record *job)
{
    for (const struct job_set *set = job->sets; set < job->sets + job->set_count; set++) {
        if (set->plan.path && !job->group.record.fault)
            route(verdict, set->plan.path, &set->spec);
    }
}

static void label_template(struct verdict *verdict, const char *template, const char *queue)
{
    const struct review *review = verdict->review;
    const char *labels = arena_printf(review->arena, "%s" LABELS, template);
    const char *class = label_of(review->object, KUEUE_PREFIX "priority-class");

    verdict_set_text(verdict, labels, LABEL_KUEUE_QUEUE, queue);
    if (class)
        verdict_set_text(verdict, labels, KUEUE_PREFIX "priority-class", class);
}

/* Pods that wait behind a gate need the label. Those of an only template are told that they are one
 * set, which they could not tell from their index. */
static void label_templates(struct verdict *verdict, const struct job_record *job,
                            const char *queue)
{
    const char *first = job->sets->plan.path;

    for (size_t i = 0; i < job->set_count; i++)
        label_template(verdict, job->sets[i].plan.path, queue);
    if (first == job->sets[job->set_count - 1].plan.path)
        verdict_set_text(verdict, arena_printf(verdict->review->arena, "%s" ANNOTATIONS, first),
                         ANNOTATION_ROLE_HASH, POD_SET_MAIN);
}

static void enqueue(struct verdict *verdict, const struct job_record *job, const char *queue)
{
    const char *flag = job->kind->suspend;

    route_job(verdict, job);
    if (!flag && !job->group.record.fault)
        label_templates(verdict, job, queue);
    if (!flag)
        return;

    const char *key = strrchr(flag, '/');

    verdict_set(verdict, arena_strndup(verdict->review->arena, flag, (size_t)(key - flag)), key + 1,
                "true");
}

static void judge_job(const struct review *review, struct verdict *verdict)
{
    const struct job_record *job = preview(review);

    if (job && job->queue && job->parent.kind)
        route_job(verdict, job);
    else if (job && job->queue)
        enqueue(verdict, job, job->queue);
}

const struct hook kueue_job_hook = {
    .name = "kueue-jobs",
    .mutates = true,
    .take_over = TAKE_OVER_KUEUE,
    .covers = kind_is_job,
    .operations = OPERATION_CREATE,
    .label = LABEL_KUEUE_QUEUE,
    .strict = true,
    .judge = judge_job,
};

static void judge_unlabelled(const struct review *review, struct verdict *verdict)
{
    const struct store *store = review->context->store;
    const struct job_record *job = preview(review);

    if (!job || job->queue || job->shuns_queues)
        return;
    if (job->parent.kind) {
        if (job_is_queued(store, job_top(store, job)))
            route_job(verdict, job);
    } else if (record_find(store, KIND_LOCAL_QUEUE, review->namespace, LOCAL_QUEUE_DEFAULT)) {
        verdict_set_text(verdict, LABELS, LABEL_KUEUE_QUEUE, LOCAL_QUEUE_DEFAULT);
        enqueue(verdict, job, LOCAL_QUEUE_DEFAULT);
    }
}

const struct hook kueue_default_hook = {
    .name = "kueue-default-queue",
    .mutates = true,
    .take_over = TAKE_OVER_KUEUE,
    .covers = kind_is_job,
    .operations = OPERATION_CREATE,
    .judge = judge_unlabelled,
};

static void judge_apps(const struct review *review, struct verdict *verdict)
{
    const char *queue = label_of(review->object, LABEL_KUEUE_QUEUE);

    /* To change the template of one that runs would restart its pods. */
    if (queue && kueue_is_served(review->context->store) &&
        (!review->old_object ||
         label_of(json_at(review->old_object, "spec.template"), LABEL_KUEUE_QUEUE)))
        label_template(verdict, "/spec/template", queue);
}

const struct hook kueue_apps_hook = {
    .name = "kueue-apps",
    .mutates = true,
    .take_over = TAKE_OVER_KUEUE,
    .rules =
        (const struct hook_rule[]){
            {"apps", "deployments", OPERATION_CREATE | OPERATION_UPDATE, "v1"},
            {"apps", "statefulsets", OPERATION_CREATE | OPERATION_UPDATE, "v1"},
            {0},
        },
    .label = LABEL_KUEUE_QUEUE,
    .judge = judge_apps,
};

/* Pods with one hash are one pod set. It is taken now, since admission changes these fields. */
static const char *role_hash(const struct review *review, const struct pod_spec *spec)
{
    static const char *const keys[] = {"nodeSelector", "affinity", "tolerations", NULL};
    const struct amounts *requests = &spec->shape->requests;
    struct buffer text = {0};
    struct buffer hash = {0};

    for (size_t i = 0; i < requests->count; i++) {
        buffer_printf(&text, " %s=", requests->items[i].resource);
        amount_write(&text, requests->items[i].resource, requests->items[i].value);
    }
    for (const char *const *key = keys; *key; key++)
        json_print(&text, json_get(json_get(review->object, "spec"), *key));
    buffer_add(&text, spec->role ? spec->role : "");
    kueue_write_hash(&hash, buffer_finish(&text, review->arena), ROLE_HASH_DIGITS);
    return buffer_finish(&hash, review->arena);
}

static void judge_pod(const struct review *review, struct verdict *verdict)
{
    const struct pod_record *pod = preview(review);

    if (!pod || !pod->spec.kueue.queued || pod->node)
        return;

    const struct job_record *job = kueue_job_of(review->context->store, pod);

    route(verdict, "", &pod->spec);
    if (job && job->can_suspend)
        return;
    verdict_set_text(verdict, LABELS, KUEUE_PREFIX "managed", "true");
    if (!pod->spec.kueue.gated)
        verdict_append(verdict, "/spec", "schedulingGates", "{\"name\":\"" GATE_ADMISSION "\"}");
    if (pod->spec.link.dialect == &kueue_pods_dialect && !pod->spec.kueue.role_hash)
        verdict_set_text(verdict, ANNOTATIONS, ANNOTATION_ROLE_HASH, role_hash(review, &pod->spec));
}

const struct hook kueue_pod_hook = {
    .name = "kueue-pods",
    .mutates = true,
    .take_over = TAKE_OVER_KUEUE,
    .rules = (const struct hook_rule[]){{"", "pods", OPERATION_CREATE, "v1"}, {0}},
    .label = LABEL_KUEUE_QUEUE,
    .strict = true,
    .judge = judge_pod,
};

/* The spelling of the request's version has the say, unless the request changes only the other. */
static void judge_cohort(const struct review *review, struct verdict *verdict)
{
    bool is_old = strcmp(review->version, "v1beta1") == 0;
    const char *own_key = is_old ? "cohort" : "cohortName";
    const char *other_key = is_old ? "cohortName" : "cohort";
    const struct json *spec = json_get(review->object, "spec");
    const struct json *before = json_get(review->old_object, "spec");
    const char *own = json_string(json_get(spec, own_key));
    const char *other = json_string(json_get(spec, other_key));
    bool changes_own = text_compare(own, json_string(json_get(before, own_key))) != 0;
    bool gives_other = other && text_compare(other, json_string(json_get(before, other_key))) != 0;

    if (text_compare(own, other) == 0 || (own && changes_own && gives_other))
        return;
    if (gives_other || (!own && !changes_own))
        verdict_set_text(verdict, "/spec", own_key, other);
    else if (own)
        verdict_set_text(verdict, "/spec", other_key, own);
    else
        verdict_remove(verdict, "/spec", other_key);
}

const struct hook kueue_cohort_hook = {
    .name = "kueue-cohorts",
    .mutates = true,
    .take_over = TAKE_OVER_KUEUE,
    .rules =
        (const struct hook_rule[]){
            {KUEUE_GROUP, "clusterqueues", OPERATION_CREATE | OPERATION_UPDATE, NULL}, {0}},
    .judge = judge_cohort,
};
