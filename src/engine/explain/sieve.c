#include "engine/explain/sieve.h"

#include <stdlib.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/number.h"
#include "base/text.h"
#include "engine/devices/slots.h"
#include "engine/explain/devices.h"
#include "engine/explain/exclusions.h"
#include "engine/life/life.h"
#include "engine/search/problem.h"
#include "engine/state.h"
#include "model/cluster.h"
#include "model/ledger.h"

struct sifting {
    struct engine *engine;
    struct problem problem;
    int member;
    const struct shape *shape;
    struct buffer cause;
};

/* Appends why the pod cannot go on a node and returns true, if this constraint says so. */
typedef bool constraint(struct sifting *sifting, const struct node *node, int position);

static bool by_own_rules(struct sifting *sifting, const struct node *node, int position)
{
    (void)node;
    return exclusions_write_cause(&sifting->cause, sifting->problem.topology,
                                  &sifting->problem.request->layout, sifting->shape, position);
}

static bool by_reach(struct sifting *sifting, const struct node *node, int position)
{
    const struct shape *shape = sifting->shape;

    (void)position;
    if (devices_are_within_reach(node, shape))
        return false;
    buffer_printf(&sifting->cause, "offering %s only %s", shape->accelerator,
                  shape->claims_accelerator ? "by the device plugin" : "to ResourceClaims");
    return true;
}

static bool lacks(struct sifting *sifting, const struct node *node, const char *resource,
                  bool if_empty)
{
    int64_t wanted = amounts_get(&sifting->shape->requests, resource);
    int64_t had = if_empty ? amounts_get(&node->facts.allocatable, resource)
                           : ledger_free(sifting->problem.ledger, node, resource);

    if (had >= wanted)
        return false;
    buffer_add(&sifting->cause, "having less than ");
    amount_write(&sifting->cause, resource, wanted);
    buffer_printf(&sifting->cause, " %s %s", resource, if_empty ? "in all" : "free");
    return true;
}

/* The accelerator comes first, since it is what people look for. */
static bool lacks_any(struct sifting *sifting, const struct node *node, bool if_empty)
{
    const struct shape *shape = sifting->shape;

    if (shape->accelerator && lacks(sifting, node, shape->accelerator, if_empty))
        return true;
    for (size_t i = 0; i < shape->requests.count; i++) {
        if (lacks(sifting, node, shape->requests.items[i].resource, if_empty))
            return true;
    }
    return false;
}

static bool by_size(struct sifting *sifting, const struct node *node, int position)
{
    (void)position;
    return lacks_any(sifting, node, true);
}

static bool by_use(struct sifting *sifting, const struct node *node, int position)
{
    (void)position;
    return lacks_any(sifting, node, false);
}

static bool by_devices(struct sifting *sifting, const struct node *node, int position)
{
    struct asker asker = sifting->problem.asker;

    (void)position;
    asker.access.heeds_bookings = false;
    if (devices_slots(sifting->problem.ledger, sifting->shape, node, asker) > 0)
        return false;
    buffer_add(&sifting->cause, "having no devices free for it");
    devices_write_needs(&sifting->cause, sifting->shape, asker.nearness);
    return true;
}

static bool by_filters(struct sifting *sifting, const struct node *node, int position)
{
    (void)node;
    for (int i = 0; i < sifting->problem.filter_count; i++) {
        const struct filter *filter = sifting->problem.filters[i];
        const struct filter_type *type = filter->type;

        if (type->limit && type->describe && type->limit(filter, sifting->member, position) <= 0) {
            type->describe(filter, &sifting->cause);
            return true;
        }
    }
    return false;
}

static bool by_neighbours(struct sifting *sifting, const struct node *node, int position)
{
    const struct problem *problem = &sifting->problem;
    const struct hold *hold = fit_obstacle(problem->ledger, sifting->shape, node, problem->asker);

    (void)position;
    if (!hold)
        return false;
    if (hold->exclusive)
        buffer_add(&sifting->cause, "another gang that is exclusive");
    else if (problem->asker.exclusive)
        buffer_add(&sifting->cause, "other jobs there, since it is exclusive");
    else
        buffer_add(&sifting->cause, "a host port that is taken");
    return true;
}

static bool by_windows(struct sifting *sifting, const struct node *node, int position)
{
    const struct access *access = &sifting->problem.asker.access;
    const struct list *open = &sifting->engine->calendar.open;

    (void)position;
    for (size_t i = 0; i < open->count; i++) {
        const struct window *window = open->items[i];
        bool is_barred = node->windows & access->barred & window->bit;

        if (is_barred || (~node->windows & access->confined & window->bit)) {
            buffer_printf(&sifting->cause, "%sthe Reservation %s",
                          is_barred ? "" : "lying outside ", window->name);
            return true;
        }
    }
    return false;
}

