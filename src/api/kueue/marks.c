#include "api/kueue/marks.h"

#include <string.h>

#include "api/gangs/groups.h"
#include "api/jobs/jobs.h"
#include "api/kueue/objects.h"
#include "base/buffer.h"
#include "base/json.h"
#include "base/json_writer.h"

bool kueue_owns_gate(const struct json *gate)
{
    static const char *const gates[] = {GATE_ADMISSION, GATE_TOPOLOGY, NULL};
    const char *name = json_string(json_get(gate, "name"));

    return name && word_index(name, gates) >= 0;
}

static const char *keep_as_template(const struct reading *reading)
{
    struct buffer text = {0};
    struct json_writer json = {.out = &text};

    json_open_object(&json, NULL);
    json_open_object(&json, "metadata");
    json_write_tree(&json, "labels", reading->labels);
    json_write_tree(&json, "annotations", reading->annotations);
    json_close_object(&json);
    json_write_tree(&json, "spec", reading->spec);
    json_close_object(&json);
    return buffer_finish(&text, reading->record->arena);
}

struct kueue_marks kueue_marks_read(const struct reading *reading)
{
    const struct json *gates = json_get(reading->spec, "schedulingGates");
    struct kueue_marks marks = {
        .queued = field_text(reading->fields, reading->labels, LABEL_KUEUE_QUEUE),
        .role_hash = reading_intern(
            reading, json_string(json_get(reading->annotations, ANNOTATION_ROLE_HASH))),
        .finalizer = reading_finalizer(reading, FINALIZER_MANAGED),
    };
    size_t own = 0;

    for (const struct json *gate = json_first(gates); gate; gate = json_next(gate))
        own += kueue_owns_gate(gate);
    marks.gated = own > 0;
    marks.only_gate = marks.gated && own == json_count(gates);
    if (reading->record->kind->id == KIND_POD && (marks.queued || marks.gated))
        marks.text = keep_as_template(reading);
    return marks;
}

const struct job_record *kueue_job_of(const struct store *store, const struct pod_record *pod)
{
    if (!kueue_is_served(store))
        return NULL;

    const struct job_record *top =
        job_top(store, job_find(store, pod->record.namespace, &pod->spec.job));

    return top && job_is_queued(store, top) ? top : NULL;
}

const struct job_record *kueue_job_of_group(const struct group *group)
{
    const struct job_record *job = (const struct job_record *)group->object;

    return job && job_kind_of(group->object->kind) && job_is_queued(group->store, job) ? job : NULL;
}

bool kueue_adopts(const struct store *store, const struct pod_record *pod)
{
    return kueue_is_served(store) && (pod->spec.kueue.queued || kueue_job_of(store, pod));
}

void kueue_default_queue(const struct store *store, struct job_record *job)
{
    const struct record *record = &job->group.record;

    if (store->mode != STORE_PLAN || labels_find(&job->labels, LABEL_KUEUE_QUEUE))
        return;

    /* One that has started came before the LocalQueue, or the webhook would have labelled it. */
    bool is_taken = !job->started && !job->parent.kind && !job->shuns_queues &&
                    record_find(store, KIND_LOCAL_QUEUE, record->namespace, LOCAL_QUEUE_DEFAULT);

    job->queue = is_taken ? LOCAL_QUEUE_DEFAULT : NULL;
}
