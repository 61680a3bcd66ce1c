/* What is refused at once, where the store could only report it afterwards. */
#include <string.h>

#include "admission/kueue.h"
#include "api/gangs/groups.h"
#include "api/jobs/jobs.h"
#include "api/kueue/tickets.h"
#include "api/take_over.h"
#include "base/alloc.h"
#include "base/json.h"
#include "base/text.h"

static void check_notes(struct verdict *verdict, const struct notes *notes)
{
    const struct note *required = notes_find(notes, NOTE_REQUIRED_LABEL);
    const struct note *preferred = notes_find(notes, NOTE_PREFERRED_LABEL);
    int64_t number = 0;
    struct error err;

    for (const struct note *note = notes->items; note < notes->items + notes->count; note++) {
        if (strstr(note->key, KUEUE_PREFIX) != note->key)
            continue;
        if (note_parse(note, &number, &err) < 0)
            verdict_refuse(verdict, "%s: %s", note->key, err.message);
        else if (note->meaning == NOTE_NEGLECTED)
            verdict_warn(verdict, "%s is not honoured, and has no effect", note->key);
    }
    if (required && preferred)
        verdict_refuse(verdict, "%s and %s exclude each other", required->key, preferred->key);
}

/* A label's value may have capitals and underscores, which no LocalQueue's name can. */
static void check_queue_name(struct verdict *verdict, const char *name)
{
    if (!*name || name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789.-")])
        verdict_refuse(verdict, LABEL_KUEUE_QUEUE ": \"%.100s\" is not the name of a LocalQueue",
                       name);
}

static void check_new_job(struct verdict *verdict, const struct job_record *job)
{
    const struct declaration *declaration = &job->group.declaration;
    const struct note *least = notes_find(&declaration->notes, NOTE_MIN_MEMBERS);
    int64_t number = 0;
    struct error err;

    check_queue_name(verdict, job->queue);
    check_notes(verdict, &declaration->notes);
    for (size_t i = 0; i < job->set_count; i++)
        check_notes(verdict, &job->sets[i].spec.notes);
    if (job->group.record.fault || declaration->findings.invalid)
        verdict_refuse(verdict, "%s",
                       job->group.record.fault ? job->group.record.fault
                                               : declaration->findings.invalid);
    if (job->set_count > POD_SETS_MAX)
        verdict_refuse(verdict, "it has %zu pod sets, and a Workload may have at most %d",
                       job->set_count, POD_SETS_MAX);
    if (least && job->kind->dialect.kind == KIND_JOB && note_parse(least, &number, &err) == 0 &&
        number > job->sets->plan.count)
        verdict_refuse(verdict, "%s is %s, and it runs only %d at once", least->key, least->value,
                       job->sets->plan.count);
}

static void check_new_pod(struct verdict *verdict, const struct pod_spec *spec)
{
    if (!spec->kueue.queued)
        return;
    check_queue_name(verdict, labels_find(&spec->labels, LABEL_KUEUE_QUEUE));
    check_notes(verdict, &spec->notes);
    if (spec->link.dialect == &kueue_pods_dialect && !notes_find(&spec->notes, NOTE_MIN_MEMBERS))
        verdict_refuse(verdict, "a pod with the label %s needs the annotation %s",
                       kueue_pods_dialect.label, kueue_pods_dialect.size_key);
}

static void judge_job(const struct review *review, struct verdict *verdict)
{
    struct store *store = review->context->store;
    const struct kind *kind = review->kind;

    if (!kueue_is_served(store) || !review->object ||
        (kind != &kinds[KIND_POD] && !job_kind_of(kind)))
        return;

    const struct record *record = store_preview(store, kind, review->object, review->arena);

    if (kind->id == KIND_POD) {
        check_new_pod(verdict, &((const struct pod_record *)record)->spec);
        return;
    }

    const struct job_record *job = (const struct job_record *)record;
    const struct job_record *before =
        review->old_object ? (void *)store_preview(store, kind, review->old_object, review->arena)
                           : NULL;

    if (!before && job_is_queued(store, job))
        check_new_job(verdict, job);
    else if (before && !before->suspended && !before->finished && !job->parent.kind &&
             text_compare(before->queue, job->queue) != 0)
        verdict_refuse(verdict, LABEL_KUEUE_QUEUE " can be changed only while the %s is suspended",
                       kind->name);
}

const struct hook kueue_job_rules_hook = {
    .name = "kueue-job-rules",
    .take_over = TAKE_OVER_KUEUE,
    .rules = (const struct hook_rule[]){{"", "pods", OPERATION_CREATE, "v1"}, {0}},
    .covers = kind_is_job,
    .operations = OPERATION_CREATE | OPERATION_UPDATE,
    .label = LABEL_KUEUE_QUEUE,
    .judge = judge_job,
};

static bool is_kueues(const struct kind *kind)
{
    return strcmp(kind->group, KUEUE_GROUP) == 0;
}

static void judge_object(const struct review *review, struct verdict *verdict)
{
    const struct kind *kind = review->kind;

    /* What is there already must stay open to those who label or delete it. */
    if (!kind || !is_kueues(kind) || !review->object ||
        (review->old_object &&
         json_equal(json_get(review->object, "spec"), json_get(review->old_object, "spec"))))
        return;

    const struct kueue_record *record =
        kueue_record_of(store_preview(review->context->store, kind, review->object, review->arena));

    if (record->record.fault)
        verdict_refuse(verdict, "%s", record->record.fault);
    for (const struct finding *one = record->findings.warnings; one; one = one->next)
        verdict_warn(verdict, "%s", one->text);
}

const struct hook kueue_object_rules_hook = {
    .name = "kueue-object-rules",
    .take_over = TAKE_OVER_KUEUE,
    .covers = is_kueues,
    .operations = OPERATION_CREATE | OPERATION_UPDATE,
    .judge = judge_object,
};
