#include "engine/quota/queues.h"

#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "engine/life/life.h"
#include "engine/quota/flavors.h"
#include "engine/quota/shares.h"
#include "engine/quota/tree.h"
#include "engine/state.h"
#include "model/cluster.h"
#include "model/ledger.h"

void queues_drop_tree(struct engine *engine)
{
    struct ledger *ledger = engine->cluster->ledger;

    promise_drop(engine);
    for (struct map_entry *entry = map_first(&engine->lives); entry; entry = map_next(entry)) {
        struct life *life = map_value(entry);

        line_leave(life);
        refusal_forget(&life->shortfall.refusal);
        life->branch = NULL;
        life->is_working = false;
    }
    lines_sweep(&engine->waiting);
    lines_sweep(&engine->growing);
    for (size_t i = 0; i < ledger->entry_count; i++)
        ledger_set_tab(ledger->entries[i].hold, NULL);
    tree_destroy(engine->queues.tree);
    engine->queues.tree = NULL;
}

void queues_follow(struct engine *engine)
{
    struct cluster *cluster = engine->cluster;
    struct queues *queues = &engine->queues;
    size_t columns = cluster->ledger->columns.count;

    if (queues->revision == cluster->queue_revision &&
        (!queues->tree || queues->columns == columns))
        return;
    queues_drop_tree(engine);
    if (map_first(&cluster->queues))
        queues->tree = tree_create(cluster);
    queues->revision = cluster->queue_revision;
    queues->columns = columns;
    engine_touch_all(engine);
}

static struct tab *make_tab(struct tree *tree, const struct branch *branch,
                            const char *const *flavors)
{
    const struct queue_facts *facts = &branch->facts;
    struct tab *tab = arena_alloc(tree->arena, 1, sizeof(*tab));

    tab->purses = arena_alloc(tree->arena, branch->purses.count, sizeof(void *));
    tab->flavors = arena_copy(tree->arena, flavors, facts->group_count, sizeof(*flavors));
    tab->flavor_count = facts->group_count;
    for (size_t i = 0; i < branch->purses.count; i++) {
        struct purse *purse = branch->purses.items[i];
        int group = flavors_group_of(facts, purse->resource);

        if (!facts->pools || (group >= 0 && purse->flavor == flavors[group]))
            tab->purses[tab->count++] = purse;
    }
    return tab;
}

const struct tab *queues_tab(struct tree *tree, struct branch *branch, const char *const *flavors)
{
    struct buffer key = {0};

    for (size_t group = 0; group < branch->facts.group_count; group++)
        buffer_add_key_of(&key, flavors[group]);

    struct tab *tab = map_get(&branch->tabs, buffer_text(&key));

    if (!tab) {
        tab = make_tab(tree, branch, flavors);
        map_put(&branch->tabs, buffer_text(&key), tab);
    }
    buffer_free(&key);
    return tab;
}

static const char *picked_flavor(const struct life *life, const char *role, size_t index)
{
    const struct gang_facts *facts = &life->gang->facts;
    const struct flavor_group *group = &life->branch->facts.groups[index];

    for (size_t i = 0; i < facts->pick_count; i++) {
        for (size_t f = 0; facts->picks[i].role == role && f < group->flavor_count; f++) {
            if (group->flavors[f] == facts->picks[i].flavor)
                return group->flavors[f];
        }
    }
    return NULL;
}

static bool is_charged_to(const struct hold *hold, const struct branch *branch)
{
    return hold->tab && hold->tab->count > 0 && hold->tab->purses[0]->branch == branch;
}

static const char *charged_flavor(const struct life *life, const struct hold *hold, size_t group)
{
    return is_charged_to(hold, life->branch) ? hold->tab->flavors[group] : NULL;
}

