#include "engine/admission.h"

#include "base/arena.h"
#include "base/number.h"
#include "engine/life/life.h"
#include "engine/quota/shares.h"
#include "engine/quota/tree.h"
#include "engine/state.h"
#include "model/ledger.h"
#include "model/pod.h"

enum admission_state engine_admission_state(const struct gang *gang)
{
    return gang->life ? gang->life->admission : ADMISSION_NONE;
}

/* Lists what the gang holds for its members, be they there or not. */
static struct mooring *places_of(const struct gang *gang, struct arena *arena, size_t *count)
{
    const struct berth *berth = gang->life ? &gang->life->berth : &(struct berth){0};
    struct mooring *places = arena_alloc(arena, gang->pods.count + berth->count, sizeof(*places));

    *count = 0;
    for (size_t i = 0; i < gang->pods.count; i++) {
        const struct pod *pod = gang->pods.items[i];

        if (pod->hold && pod->hold->kind != HOLD_TERMINATING)
            places[(*count)++] = (struct mooring){pod->facts.role, pod->hold};
    }
    for (size_t i = 0; i < berth->count; i++)
        places[(*count)++] = berth->places[i];
    return places;
}

/* Makes the set of the first place's role, and takes the holds out of its places. */
static struct admitted_set take_set(struct mooring *places, size_t count, struct arena *arena)
{
    const struct tab *tab = places[0].hold->tab;
    const struct node **nodes = arena_alloc(arena, count, sizeof(void *));
    const char **flavors = arena_alloc(arena, tab ? tab->flavor_count : 0, sizeof(void *));
    struct admitted_set set = {.role = places[0].role, .nodes = nodes, .flavors = flavors};

    for (size_t i = 0; tab && i < tab->flavor_count; i++) {
        if (tab->flavors[i])
            flavors[set.flavor_count++] = tab->flavors[i];
    }
    for (size_t i = 0; i < count; i++) {
        if (places[i].hold && places[i].role == set.role) {
            nodes[set.count++] = places[i].hold->node;
            places[i].hold = NULL;
        }
    }
    return set;
}

struct admission engine_admission(const struct gang *gang, struct arena *arena)
{
    struct admission admission = {.state = engine_admission_state(gang)};
    size_t count = 0;
    struct mooring *places =
        admission.state == ADMISSION_HELD ? places_of(gang, arena, &count) : NULL;
    struct admitted_set *sets = arena_alloc(arena, count, sizeof(*sets));

    for (size_t i = 0; i < count; i++) {
        if (places[i].hold)
            sets[admission.set_count++] = take_set(&places[i], count - i, arena);
    }
    admission.sets = sets;
    return admission;
}

size_t engine_queue_count(const struct engine *engine)
{
    return engine->queues.tree ? engine->queues.tree->branches.count : 0;
}

static struct queue_use use_of(const struct purse *purse)
{
    return (struct queue_use){
        .flavor = purse->flavor,
        .resource = purse->resource,
        .used = purse_shown(purse),
        .share = purse->share == INT64_MAX ? QUOTA_UNSET : purse->share,
        .guarantee = purse->guarantee ? purse->guarantee : QUOTA_UNSET,
        .ceiling = purse->ceiling == INT64_MAX ? QUOTA_UNSET : purse->ceiling,
    };
}

struct queue_view engine_queue(struct engine *engine, size_t index, struct arena *arena)
{
    const struct branch *branch = engine->queues.tree->branches.items[index];
    struct queue_use *uses = arena_alloc(arena, branch->purses.count, sizeof(*uses));

    shares_update(engine);
    for (size_t i = 0; i < branch->purses.count; i++)
        uses[i] = use_of(branch->purses.items[i]);
    return (struct queue_view){
        .key = branch->key,
        .name = branch->facts.name,
        .title = branch->facts.title,
        .parent = branch->parent->key,
        .problem = branch->facts.problem,
        .share = share_dominant(branch),
        .weighted = share_weighted(branch),
        .uses = uses,
        .use_count = branch->purses.count,
    };
}

int engine_find_queue(const struct engine *engine, const char *key)
{
    const struct branch *branch = tree_find(engine->queues.tree, key);

    return branch ? (int)branch->index : -1;
}
