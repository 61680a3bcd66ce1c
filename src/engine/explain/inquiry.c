#include "engine/explain/inquiry.h"

#include <limits.h>
#include <string.h>

#include "base/arena.h"
#include "base/number.h"
#include "base/text.h"
#include "engine/choose.h"
#include "engine/explain/devices.h"
#include "engine/explain/exclusions.h"
#include "engine/explain/occupants.h"
#include "engine/explain/shortage.h"
#include "engine/explain/sieve.h"
#include "engine/life/life.h"
#include "engine/quota/flavors.h"
#include "engine/quota/tree.h"
#include "engine/search/fit.h"
#include "engine/state.h"
#include "model/cluster.h"
#include "model/ledger.h"
#include "model/topology.h"

enum {
    VARIANTS_MAX = 16
};

struct inquest {
    struct engine *engine;
    const struct topology *topology;
    const struct demand *demand;
    struct arena *arena;
    struct inquiry found;
    struct lack lack;                               /* Of quota. */
    const struct shape *shapes[INQUIRY_SIEVES_MAX]; /* Of each sieve. */
    int *slots;                                     /* By position, for the first sieve's kind. */
    bool *allowed; /* By position: the rules of some kind allow the node. */
};

static bool is_sifted(const struct inquest *inquest, const struct shape *shape)
{
    for (size_t i = 0; i < inquest->found.sieve_count; i++) {
        if (inquest->shapes[i] == shape)
            return true;
    }
    return false;
}

/* Returns the first member of the kind that asks for the most accelerators in all. */
static int find_main_member(const struct demand *demand)
{
    int best = 0;
    int64_t most = 0;

    for (int first = 0, end = 0; first < demand->ready_count; first = end) {
        const struct shape *shape = demand->ready[first].pod->facts.shape;
        int64_t each = shape->accelerator ? amounts_get(&shape->requests, shape->accelerator) : 0;

        while (end < demand->ready_count && demand->ready[end].pod->facts.shape == shape)
            end++;
        if (multiply_saturating(each, end - first) > most) {
            most = multiply_saturating(each, end - first);
            best = first;
        }
    }
    return best;
}

static struct sieve sift(struct inquest *inquest, int member, int *slots)
{
    inquest->shapes[inquest->found.sieve_count++] = inquest->demand->ready[member].pod->facts.shape;
    return sieve_make(inquest->engine, inquest->demand, member, slots, inquest->arena);
}

static void sift_kinds(struct inquest *inquest)
{
    const struct demand *demand = inquest->demand;
    struct sieve *sieves = arena_alloc(inquest->arena, INQUIRY_SIEVES_MAX, sizeof(*sieves));
    int *spare = arena_alloc(inquest->arena, inquest->found.node_count, sizeof(int));

    inquest->found.sieves = sieves;
    sieves[0] = sift(inquest, find_main_member(demand), inquest->slots);
    for (int i = 0, count = 1; i < demand->ready_count && count < INQUIRY_SIEVES_MAX; i++) {
        if (!is_sifted(inquest, demand->ready[i].pod->facts.shape))
            sieves[count++] = sift(inquest, i, spare);
    }
}

static void mark_allowed(struct inquest *inquest)
{
    const struct request *request = &inquest->demand->request;

    for (int position = 0; position < inquest->found.node_count; position++) {
        const struct node *node = inquest->topology->nodes[position];

        if (!exclusions_within_pin(inquest->topology, &request->layout, position) ||
            (~node->windows & request->access.confined))
            continue;
        for (size_t i = 0; i < inquest->found.sieve_count; i++) {
            const struct shape *shape = inquest->shapes[i];

            inquest->allowed[position] |=
                node_admits(node, shape->rules) && devices_are_within_reach(node, shape);
        }
    }
}

static struct supply_line measure(const struct inquest *inquest, const char *resource)
{
    struct supply_line line = {
        .resource = resource,
        .wanted = shortage_least_wanted(inquest->demand, resource, inquest->arena),
    };

    for (int position = 0; position < inquest->found.node_count; position++) {
        const struct node *node = inquest->topology->nodes[position];
        int64_t left = ledger_free(inquest->engine->cluster->ledger, node, resource);

        if (inquest->allowed[position]) {
            line.free = add_saturating(line.free, max64(left, 0));
            line.total =
                add_saturating(line.total, amounts_get(&node->facts.allocatable, resource));
        }
    }
    return line;
}