const char *queues_known_flavor(const struct life *life, const char *role, size_t group)
{
    const struct berth *berth = &life->berth;
    const char *flavor = picked_flavor(life, role, group);

    for (size_t i = 0; !flavor && i < life->gang->pods.count; i++) {
        const struct pod *pod = life->gang->pods.items[i];

        if (pod->facts.role == role && pod->hold && pod->hold->kind != HOLD_TERMINATING)
            flavor = charged_flavor(life, pod->hold, group);
    }
    for (size_t i = 0; !flavor && i < berth->count; i++) {
        if (berth->places[i].role == role)
            flavor = charged_flavor(life, berth->places[i].hold, group);
    }
    return flavor;
}

/* A hold keeps the flavor that it got. One that came from elsewhere is taken to have its node's. */
static void charge(struct engine *engine, struct life *life, struct hold *hold, const char *role)
{
    if (!life->branch) {
        ledger_set_tab(hold, NULL);
        return;
    }

    struct tree *tree = engine->queues.tree;
    const struct queue_facts *facts = &life->branch->facts;
    const char *flavors[FLAVOR_GROUPS_MAX] = {0};

    for (size_t group = 0; group < facts->group_count; group++) {
        if (!flavors_are_needed(&facts->groups[group], hold->shape))
            continue;
        flavors[group] = picked_flavor(life, role, group);
        if (!flavors[group])
            flavors[group] = charged_flavor(life, hold, group);
        if (!flavors[group])
            flavors[group] = flavors_of_node(tree, &facts->groups[group], hold->node);
    }
    ledger_set_tab(hold, queues_tab(tree, life->branch, flavors));
}

void queues_charge(struct engine *engine, struct life *life)
{
    if (!engine->queues.tree)
        return;
    for (size_t i = 0; i < life->gang->pods.count; i++) {
        struct pod *pod = life->gang->pods.items[i];

        if (pod->hold)
            charge(engine, life, pod->hold, pod->facts.role);
    }
    for (size_t i = 0; i < life->berth.count; i++)
        charge(engine, life, life->berth.places[i].hold, life->berth.places[i].role);
    for (size_t i = 0; i < life->seats.kept.count; i++)
        charge(engine, life, life->seats.kept.items[i], NULL);
}

void queues_enrol(struct engine *engine, struct life *life)
{
    const struct tree *tree = engine->queues.tree;
    struct branch *branch = life->record.queue ? tree_find(tree, life->record.queue) : NULL;

    if (!branch)
        branch = tree_find(tree, life->gang->facts.queue_key);
    if (branch != life->branch)
        queues_set_working(engine, life, false);
    if (branch != life->branch && life->branch && life->berth.count > 0)
        berth_revoke(engine, life, "it has left the queue that let it in");
    life->branch = branch;
}

void queues_set_working(struct engine *engine, struct life *life, bool working)
{
    if (!life->branch || life->is_working == working)
        return;
    life->is_working = working;
    shares_count_work(engine->queues.tree, life->branch, working ? +1 : -1);
}

struct obstacle queues_check(struct engine *engine, const struct life *life, enum purpose purpose)
{
    const struct gang_facts *gang = &life->gang->facts;
    const struct queue_facts *queue = life->branch ? &life->branch->facts : NULL;
    const char *why = NULL;

    if (purpose == FOR_REPAIR ||
        (queue && queue->state != QUEUE_DRAINING && berth_is_granted(engine, life)))
        return (struct obstacle){0};
    if (!queue && gang->queue_key && strcmp(gang->queue_key, QUEUE_DEFAULT) != 0) {
        why = arena_printf(engine->scratch, "its queue \"%s\" does not exist",
                           gang->queue ? gang->queue : gang->queue_key);
    } else if (queue && queue->problem) {
        why = arena_printf(engine->scratch, "%s cannot be used: %s", queue->title, queue->problem);
    } else if (queue && queue->state != QUEUE_OPEN) {
        why = arena_printf(engine->scratch, "%s is closed", queue->title);
    }
    return (struct obstacle){why ? REASON_QUEUE_UNAVAILABLE : REASON_NONE, why};
}