static bool by_promise(struct sifting *sifting, const struct node *node, int position)
{
    const struct problem *problem = &sifting->problem;
    const struct gang *holder = engine_reservation(sifting->engine).gang;

    (void)position;
    if (!holder || fit_neighbours(problem->ledger, sifting->shape, node, problem->asker) > 0)
        return false;
    buffer_printf(&sifting->cause, "the room that is held for %s/%s", holder->facts.namespace,
                  holder->facts.name);
    return true;
}

/* What will not change by waiting comes first. */
static constraint *const constraints[] = {
    by_own_rules, by_reach,      by_size,    by_windows, by_use,
    by_devices,   by_neighbours, by_filters, by_promise, NULL,
};

/* Returns the node's slots. With none, `cause` says why. */
static int sift(struct sifting *sifting, int position)
{
    const struct problem *problem = &sifting->problem;
    const struct node *node = problem->topology->nodes[position];

    buffer_clear(&sifting->cause);
    for (constraint *const *rules_out = constraints; *rules_out; rules_out++) {
        if ((*rules_out)(sifting, node, position))
            return 0;
    }
    buffer_add(&sifting->cause, "its other constraints");
    return (int)min64(fit_slots(problem->ledger, sifting->shape, node, problem->asker),
                      filters_limit(problem, sifting->member, position));
}

static void count_ruling(struct map *rulings, const char *cause, struct arena *arena)
{
    struct ruling *ruling = map_get(rulings, cause);

    if (!ruling) {
        ruling = arena_alloc(arena, 1, sizeof(*ruling));
        ruling->cause = arena_strdup(arena, cause);
        map_put(rulings, cause, ruling);
    }
    ruling->nodes++;
}

static int compare_rulings(const void *first, const void *second)
{
    const struct ruling *a = first;
    const struct ruling *b = second;

    return a->nodes != b->nodes ? compare64(b->nodes, a->nodes) : text_compare(a->cause, b->cause);
}

static void list_rulings(struct sieve *sieve, const struct map *by_cause, struct arena *arena)
{
    struct ruling *rulings = arena_alloc(arena, map_count(by_cause), sizeof(*rulings));

    for (struct map_entry *entry = map_first(by_cause); entry; entry = map_next(entry))
        rulings[sieve->ruling_count++] = *(struct ruling *)map_value(entry);
    qsort(rulings, sieve->ruling_count, sizeof(*rulings), compare_rulings);
    sieve->rulings = rulings;
}

/* Other kinds could make up the minimum, unless this kind's role has one of its own. */
static int count_needed(const struct demand *demand, const struct pod *sample)
{
    int alike = 0;
    int by_role = 0;

    for (int i = 0; i < demand->ready_count; i++)
        alike += demand->ready[i].pod->facts.shape == sample->facts.shape;
    for (size_t i = 0; i < demand->role_count; i++) {
        if (demand->roles[i].role == sample->facts.role)
            by_role = demand->roles[i].count;
    }
    return (int)max64(demand->need - (demand->ready_count - alike), min64(by_role, alike));
}

struct sieve sieve_make(struct engine *engine, const struct demand *demand, int member, int *slots,
                        struct arena *arena)
{
    const struct pod *sample = demand->ready[member].pod;
    struct amounts asked = sample->facts.shape->requests;
    struct sieve sieve = {
        .requests = {arena_copy(arena, asked.items, asked.count, sizeof(*asked.items)),
                     asked.count},
        .needed = count_needed(demand, sample),
    };
    struct sifting sifting = {.engine = engine, .member = member, .shape = sample->facts.shape};
    struct request request = demand->request;
    struct map rulings = {0};

    if (cluster_topology(engine->cluster)->node_count == 0)
        return sieve;
    request.members = demand->ready;
    request.member_count = demand->ready_count;
    problem_open(&sifting.problem, engine->searcher, &request);
    for (int position = 0; position < sifting.problem.topology->node_count; position++) {
        slots[position] = sift(&sifting, position);
        sieve.open_nodes += slots[position] > 0;
        sieve.room += slots[position];
        if (slots[position] == 0)
            count_ruling(&rulings, buffer_text(&sifting.cause), arena);
    }
    problem_close(&sifting.problem);
    list_rulings(&sieve, &rulings, arena);
    map_clear(&rulings, NULL);
    buffer_free(&sifting.cause);
    return sieve;
}

int sieve_room_in(const struct domain *domain, const int *slots)
{
    int room = 0;

    for (int i = 0; i < domain->count; i++)
        room += slots[domain->nodes[i]];
    return room;
}

struct roomiest sieve_roomiest(const struct topology *topology, int level, const int *slots)
{
    struct roomiest best = {.domain = -1};

    for (int index = 0; index < topology->levels[level].domain_count; index++) {
        const struct domain *domain = &topology->levels[level].domains[index];
        int room = sieve_room_in(domain, slots);

        if (domain->name && (best.domain < 0 || room > best.room))
            best = (struct roomiest){index, room};
    }
    return best;
}
