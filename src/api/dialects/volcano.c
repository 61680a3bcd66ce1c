/* Volcano's PodGroup, which pods join by an annotation. */
#include "api/dialects/volcano.h"

#include <limits.h>
#include <string.h>

#include "api/gangs/groups.h"
#include "api/gangs/guess.h"
#include "api/gangs/status.h"
#include "api/jobs/jobs.h"
#include "api/pods/pods.h"
#include "api/pods/requests.h"
#include "api/take_over.h"
#include "api/volcano/implied.h"
#include "api/volcano/job.h"
#include "api/volcano/member.h"
#include "api/volcano/shared_gpus.h"
#include "base/arena.h"
#include "base/json.h"
#include "base/number.h"

static void add_field(const struct reading *reading, struct declaration *declaration,
                      const struct json *object, const char *path, enum meaning meaning,
                      enum syntax syntax)
{
    const char *value = field_text(reading->fields, object, strrchr(path, '.') + 1);

    notes_add(reading, &declaration->notes, (struct note){path, value, meaning, syntax});
}

void volcano_read_common(const struct reading *reading, struct declaration *declaration)
{
    struct fields *fields = reading->fields;
    const struct json *topology = field_object(fields, reading->spec, "networkTopology");

    declaration->priority_class =
        reading_copy(reading, field_text(fields, reading->spec, "priorityClassName"));
    add_field(reading, declaration, reading->spec, "spec.queue", NOTE_QUEUE, SYNTAX_TEXT);
    add_field(reading, declaration, topology, "spec.networkTopology.mode", NOTE_TIER_MODE,
              SYNTAX_MODE);
    add_field(reading, declaration, topology, "spec.networkTopology.highestTierAllowed", NOTE_TIER,
              SYNTAX_NUMBER);
    add_field(reading, declaration, topology, "spec.networkTopology.highestTierName",
              NOTE_TIER_NAME, SYNTAX_TEXT);
    if (topology && !notes_find(&declaration->notes, NOTE_TIER) &&
        !notes_find(&declaration->notes, NOTE_TIER_NAME))
        findings_warn(&declaration->findings, "spec.networkTopology names no highest tier, so the "
                                              "gang is kept close but may cross any");
}

void volcano_prefer_spec(const struct reading *reading, struct declaration *declaration)
{
    const struct notes *all = &declaration->notes;
    struct notes kept = {0};

    for (size_t i = 0; i < all->count; i++) {
        if (strncmp(all->items[i].key, "spec.", strlen("spec.")) == 0)
            notes_add(reading, &kept, all->items[i]);
    }

    struct notes fields = kept;

    for (size_t i = 0; i < all->count; i++) {
        const struct note *note = &all->items[i];
        const struct note *field = notes_find(&fields, note->meaning);

        if (!field)
            notes_add(reading, &kept, *note);
        else if (*note->value && note->value != field->value)
            findings_warn(&declaration->findings, "%s has no effect, since %s is \"%.100s\"",
                          note->key, field->key, field->value);
    }
    declaration->notes = kept;
}

static void read_roles(const struct reading *reading, struct declaration *declaration)
{
    const struct json *map = field_object(reading->fields, reading->spec, "minTaskMember");
    struct role_minimum *roles =
        arena_alloc(reading->record->arena, json_count(map), sizeof(*roles));
    size_t count = 0;

    if (json_count(map) > VOLCANO_LIST_MAX) {
        fields_fail(reading->fields, map, "there are more than %d roles", VOLCANO_LIST_MAX);
        return;
    }
    for (const struct json *one = json_first(map); one; one = json_next(one)) {
        int minimum = field_int(reading->fields, map, json_key(one), 0, INT_MAX, 0);

        if (minimum > 0)
            roles[count++] = (struct role_minimum){reading_intern(reading, json_key(one)), minimum};
    }
    declaration_set_roles(declaration, roles, count);
}

/* A tenant can write a PodGroup's status, so only a plan believes that the group was let in. */
static void read_outline(const struct reading *reading, struct group_record *group)
{
    struct declaration *declaration = &group->declaration;

    if (strcmp(group->status.phase, "Completed") == 0)
        return;
    declaration->outline =
        outline_guess(reading, &declaration->min_resources, (int)max64(declaration->minimum, 1));
    if (reading->store->mode == STORE_PLAN && strcmp(group->status.phase, "Inqueue") == 0)
        declaration->outline.let_in = reading->record->created;
}

static void read_owner(const struct reading *reading, struct volcano_group *group)
{
    struct controller owner = reading_controller(reading);

    if (owner.name &&
        strcmp(reading->record->name, implied_group_name(reading->fields->scratch, owner.uid)) == 0)
        group->implied_by = owner;
    if (owner.name && kind_find(owner.api_version, owner.kind) == &kinds[KIND_VOLCANO_JOB]) {
        group->job = owner;
        tie_add(reading, KIND_VOLCANO_JOB, owner.name);
    }
    group->maker = (struct job_link){job_kind_of_owner(&owner), owner.name, owner.uid};
    if (group->maker.kind)
        tie_add(reading, group->maker.kind->dialect.kind, owner.name);
}

static bool read_group(const struct reading *reading)
{
    static const char *const known[] = {
        "minMember",    "minTaskMember",   "queue",          "priorityClassName",
        "minResources", "networkTopology", "subGroupPolicy", NULL,
    };
    struct fields *fields = reading->fields;
    struct group_record *group = group_record_read(reading, &volcano_dialect);
    struct declaration *declaration = &group->declaration;
    struct parts parts = parts_in(reading, reading->record->arena);

    read_owner(reading, (struct volcano_group *)group);
    declaration->subgroups = subgroups_read(reading, &declaration->findings);
    declaration->minimum = (int)max64(field_int(fields, reading->spec, "minMember", 0, INT_MAX, 1),
                                      subgroups_minimum(&declaration->subgroups));
    declaration->min_resources =
        amounts_read(&parts, field_object(fields, reading->spec, "minResources"));
    read_roles(reading, declaration);
    volcano_read_common(reading, declaration);
    volcano_prefer_spec(reading, declaration);
    group_record_check_spec(reading, known);
    group_status_read(reading, &group->status);
    read_outline(reading, group);
    return true;
}

