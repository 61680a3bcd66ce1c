/* Reads pods. What follows from them is in pod_facts.c. */
#include "api/pods/pods.h"

#include <limits.h>
#include <string.h>

#include "api/classes.h"
#include "api/guards/resource_quotas.h"
#include "api/jobs/jobs.h"
#include "api/pods/requests.h"
#include "api/pods/shapes.h"
#include "api/pods/typos.h"
#include "api/provisioning.h"
#include "api/take_over.h"
#include "api/volcano/implied.h"
#include "api/volcano/member.h"
#include "base/arena.h"
#include "base/json.h"

static const char *first_name(const struct reading *reading, const char *key)
{
    const struct json *first = json_first(field_objects(reading->fields, reading->spec, key));

    return first ? reading_copy(reading, field_needed(reading->fields, first, "name")) : NULL;
}

static void read_runtime_class(const struct reading *reading, struct pod_spec *spec)
{
    const char *name = field_text(reading->fields, reading->spec, "runtimeClassName");

    if (!name || (reading->store->mode == STORE_LIVE && !spec->sizes) ||
        json_get(reading->spec, "overhead"))
        return;
    spec->runtime_class = reading_copy(reading, name);
    tie_add(reading, KIND_RUNTIME_CLASS, name);
}

/* Returns when a kubelet took the pod, or 0. People type running pods without a status. */
static int64_t taken_at(const struct reading *reading)
{
    bool typed = reading->store->mode == STORE_PLAN && reading->record->kind->id == KIND_POD &&
                 field_text(reading->fields, reading->spec, "nodeName");

    return field_time(reading->fields, reading->status, "startTime",
                      typed ? reading->record->created : 0);
}

/* A pod that is typed with no creation time and no node is one that is about to be created. */
static bool is_to_come(const struct reading *reading)
{
    return reading->record->kind->id != KIND_POD ||
           (reading->record->sequence && !json_get(reading->spec, "nodeName"));
}

static void read_shape(const struct reading *reading, struct pod_spec *spec)
{
    struct parts parts = parts_in(reading, reading->record->arena);
    const struct sizes *sizes = sizes_read(reading);

    spec->shape = shape_read(reading, &spec->labels, sizes);
    spec->limits = sizes_sum(&parts, sizes, SIDE_LIMITS, &(struct amounts){0});
    if (is_to_come(reading))
        spec->sizes = sizes_keep(&parts, sizes);
}

struct pod_spec pod_spec_read(const struct reading *reading, const struct label *implied,
                              size_t implied_count)
{
    struct fields *fields = reading->fields;
    const char *scheduler = field_text(fields, reading->spec, "schedulerName");
    struct pod_spec spec = {.labels = labels_read(reading, implied, implied_count)};

    spec.notes = notes_read(reading);
    typos_check_pod(reading, &spec.notes);
    if (reading->store->mode == STORE_PLAN && !json_get(reading->spec, "containers"))
        fields_fail(fields, reading->spec ? reading->spec : reading->object, "%s is missing",
                    reading->spec ? "containers" : "spec");
    read_shape(reading, &spec);
    spec.scheduler = reading_intern(reading, scheduler ? scheduler : "default-scheduler");
    spec.link = link_read(reading);
    spec.has_priority = json_get(reading->spec, "priority");
    spec.priority = field_int(fields, reading->spec, "priority", INT_MIN, INT_MAX, 0);
    spec.priority_class =
        reading_intern(reading, field_text(fields, reading->spec, "priorityClassName"));
    spec.meek = never_preempts(fields, reading->spec);
    spec.kueue = kueue_marks_read(reading);
    /* A plan decides the admission that Kueue's gates wait for. */
    if (!spec.kueue.only_gate || reading->store->mode == STORE_LIVE)
        spec.gate = first_name(reading, "schedulingGates");
    spec.devices = device_uses_read(reading);
    spec.claims = claim_uses_read(reading);
    spec.deadline = deadline_read(reading, taken_at(reading));
    read_runtime_class(reading, &spec);
    rank_read(reading, &spec);
    return spec;
}