/* The accelerator comes first. */
static struct list list_resources(const struct inquest *inquest)
{
    struct list resources = {0};

    if (inquest->shapes[0]->accelerator)
        list_add(&resources, (void *)inquest->shapes[0]->accelerator);
    for (size_t i = 0; i < inquest->found.sieve_count; i++) {
        const struct amounts *requests = &inquest->shapes[i]->requests;

        for (size_t r = 0; r < requests->count; r++) {
            if (!list_has(&resources, requests->items[r].resource))
                list_add(&resources, (void *)requests->items[r].resource);
        }
    }
    return resources;
}

static void measure_supply(struct inquest *inquest)
{
    struct inquiry *found = &inquest->found;
    struct list resources = list_resources(inquest);
    struct supply_line *lines = arena_alloc(inquest->arena, resources.count, sizeof(*lines));

    for (size_t i = 0; i < resources.count; i++) {
        lines[i] = measure(inquest, resources.items[i]);
        if (!found->resource && lines[i].wanted > lines[i].free)
            found->resource = lines[i].resource;
    }
    if (!found->resource)
        found->resource = lines[0].resource;
    found->supply = lines;
    found->supply_count = resources.count;
    list_free(&resources);
}

static const int *slots_if_empty(const struct inquest *inquest)
{
    const struct shape *shape = inquest->shapes[0];
    int *slots = arena_alloc(inquest->arena, inquest->found.node_count, sizeof(int));

    engine_if_empty(inquest->engine);
    for (int position = 0; position < inquest->found.node_count; position++) {
        if (inquest->allowed[position])
            slots[position] = fit_slots(inquest->engine->empty_ledger, shape,
                                        inquest->topology->nodes[position], (struct asker){0});
    }
    return slots;
}

static bool is_fenced(const struct layout *layout, int level)
{
    for (int i = 0; i < layout->fence_count; i++) {
        if (layout->fences[i] == level)
            return true;
    }
    return false;
}

/* Among equals it is the one in which room is held for the gang. Failing that, where nothing is
 * free, it is the one that could hold the most. */
static const struct domain *choose_domain(const struct inquest *inquest, int level,
                                          struct roomiest now, struct roomiest ever)
{
    const struct topology *topology = inquest->topology;
    struct reservation held = engine_reservation(inquest->engine);
    bool is_holder = held.gang == inquest->demand->request.gang && held.node_count > 0;
    int position = is_holder ? topology_position(topology, held.nodes[0]->id) : -1;
    const struct domain *own = position >= 0 ? topology_domain(topology, level, position) : NULL;

    if (own && own->name && sieve_room_in(own, inquest->slots) == now.room)
        return own;
    return &topology->levels[level].domains[now.room ? now.domain : ever.domain];
}

/* Returns the best at the narrowest level that is required, or NULL. */
static const struct domain *find_best_domains(struct inquest *inquest)
{
    const struct topology *topology = inquest->topology;
    struct inquiry *found = &inquest->found;
    struct best_domain *domains = arena_alloc(inquest->arena, LEVELS_MAX, sizeof(*domains));
    const int *if_empty = slots_if_empty(inquest);
    const struct domain *wanted = NULL;

    found->domains = domains;
    for (int index = topology->node_level; index > CLUSTER_LEVEL; index--) {
        const struct level *level = &topology->levels[index];
        struct roomiest now = sieve_roomiest(topology, index, inquest->slots);
        struct roomiest ever = sieve_roomiest(topology, index, if_empty);
        bool is_required = is_fenced(&inquest->demand->request.layout, index);

        if (now.domain < 0 || (index == topology->node_level && !is_required))
            continue;

        const struct domain *best = choose_domain(inquest, index, now, ever);

        domains[found->domain_count++] =
            (struct best_domain){level->name, best->name, is_required, now.room, ever.room};
        if (is_required && !wanted) {
            wanted = best;
            found->where = arena_printf(inquest->arena, "in %s %s", level->name, best->name);
        }
    }
    return wanted;
}

