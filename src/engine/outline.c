#include "engine/outline.h"

#include "base/arena.h"
#include "engine/life/life.h"
#include "model/pod.h"

static int64_t size_of(const struct gang_outline *outline)
{
    int64_t size = 0;

    for (size_t i = 0; i < outline->set_count; i++)
        size += outline->sets[i].count;
    return size;
}

bool outline_applies(const struct engine *engine, const struct life *life,
                     const struct roster *roster)
{
    const struct gang_facts *facts = &life->gang->facts;
    int64_t size = size_of(&facts->outline);

    return size > 0 && size <= GANG_SIZE_MAX && !facts->closed && !life->record.started &&
           roster->bound + roster->binding + roster->preparing == 0 &&
           !berth_is_invited(engine, life);
}

struct list outline_stand_ins(struct gang *gang, struct arena *arena)
{
    const struct gang_outline *outline = &gang->facts.outline;
    size_t size = (size_t)size_of(outline);
    struct pod *pods = arena_alloc(arena, size, sizeof(*pods));
    struct list list = {.items = arena_alloc(arena, size, sizeof(void *))};

    for (size_t i = 0; i < outline->set_count; i++) {
        const struct member_set *set = &outline->sets[i];

        for (int index = 0; index < set->count; index++, pods++) {
            pods->facts = (struct pod_facts){
                .namespace = gang->facts.namespace,
                .name = gang->facts.name,
                .uid = "",
                .labels = set->labels,
                .shape = set->shape,
                .gang = gang,
                .role = set->role,
                .subgroup = set->subgroup,
                .rank = {.leads = i == 0, .job_index = (int)i, .pod_index = index},
            };
            list.items[list.count++] = pods;
        }
    }
    return list;
}

struct list outline_of_running(const struct gang *gang, struct arena *arena)
{
    struct list list = {.items = arena_alloc(arena, gang->pods.count, sizeof(void *))};

    for (size_t i = 0; i < gang->pods.count; i++) {
        const struct pod *pod = gang->pods.items[i];

        if (!pod_is_active(pod))
            continue;

        struct pod stand_in = {.facts = pod->facts, .index = pod->index};

        stand_in.facts.node = NULL;
        stand_in.facts.phase = POD_PENDING;
        stand_in.facts.obstacle = (struct obstacle){0};
        list.items[list.count++] = arena_copy(arena, &stand_in, 1, sizeof(stand_in));
    }
    return list;
}

void outline_count_need(struct demand *demand, const struct gang_outline *outline,
                        struct arena *arena)
{
    demand->roles = arena_alloc(arena, outline->set_count, sizeof(*demand->roles));
    for (size_t i = 0; i < outline->set_count; i++) {
        const struct member_set *set = &outline->sets[i];
        int need = set->least && set->least < set->count ? set->least : set->count;
        size_t role = 0;

        while (role < demand->role_count && demand->roles[role].role != set->role)
            role++;
        demand->role_count += role == demand->role_count;
        demand->roles[role].role = set->role;
        demand->roles[role].count += need;
        demand->need += need;
    }
}