static enum pod_phase read_phase(const struct reading *reading, bool bound)
{
    /* In the order of enum pod_phase. A pod whose node has gone silent may well be running. */
    static const char *const phases[] = {"Pending", "Running", "Succeeded",
                                         "Failed",  "Unknown", NULL};
    int phase = field_word(reading->fields, reading->status, "phase", phases, -1);

    if (phase >= POD_PENDING && phase <= POD_FAILED)
        return (enum pod_phase)phase;
    return bound ? POD_RUNNING : POD_PENDING;
}

static bool was_refused(const struct reading *reading)
{
    static const char *const reasons[] = {
        "UnexpectedAdmissionError", "NodeAffinity",      "NodePorts", "TaintToleration",
        "TopologyAffinityError",    "SMTAlignmentError", NULL,
    };
    const char *reason = value_text(reading->fields, json_get(reading->status, "reason"));
    const char *message = value_text(reading->fields, json_get(reading->status, "message"));

    return word_index(reason, reasons) >= 0 || strstr(reason, "OutOf") == reason ||
           strstr(message, "Pod was rejected") == message;
}

static void read_waiting(const struct reading *reading, struct pod_record *pod)
{
    struct fields *fields = reading->fields;
    const struct json *condition = reading_condition(reading, "PodScheduled");

    pod->consumes =
        reading_intern(reading, field_text(fields, reading->annotations, ANNOTATION_CONSUMES));
    if (strcmp(value_text(fields, json_get(condition, "status")), "False") != 0)
        return;
    pod->waiting_reason =
        reading_intern(reading, value_text(fields, json_get(condition, "reason")));
    pod->waiting_message =
        reading_intern(reading, value_text(fields, json_get(condition, "message")));
}

static void read_rival(const struct reading *reading, struct pod_record *pod)
{
    const struct json *container = json_first(json_get(reading->spec, "containers"));

    pod->rival = take_over_of_program(json_string(json_get(container, "image")),
                                      json_string(json_get(reading->labels, "app")));
    if (pod->rival)
        pod->rival_name =
            arena_printf(pod->record.arena, "%s/%s", pod->record.namespace, pod->record.name);
}

static bool read_pod(const struct reading *reading)
{
    struct pod_record *pod = (struct pod_record *)reading->record;
    struct fields *fields = reading->fields;

    pod->spec = pod_spec_read(reading, NULL, 0);
    pod->controller = reading_controller(reading);
    pod->node = reading_copy(reading, field_text(fields, reading->spec, "nodeName"));
    pod->phase = read_phase(reading, pod->node);
    pod->started = field_time(fields, reading->status, "startTime", pod->record.created);
    pod->handshake = handshake_read(reading, &pod->spec.notes);
    pod->refused = pod->phase == POD_FAILED && was_refused(reading);
    if (!pod->node)
        read_waiting(reading, pod);
    if (reading->store->mode == STORE_LIVE && !pod_record_is_finished(pod))
        read_rival(reading, pod);
    pod->implied_group = implied_group_read(reading, pod);
    job_trace(reading, pod);
    volcano_member_read(reading, pod);
    resource_quota_enrol(reading);
    return !pod_record_is_finished(pod) || pod->spec.link.dialect || pod->refused ||
           pod->spec.kueue.queued;
}

const struct record_type pod_type = {
    .size = sizeof(struct pod_record),
    .read = read_pod,
    .inherit = pod_inherit,
    .derive = pod_derive,
    .forget = pod_forget,
};

bool pod_record_is_finished(const struct pod_record *pod)
{
    return pod->phase == POD_SUCCEEDED || pod->phase == POD_FAILED;
}

bool pod_record_is_live(const struct pod_record *pod)
{
    return !pod_record_is_finished(pod) && !pod->record.gone_by;
}

bool pod_record_is_owned(const struct pod_record *pod, enum kind_id kind)
{
    return pod->controller.name && strcmp(pod->controller.kind, kinds[kind].name) == 0 &&
           kind_find(pod->controller.api_version, pod->controller.kind) == &kinds[kind];
}
