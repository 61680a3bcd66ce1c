#include "api/kueue/workloads.h"

#include <ctype.h>
#include <limits.h>
#include <openssl/sha.h>
#include <string.h>

#include "api/gangs/groups.h"
#include "api/kueue/tallies.h"
#include "api/kueue/tickets.h"
#include "api/kueue/validation.h"
#include "api/pods/requests.h"
#include "api/pods/shapes.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/json.h"
#include "base/number.h"

enum {
    NAME_HASH_DIGITS = 5,
    NAME_STEM_MAX = 253 - 1 - NAME_HASH_DIGITS,
};

void kueue_write_hash(struct buffer *out, const char *text, size_t digits)
{
    unsigned char digest[SHA_DIGEST_LENGTH];

    SHA1((const unsigned char *)text, strlen(text), digest);
    for (size_t i = 0; i < digits; i++)
        buffer_printf(out, "%x", i % 2 ? digest[i / 2] % 16 : digest[i / 2] / 16);
}

const char *workload_name(struct arena *arena, const struct object_ref *owner)
{
    const struct kind *kind = owner->kind;
    struct buffer name = {0};
    struct buffer hashed = {0};

    for (const char *letter = kind->name; *letter; letter++)
        buffer_printf(&name, "%c", tolower((unsigned char)*letter));
    buffer_printf(&name, "-%.*s-", (int)(NAME_STEM_MAX - 1 - name.length), owner->name);
    buffer_printf(&hashed, "%s\n%s\n%s\n%s", kind->name, kind->group, owner->name, owner->uid);
    kueue_write_hash(&name, buffer_text(&hashed), NAME_HASH_DIGITS);
    buffer_free(&hashed);
    return buffer_finish(&name, arena);
}

const struct workload_set *workload_find_set(const struct workload_record *workload,
                                             const char *name)
{
    for (size_t i = 0; workload && i < workload->set_count; i++) {
        if (strcmp(workload->sets[i].name, name) == 0)
            return &workload->sets[i];
    }
    return NULL;
}

static const char *read_set_name(const struct reading *reading, const struct json *set)
{
    const char *name = field_text(reading->fields, set, "name");

    return reading_intern(reading, name ? name : "main");
}

static void read_sets(const struct reading *reading, struct workload_record *workload)
{
    struct fields *fields = reading->fields;
    const struct json *given = field_objects(fields, reading->spec, "podSets");
    struct workload_set *sets =
        arena_alloc(reading->record->arena, json_count(given), sizeof(*sets));

    for (const struct json *one = json_first(given); one; one = json_next(one)) {
        struct reading template = reading_of(reading, field_object(fields, one, "template"));
        struct labels labels = labels_read(&template, NULL, 0);

        sets[workload->set_count++] = (struct workload_set){
            .name = read_set_name(reading, one),
            .count = field_int(fields, one, "count", 0, INT_MAX, 1),
            .least = field_int(fields, one, "minCount", 0, INT_MAX, 0),
            .template = reading_keep_json(reading, template.object),
            .shape = shape_read(&template, &labels, sizes_read(&template)),
        };
    }
    workload->sets = sets;
}

static void read_priority(const struct reading *reading, struct workload_record *workload)
{
    struct fields *fields = reading->fields;
    const struct json *class = field_object(fields, reading->spec, "priorityClassRef");
    const char *source = class ? field_text(fields, class, "group")
                               : field_text(fields, reading->spec, "priorityClassSource");
    const char *name = class ? field_text(fields, class, "name")
                             : field_text(fields, reading->spec, "priorityClassName");

    workload->has_priority = json_get(reading->spec, "priority");
    workload->priority = field_int(fields, reading->spec, "priority", INT_MIN, INT_MAX, 0);
    if (source && strstr(source, KUEUE_GROUP) == source)
        workload->priority_class = reading_intern(reading, name);
}

static void read_admission(const struct reading *reading, struct workload_record *workload)
{
    struct fields *fields = reading->fields;
    const struct json *admission = field_object(fields, reading->status, "admission");
    const struct json *sets = field_objects(fields, admission, "podSetAssignments");
    size_t count = 0;

    for (const struct json *set = json_first(sets); set; set = json_next(set))
        count += json_count(field_object(fields, set, "flavors"));

    struct grant *grants = arena_alloc(reading->record->arena, count, sizeof(*grants));

    for (const struct json *set = json_first(sets); set; set = json_next(set)) {
        const struct json *usage = field_object(fields, set, "resourceUsage");
        const struct json *one = json_first(field_object(fields, set, "flavors"));

        for (; one; one = json_next(one))
            grants[workload->grant_count++] = (struct grant){
                .set = read_set_name(reading, set),
                .resource = reading_intern(reading, json_key(one)),
                .flavor = reading_intern(reading, value_text(fields, one)),
                .amount = max64(kueue_amount(fields, usage, json_key(one), json_key(one)), 0),
            };
    }
    workload->grants = grants;
    workload->cluster_queue =
        reading_intern(reading, field_text(fields, admission, "clusterQueue"));
}

static bool read_workload(const struct reading *reading)
{
    static const char *const known[] = {
        "queueName",
        "podSets",
        "active",
        "maximumExecutionTimeSeconds",
        "priority",
        "priorityClassRef",
        "priorityClassName",
        "priorityClassSource",
        NULL,
    };
    struct workload_record *workload = (struct workload_record *)reading->record;
    struct fields *fields = reading->fields;

    kueue_record_read(reading, known);
    workload->owner = reading_controller(reading);
    workload->of_group = json_get(reading->annotations, ANNOTATION_OF_GROUP);
    workload->sets_hash =
        reading_copy(reading, field_text(fields, reading->annotations, ANNOTATION_SETS_HASH));
    workload->queue =
        reading_intern(reading, value_text(fields, json_get(reading->spec, "queueName")));
    workload->active =
        !json_get(reading->spec, "active") || field_bool(fields, reading->spec, "active");
    workload->limit =
        field_int(fields, reading->spec, "maximumExecutionTimeSeconds", 1, INT_MAX, 0);
    read_priority(reading, workload);
    read_sets(reading, workload);
    read_admission(reading, workload);
    workload->admitted = workload->cluster_queue && reading_is(reading, "Admitted");
    workload->evicted = reading_is(reading, "Evicted");
    workload->resting = reading_condition(reading, "Requeued") && !reading_is(reading, "Requeued");
    workload->finished = reading_is(reading, "Finished");
    return true;
}

static void touch_gang(struct store *store, const struct record *record)
{
    const struct ticket *ticket = ticket_find(store, record->namespace, record->name);

    if (ticket)
        group_touch(store, record->namespace, &ticket->group->link);
}

static void derive_workload(struct store *store, struct record *record)
{
    tallies_count(store, (struct workload_record *)record, true);
    touch_gang(store, record);
}

static void forget_workload(struct store *store, struct record *record)
{
    tallies_count(store, (struct workload_record *)record, false);
    touch_gang(store, record);
}

const struct record_type kueue_workload_type = {
    .size = sizeof(struct workload_record),
    .read = read_workload,
    .derive = derive_workload,
    .forget = forget_workload,
};
