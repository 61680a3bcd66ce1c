#include "api/gangs/absentees.h"

#include <limits.h>
#include <string.h>

#include "api/gangs/groups.h"
#include "api/jobs/templates.h"
#include "base/arena.h"
#include "base/number.h"
#include "base/text.h"

/* Pods of one role that could be made. */
struct source {
    struct pod_spec spec;
    int spare; /* How many more there could be. */
    int taken;
};

struct search {
    const struct group *group;
    const struct gang_facts *facts;
    struct list sources;
};

static bool is_present(const struct search *search, const struct pod_record *pod)
{
    if (pod->phase == POD_SUCCEEDED)
        return !search->facts->minimum_excludes_succeeded;
    return pod_record_is_live(pod) && !pod->spec.sizes;
}

/* Counts the members with one role, or with NULL all. */
static int count_present(const struct search *search, const char *role)
{
    const struct list *members = &search->group->members;
    int count = 0;

    for (size_t i = 0; i < members->count; i++) {
        const struct pod_record *pod = members->items[i];

        count += is_present(search, pod) && (!role || pod->spec.role == role);
    }
    return count;
}

static void add_source(struct search *search, const struct pod_spec *spec, int spare)
{
    struct source source = {.spec = *spec, .spare = spare};

    list_add(&search->sources,
             arena_copy(search->group->store->scratch, &source, 1, sizeof(source)));
}

static void add_templates(struct search *search)
{
    const struct group *group = search->group;
    struct templates templates = templates_of(group->object, group->store->scratch);

    for (const struct pod_set *set = templates.sets; set < templates.sets + templates.count; set++)
        add_source(search, &set->spec,
                   (int)max64(0, set->count - count_present(search, set->spec.role)));
}

/* The last by name comes first, since it is the one that is most like a worker. */
static int compare_members(const void *a, const void *b)
{
    const struct pod_record *first = a;
    const struct pod_record *second = b;
    int order = text_compare(first->spec.role, second->spec.role);

    return order ? order : text_compare(second->record.name, first->record.name);
}

/* In a plan, the members that are about to be created are absentees themselves. */
static void add_members(struct search *search)
{
    const struct list *members = &search->group->members;
    struct list sorted = {
        .items = arena_copy(search->group->store->scratch, members->items, members->count,
                            sizeof(void *)),
        .count = members->count,
    };

    list_sort(&sorted, compare_members);
    for (size_t i = 0; i < sorted.count; i++) {
        const struct pod_record *pod = sorted.items[i];

        if (pod->spec.sizes)
            add_source(search, &pod->spec, 1);
    }
    for (size_t i = 0; i < sorted.count; i++) {
        const struct pod_record *pod = sorted.items[i];

        if (i == 0 || pod->spec.role != ((const struct pod_record *)sorted.items[i - 1])->spec.role)
            add_source(search, &pod->spec, INT_MAX);
    }
}

static void add_outline(struct search *search)
{
    const struct gang_outline *outline = &search->facts->outline;

    for (const struct member_set *set = outline->sets; set < outline->sets + outline->set_count;
         set++)
        add_source(search, &(struct pod_spec){.shape = set->shape, .role = set->role}, set->count);
}

/* Takes up to `count` pods with one role, or with NULL any, and returns how many it took. */
static int take(struct search *search, const char *role, int count)
{
    int taken = 0;

    for (size_t i = 0; i < search->sources.count && taken < count; i++) {
        struct source *source = search->sources.items[i];
        int some = (int)min64(count - taken, source->spare - source->taken);

        if (role && source->spec.role != role)
            continue;
        source->taken += some;
        taken += some;
    }
    return taken;
}

static void collect(const struct search *search, struct absentees *absentees, struct arena *arena)
{
    const struct group *group = search->group;
    struct absentee *items = arena_alloc(arena, search->sources.count, sizeof(*items));

    for (size_t i = 0; i < search->sources.count; i++) {
        const struct source *source = search->sources.items[i];

        if (source->taken > 0)
            items[absentees->count++] = (struct absentee){
                template_complete(group->store, group->namespace, &source->spec, arena),
                source->taken};
    }
    absentees->items = items;
}

struct absentees absentees_of(const struct group *group, const struct gang_facts *facts,
                              struct arena *arena)
{
    struct search search = {.group = group, .facts = facts};
    struct absentees absentees = {0};
    int lack = facts->minimum - count_present(&search, NULL);

    if (lack <= 0 && facts->role_count == 0)
        return absentees;
    add_templates(&search);
    if (search.sources.count == 0)
        add_members(&search);
    absentees.guessed = search.sources.count == 0;
    if (absentees.guessed)
        add_outline(&search);
    for (const struct role_minimum *role = facts->roles; role < facts->roles + facts->role_count;
         role++)
        absentees.pods +=
            take(&search, role->role, role->count - count_present(&search, role->role));
    absentees.pods += take(&search, NULL, lack - absentees.pods);
    collect(&search, &absentees, arena);
    list_free(&search.sources);
    return absentees;
}