static void find_occupants(struct inquest *inquest, const struct domain *wanted)
{
    const struct gang *gang = inquest->demand->request.gang;
    struct reservation held = engine_reservation(inquest->engine);
    struct inquiry *found = &inquest->found;
    bool *chosen = arena_alloc(inquest->arena, found->node_count, sizeof(bool));
    const struct purse *full =
        inquest->lack.kind == LACK_CEILING ? inquest->lack.short_purse : NULL;

    if (full) {
        memset(chosen, true, found->node_count);
        found->resource = full->resource;
        found->where = arena_printf(inquest->arena, "in %s", full->branch->facts.title);
    } else if (held.gang == gang && held.node_count > 0) {
        for (size_t i = 0; i < held.node_count; i++) {
            int position = topology_position(inquest->topology, held.nodes[i]->id);

            if (position >= 0)
                chosen[position] = true;
        }
        found->where = arena_printf(inquest->arena, "on the %zu node%s held for it",
                                    held.node_count, plural((int64_t)held.node_count));
    } else if (wanted) {
        for (int i = 0; i < wanted->count; i++)
            chosen[wanted->nodes[i]] = inquest->allowed[wanted->nodes[i]];
    } else {
        chosen = inquest->allowed;
        found->where = "on the nodes that it may use";
    }
    occupants_find(found, inquest->engine, gang, chosen, full ? full->branch : NULL,
                   inquest->arena);
}

static struct inquiry inquire(struct engine *engine, const struct demand *demand, struct lack lack,
                              struct arena *arena)
{
    const struct topology *topology = cluster_topology(engine->cluster);
    struct inquest inquest = {
        .engine = engine,
        .topology = topology,
        .demand = demand,
        .arena = arena,
        .lack = lack,
        .found.node_count = topology->node_count,
        .slots = arena_alloc(arena, topology->node_count, sizeof(int)),
        .allowed = arena_alloc(arena, topology->node_count, sizeof(bool)),
    };

    sift_kinds(&inquest);
    mark_allowed(&inquest);
    measure_supply(&inquest);
    find_occupants(&inquest, find_best_domains(&inquest));
    return inquest.found;
}

static struct lack find_lack(struct engine *engine, struct demand variant)
{
    variant.request.any_will_do = true;
    return variant.terms.branch ? choose_if(engine, &variant).lack : (struct lack){0};
}

/* Having quota counts most, then having enough nodes, and then the room. */
static int64_t rate(const struct inquiry *found, bool has_quota)
{
    bool has_nodes = found->supply[0].total >= found->supply[0].wanted;

    return (2 * has_quota + has_nodes) * ((int64_t)INT_MAX + 1) + found->sieves[0].room;
}

static struct inquiry inquire_by_flavor(struct engine *engine, const struct life *life,
                                        const struct demand *demand, struct arena *arena)
{
    struct menu menu = menu_make(engine, life, demand);
    struct inquiry best = {0};
    int64_t best_rating = -1;

    for (int i = 0; i < menu.count && i < VARIANTS_MAX; i++) {
        struct demand variant = menu_variant(engine, &menu, i);
        struct lack lack = find_lack(engine, variant);
        struct inquiry found = inquire(engine, &variant, lack, arena);
        int64_t rating = rate(&found, lack.kind == LACK_NONE);

        if (rating > best_rating) {
            best = found;
            best_rating = rating;
        }
    }
    return best;
}

struct inquiry engine_inquire(struct engine *engine, const struct gang *gang, struct arena *arena)
{
    const struct life *life = gang->life;
    struct inquiry found = {0};

    if (!life)
        return found;

    struct roster roster = roster_take(life, engine->now);
    struct demand demand =
        demand_make(engine, life, &roster, life->in_repair ? FOR_REPAIR : FOR_ADMISSION);

    if (demand.obstacle.reason == REASON_NONE) {
        size_t mark = ledger_mark(engine->cluster->ledger);

        seats_lift(&life->seats, engine->cluster);
        berth_lift(engine, life);
        found = inquire_by_flavor(engine, life, &demand, arena);
        ledger_undo(engine->cluster->ledger, mark);
    }
    arena_reset(engine->scratch);
    return found;
}