void volcano_announce(struct store *store)
{
    store->links_stale |= store->mode == STORE_PLAN;
}

/* Its status is that of its Job's gang. */
static void touch_group(struct store *store, struct record *record)
{
    struct link of_job = {.dialect = &volcano_job_dialect,
                          .name = ((struct volcano_group *)record)->job.name};

    group_record_touch(store, record);
    if (of_job.name)
        group_touch(store, record->namespace, &of_job);
}

const struct record_type volcano_group_type = {
    .size = sizeof(struct volcano_group),
    .read = read_group,
    .announce = volcano_announce,
    .derive = touch_group,
    .forget = touch_group,
};

static bool read_link(const struct reading *reading, struct link *link)
{
    struct fields *fields = reading->fields;
    const char *name = field_text(fields, reading->annotations, ANNOTATION_GROUP_NAME);

    if (!name)
        name = field_text(fields, reading->annotations, "scheduling.volcano.sh/group-name");
    link->name = reading_copy(reading, name);
    return name;
}

/* Returns the Volcano Job that stands for the PodGroup of this name, or NULL. People leave the
 * owner out of their files, or the whole PodGroup. */
static const struct volcano_job *find_job(const struct store *store, const char *namespace,
                                          const char *name)
{
    if (store_count(store, &kinds[KIND_VOLCANO_JOB]) == 0)
        return NULL;

    const struct volcano_group *group = record_find(store, KIND_VOLCANO_GROUP, namespace, name);

    if (group && group->job.name)
        return volcano_job_find(store, namespace, &group->job);
    return store->mode == STORE_PLAN ? record_find(store, KIND_VOLCANO_JOB, namespace, name) : NULL;
}

static bool resolve(const struct store *store, const struct pod_record *pod, struct link *link)
{
    const char *namespace = pod->record.namespace;
    const struct volcano_job *job =
        pod->volcano ? volcano_job_find(store, namespace, &pod->controller) : NULL;

    if (!job && store->mode == STORE_PLAN)
        job = find_job(store, namespace, link->name);
    if (job)
        *link = (struct link){.dialect = &volcano_job_dialect, .name = job->group.record.name};
    return true;
}

static bool declare(const struct group *group, struct declaration *declaration)
{
    if (find_job(group->store, group->namespace, group->link.name)) {
        declaration->findings.invalid = "its PodGroup is a Volcano Job's, and only for its pods";
        return true;
    }
    if (!group_record_declare(group, declaration))
        return false;
    for (size_t i = 0; i < group->members.count; i++) {
        const struct pod_record *pod = group->members.items[i];

        if (pod_record_is_live(pod))
            shared_gpus_refuse(pod->spec.shape, &declaration->findings);
    }

    const struct volcano_group *record = (const struct volcano_group *)declaration->object;
    const struct job_record *top =
        job_top(group->store, job_find(group->store, group->namespace, &record->maker));

    /* The pods of a job in Kueue's queue are in the job's own gang, which holds their room. */
    if (top && top->can_suspend && job_is_queued(group->store, top))
        declaration->outline = (struct gang_outline){0};
    /* An implied group follows its pods, so nothing is held for it while it has none. */
    if (record->implied_by.name) {
        declaration->awaited = false;
        declaration->outline = (struct gang_outline){0};
    }
    return true;
}

static const char *condition_reason(enum reason reason)
{
    if (reason == REASON_WAITING_FOR_PODS)
        return "NotEnoughTasks";
    return reason_wants_nodes(reason) ? "NotEnoughResources" : reason_name(reason);
}

/* Operators make no pods until the phase is past Pending. */
static bool is_kept_out(const struct gang *gang, const struct standing *standing)
{
    switch (standing->reason) {
    case REASON_INVALID:
    case REASON_NOT_ALLOWED:
    case REASON_HELD:
    case REASON_QUEUE_UNAVAILABLE:
    case REASON_QUOTA_EXCEEDED:
    case REASON_QUEUED:
        return !standing->let_in;
    default:
        return !standing->let_in && gang->facts.outline.set_count > 0 && gang->pods.count == 0;
    }
}

static void describe(const struct gang *gang, const struct standing *standing,
                     struct group_status *status)
{
    int finished = status->succeeded + status->failed;

    if (finished >= gang->facts.minimum && (size_t)finished == gang->pods.count)
        status->phase = "Completed";
    else if (standing->placed)
        status->phase = "Running";
    else
        status->phase = is_kept_out(gang, standing) ? "Pending" : "Inqueue";
    if (standing->placed || strcmp(status->phase, "Completed") == 0) {
        status->condition = "Scheduled";
        status->reason = "Scheduled";
    } else if (standing->reason != REASON_NONE) {
        status->condition = "Unschedulable";
        status->reason = condition_reason(standing->reason);
        status->message = standing->message ? standing->message : "";
    }
}

const struct dialect volcano_dialect = {
    .prefix = "volcano",
    .object = "Volcano PodGroup",
    .kind = KIND_VOLCANO_GROUP,
    .system = TAKE_OVER_VOLCANO,
    .read_link = read_link,
    .resolve = resolve,
    .declare = declare,
    .describe = describe,
};
