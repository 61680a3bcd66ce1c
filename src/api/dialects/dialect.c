#include "api/dialects/dialect.h"

#include <limits.h>

#include "api/gangs/groups.h"
#include "api/gangs/status.h"
#include "api/jobs/expand.h"
#include "base/json.h"

#define TEXT_OF(number) #number
#define SPELLED(macro) TEXT_OF(macro)

const struct dialect *const dialects[] = {
    &volcano_dialect,      &volcano_job_dialect,
    &coscheduling_dialect, &old_coscheduling_dialect,
    &upstream_dialect,     &workload_dialect,
    &labelled_dialect,     &kueue_pods_dialect,
    &single_dialect,       NULL,
};

struct link link_read(const struct reading *reading)
{
    for (size_t i = 0; dialects[i]; i++) {
        struct link link = {.dialect = dialects[i]};

        if (link.dialect->label)
            link.name = reading_copy(
                reading, field_text(reading->fields, reading->labels, link.dialect->label));
        if (link.name || (link.dialect->read_link && link.dialect->read_link(reading, &link)))
            return link;
    }
    return (struct link){0};
}

struct group_record *group_record_read(const struct reading *reading, const struct dialect *dialect)
{
    struct group_record *group = (struct group_record *)reading->record;

    group->dialect = dialect;
    group->placement = reading_copy(
        reading, field_text(reading->fields, reading->annotations, ANNOTATION_PLACEMENT));
    group->declaration = (struct declaration){
        .object = reading->record,
        .uid = reading->record->uid,
        .succeeded = field_int(reading->fields, reading->status, "succeeded", INT_MIN, INT_MAX, 0),
        .notes = notes_read(reading),
        .findings = {.arena = reading->record->arena},
        .closed = reading->record->gone_by,
    };
    return group;
}

static const char *copy_text(const struct reading *reading, const struct json *object,
                             const char *key)
{
    return reading_copy(reading, value_text(reading->fields, json_get(object, key)));
}

void group_status_read(const struct reading *reading, struct group_status *status)
{
    struct fields *fields = reading->fields;
    const struct json *conditions = field_objects(fields, reading->status, "conditions");
    const struct json *only = json_count(conditions) == 1 ? json_first(conditions) : NULL;

    *status = (struct group_status){
        .phase = copy_text(reading, reading->status, "phase"),
        .running = field_int(fields, reading->status, "running", INT_MIN, INT_MAX, 0),
        .succeeded = field_int(fields, reading->status, "succeeded", INT_MIN, INT_MAX, 0),
        .failed = field_int(fields, reading->status, "failed", INT_MIN, INT_MAX, 0),
        .condition = copy_text(reading, only, "type"),
        .reason = copy_text(reading, only, "reason"),
        .message = copy_text(reading, only, "message"),
        .since = field_time(fields, only, "lastTransitionTime", 0),
    };
}

void group_record_check_spec(const struct reading *reading, const char *const *known)
{
    struct group_record *group = (struct group_record *)reading->record;

    for (const struct json *one = json_first(reading->spec); one; one = json_next(one)) {
        if (word_index(json_key(one), known) < 0)
            findings_warn(&group->declaration.findings,
                          "spec.%.100s is not a field of a %s that Muster knows", json_key(one),
                          group->dialect->object);
    }
}

void group_record_touch(struct store *store, struct record *record)
{
    struct link link = {.dialect = ((struct group_record *)record)->dialect, .name = record->name};

    group_touch(store, record->namespace, &link);
}

bool group_record_declare(const struct group *group, struct declaration *declaration)
{
    const struct store *store = group->store;
    const struct dialect *dialect = group->link.dialect;
    const struct group_record *record =
        record_find(store, dialect->kind, group->namespace, group->link.name);

    if (!record)
        return false;
    *declaration = record->declaration;
    /* A gang that Muster has placed stays its own while an operator replaces all of its pods. */
    declaration->awaited =
        store->mode == STORE_PLAN || (dialect->system & store->take_over) || record->placement;
    if (record->too_large)
        declaration->findings.invalid = "it has too many pods: a job may have " SPELLED(
            GANG_SIZE_MAX) ", and all jobs of a plan " SPELLED(EXPANDED_MAX);
    return true;
}

void declaration_set_roles(struct declaration *declaration, const struct role_minimum *roles,
                           size_t count)
{
    int64_t sum = 0;

    for (size_t i = 0; i < count; i++)
        sum += roles[i].count;
    declaration->roles = roles;
    declaration->role_count = sum <= declaration->minimum ? count : 0;
}
