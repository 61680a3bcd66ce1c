#include "engine/evict/defrag.h"

#include "base/arena.h"
#include "base/number.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "engine/evict/moves.h"
#include "engine/evict/rights.h"
#include "engine/life/life.h"
#include "engine/state.h"
#include "model/cluster.h"
#include "model/ledger.h"
#include "model/topology.h"

#define KEY "defragmented"

enum {
    DEFRAG_STEPS = 5000000
};

/* A domain whose jobs are all movable. */
struct plot {
    int level;
    const struct domain *domain;
    struct list movers;
    struct loss loss;
};

struct pass {
    struct engine *engine;
    const struct topology *topology;
    struct toll toll;
    int64_t budget;
    struct map victims; /* By the gang's key. One is taken out when it is moved. */
    struct sentence *sentences;
    size_t count;
    struct list moved;
};

void defrag_restore(struct engine *engine, const char *key, struct figure figure)
{
    if (text_compare(key, KEY) == 0)
        engine->defrag = (struct defrag){.last = figure, .is_inherited = true};
}

int64_t defrag_next_time(const struct engine *engine)
{
    int64_t interval = engine->settings.defrag_interval;

    if (!interval || engine->settings.paused || engine->movables.count == 0)
        return TIME_NEVER;
    return add_saturating(engine->defrag.last.time, interval);
}

static const struct account *account_at(const struct pass *pass, int position)
{
    return &pass->engine->cluster->ledger->accounts[pass->topology->ids[position]];
}

/* Lists the gangs in a domain, and returns whether there are some, all of which may be moved. */
static bool survey(struct pass *pass, struct plot *plot)
{
    plot->movers.count = 0;
    plot->loss = (struct loss){0};
    for (int n = 0; n < plot->domain->count; n++) {
        const struct list *holds = &account_at(pass, plot->domain->nodes[n])->holds;

        for (size_t i = 0; i < holds->count; i++) {
            const struct hold *hold = holds->items[i];
            struct victim *victim =
                hold->gang ? map_get(&pass->victims, hold->gang->facts.key) : NULL;

            if (!hold_is_of_a_job(hold) || list_has(&plot->movers, victim))
                continue;
            if (!victim)
                return false;
            list_add(&plot->movers, victim);
            plot->loss = loss_add(plot->loss, victim->loss);
            if (plot->loss.gpus > pass->budget)
                return false;
        }
    }
    return plot->loss.gpus > 0;
}

static bool is_empty(const struct pass *pass, const struct domain *domain)
{
    for (int n = 0; n < domain->count; n++) {
        if (account_at(pass, domain->nodes[n])->job_holds > 0)
            return false;
    }
    return true;
}

/* The movers keep off the plot, and off every domain of its level that is free already. */
static struct list nodes_to_shun(const struct pass *pass, const struct plot *plot)
{
    const struct level *level = &pass->topology->levels[plot->level];
    struct list nodes = {0};

    for (int d = 0; d < level->domain_count; d++) {
        const struct domain *domain = &level->domains[d];

        if (domain != plot->domain && !is_empty(pass, domain))
            continue;
        for (int n = 0; n < domain->count; n++)
            list_add(&nodes, pass->topology->nodes[domain->nodes[n]]);
    }
    pass->engine->steps += pass->topology->node_count;
    return nodes;
}

static bool pay(struct pass *pass, const struct list *movers)
{
    size_t paid = 0;

    while (paid < movers->count && toll_pay(&pass->toll, movers->items[paid]))
        paid++;
    if (paid == movers->count && toll_is_within_caps(&pass->toll))
        return true;
    while (paid > 0)
        toll_refund(&pass->toll, movers->items[--paid]);
    return false;
}

static bool place_elsewhere(struct pass *pass, struct plot *plot)
{
    struct engine *engine = pass->engine;
    struct ledger *ledger = engine->cluster->ledger;
    struct list shunned = nodes_to_shun(pass, plot);
    size_t mark = ledger_mark(ledger);
    struct move_terms terms = {
        .shunned = &shunned,
        .purpose = arena_printf(engine->scratch, "to leave %s %s free",
                                pass->topology->levels[plot->level].name, plot->domain->name),
    };

    victims_remove(engine, plot->movers.items, plot->movers.count);

    bool fits = !moves_place(engine, &plot->movers, terms, pass->sentences + pass->count);

    if (fits)
        ledger_commit(ledger);
    else
        ledger_undo(ledger, mark);
    list_free(&shunned);
    return fits;
}

static void clear(struct pass *pass, struct plot *plot)
{
    if (!survey(pass, plot) || !pay(pass, &plot->movers))
        return;

    bool fits = place_elsewhere(pass, plot);

    for (size_t i = 0; i < plot->movers.count; i++) {
        struct victim *victim = plot->movers.items[i];

        if (fits)
            list_add(&pass->moved, map_remove(&pass->victims, victim->flock->life->key));
        else
            toll_refund(&pass->toll, victim);
    }
    pass->count = pass->moved.count;
    pass->budget -= fits ? plot->loss.gpus : 0;
}

