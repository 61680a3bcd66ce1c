#include "api/jobs/job_kinds.h"

#include <string.h>

#include "api/jobs/parts.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/json.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define DIALECT(id, key_prefix, name)                                                              \
    {                                                                                              \
        .prefix = (key_prefix), .object = (name), .kind = (id), .resolve = job_resolve,            \
        .declare = job_declare, .expand = job_expand                                               \
    }

const struct job_kind job_kinds[] = {
    {
        .dialect = DIALECT(KIND_JOB, "job", "Job"),
        .suspend = "/spec/suspend",
        .succeeded = WORDS("Complete", "SuccessCriteriaMet"),
        .failed = WORDS("Failed", "FailureTarget"),
        .name_label = "batch.kubernetes.io/job-name",
        .find_sets = batch_find_sets,
        .read = batch_read,
    },
};

const size_t job_kind_count = ARRAY_LEN(job_kinds);

const struct job_kind *job_kind_of(const struct kind *kind)
{
    for (size_t i = 0; kind && kind->type == &job_type && i < job_kind_count; i++) {
        if (job_kinds[i].dialect.kind == kind->id)
            return &job_kinds[i];
    }
    return NULL;
}

const struct job_kind *job_kind_of_owner(const struct controller *owner)
{
    return owner->name ? job_kind_of(kind_find(owner->api_version, owner->kind)) : NULL;
}

const struct found_set *job_kind_find_sets(const struct job_kind *kind, const struct json *object,
                                           struct fields *fields, size_t *count)
{
    struct set_search search = {
        .kind = kind,
        .fields = fields,
        .object = object,
        .spec = field_object(fields, object, "spec"),
    };

    kind->find_sets(&search);
    *count = search.count;
    return search.sets;
}

/* Returns room for one more set. Past the limit it is room that is not kept. */
static struct found_set *next_set(struct set_search *search, const struct json *holder)
{
    struct arena *arena = search->fields->scratch;

    if (search->count == JOB_SETS_MAX) {
        fields_fail(search->fields, holder, "a job may have at most %d pod sets", JOB_SETS_MAX);
        return arena_alloc(arena, 1, sizeof(*search->sets));
    }

    struct found_set *sets = arena_alloc(arena, search->count + 1, sizeof(*sets));

    for (size_t i = 0; i < search->count; i++)
        sets[i] = search->sets[i];
    search->sets = sets;
    return &sets[search->count++];
}

struct found_set *set_search_add(struct set_search *search, const char *name, int count,
                                 const struct json *holder, const char *at, const char *key)
{
    struct fields *fields = search->fields;
    const struct json *template = field_object(fields, holder, key);

    for (size_t i = 0; i < search->count; i++) {
        if (strcmp(search->sets[i].plan.name, name) == 0)
            fields_fail(fields, holder, "another pod set is called \"%.100s\" too", name);
    }

    struct found_set *set = next_set(search, holder);

    *set = (struct found_set){
        .plan =
            {
                .name = name,
                .path = arena_printf(fields->scratch, "%s/%s", at, key),
                .suffix = arena_printf(fields->scratch, "-%s", name),
                .count = count,
                .least = count,
                .early = count,
            },
        .holder = holder ? holder : search->object,
        .template = template,
        .role = name,
    };
    return set;
}

const struct json *job_field(struct fields *fields, const struct json *object, const char *pointer)
{
    while (*pointer == '/') {
        size_t length = strcspn(++pointer, "/");

        object = json_get(object, arena_strndup(fields->scratch, pointer, length));
        pointer += length;
    }
    return object;
}