static bool has_had_notice(const struct plot *plot)
{
    return ((const struct victim *)plot->movers.items[0])->tier == TIER_FIRST;
}

static int compare_plots(const void *first, const void *second)
{
    const struct plot *a = first;
    const struct plot *b = second;
    int order = compare64(has_had_notice(b), has_had_notice(a));

    if (order == 0)
        order = loss_compare(a->loss, b->loss);
    return order ? order : compare64(a->domain->nodes[0], b->domain->nodes[0]);
}

static void clear_level(struct pass *pass, int index, int64_t step_limit)
{
    const struct level *level = &pass->topology->levels[index];
    struct plot *all = arena_alloc(pass->engine->scratch, level->domain_count, sizeof(*all));
    struct list plots = {0};

    for (int d = 0; d < level->domain_count; d++) {
        all[d] = (struct plot){.level = index, .domain = &level->domains[d]};
        if (all[d].domain->name && survey(pass, &all[d]))
            list_add(&plots, &all[d]);
    }
    list_sort(&plots, compare_plots);
    for (size_t i = 0; i < plots.count && pass->engine->steps < step_limit; i++)
        clear(pass, plots.items[i]);
    for (int d = 0; d < level->domain_count; d++)
        list_free(&all[d].movers);
    list_free(&plots);
}

static void find_movers(struct pass *pass)
{
    struct engine *engine = pass->engine;
    struct warrant warrant = {.cause = CAUSE_DEFRAGMENTATION};
    struct list victims = {0};

    for (size_t i = 0; i < engine->movables.count; i++) {
        struct life *life = engine->movables.items[i];

        /* An elastic gang is placed anew as it grows, and might come back to where it was. */
        if (life->gang->pods.count <= (size_t)life->gang->facts.minimum &&
            rights_to_move(&pass->toll, life))
            victims_of(engine, life, warrant, false, pass->toll.issuer, &victims);
    }
    pass->sentences = arena_alloc(engine->scratch, victims.count, sizeof(*pass->sentences));
    for (struct victim *victim; (victim = list_pop(&victims));)
        map_put(&pass->victims, victim->flock->life->key, victim);
    list_free(&victims);
}

static void plan_moves(struct pass *pass)
{
    struct engine *engine = pass->engine;
    size_t mark = ledger_mark(engine->cluster->ledger);
    int64_t step_limit = engine->steps + DEFRAG_STEPS;

    find_movers(pass);
    for (int level = pass->topology->node_level; level > CLUSTER_LEVEL; level--)
        clear_level(pass, level, step_limit);
    ledger_undo(engine->cluster->ledger, mark);
    for (size_t i = 0; i < pass->moved.count; i++)
        toll_refund(&pass->toll, pass->moved.items[i]);
    map_clear(&pass->victims, NULL);
}

static void count_the_gone(struct engine *engine, const struct list *moved)
{
    for (size_t i = 0; i < moved->count; i++) {
        const struct victim *victim = moved->items[i];

        if (victim->flock->life->state == GANG_STOPPING)
            engine->defrag.last.value += victim->loss.gpus;
    }
    if (moved->count > 0)
        engine_save_figure(engine, KEY, &engine->defrag.last);
}

/* Returns whether a predecessor has asked a movable gang to checkpoint, and no issuer owns that. */
static bool has_orphans(const struct engine *engine)
{
    for (size_t i = 0; i < engine->noticed.count; i++) {
        const struct life *life = engine->noticed.items[i];

        if (life->is_movable && !life->notice.issuer.reminder)
            return true;
    }
    return false;
}

void defrag_gangs(struct engine *engine)
{
    struct defrag *defrag = &engine->defrag;
    bool is_time = engine->now >= defrag_next_time(engine);

    if (engine->plan.unfinished)
        return;
    defrag->is_due |= defrag->is_inherited && has_orphans(engine);
    defrag->is_inherited = false;
    if (!is_time && !defrag->is_due)
        return;
    if (is_time)
        defrag->last = (struct figure){.time = engine->now};

    struct pass pass = {
        .engine = engine,
        .topology = cluster_topology(engine->cluster),
        .toll = toll_open(engine, &defrag->is_due),
        .budget = engine->settings.defrag_gpus - max64(0, defrag->last.value),
    };

    if (!engine->promise.holder && engine->settings.defrag_interval)
        plan_moves(&pass);
    toll_close(&pass.toll);
    notices_serve(engine, (struct issuer){.reminder = &defrag->is_due}, pass.sentences, pass.count);
    count_the_gone(engine, &pass.moved);
    defrag->is_due = false;
    list_free(&pass.moved);
    arena_reset(engine->scratch);
}
