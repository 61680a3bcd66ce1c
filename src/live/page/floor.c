#include "live/page/floor.h"

#include "api/nodes/fabrics.h"
#include "api/pods/requests.h"
#include "base/arena.h"
#include "base/json_writer.h"
#include "base/number.h"
#include "live/held/held.h"
#include "live/term.h"
#include "model/cluster.h"
#include "model/ledger.h"
#include "report/atlas.h"
#include "report/roll.h"

#define NO_GANG (-1)

struct floor {
    struct json_writer *json;
    const struct atlas *atlas;
    struct map held;
    int64_t *turns; /* By a gang's index in the cluster, that on the roll; or NO_GANG. */
    const struct gang *holder;
};

static void write_gang(const struct floor *floor, const char *key, int64_t turn)
{
    if (turn == NO_GANG)
        json_write_string(floor->json, key, NULL);
    else
        json_write_int(floor->json, key, turn);
}

static int64_t turn_of(const struct floor *floor, const struct gang *gang)
{
    return gang && !gang->removed ? floor->turns[gang->index] : NO_GANG;
}

struct share {
    int64_t turn;
    int64_t gpus;
};

static void write_use(const struct floor *floor, const struct node *node)
{
    const struct list *holds = &floor->atlas->cluster->ledger->accounts[node->id].holds;
    const char *resource = requests_accelerator(&node->facts.allocatable);
    struct share *shares = arena_alloc(floor->atlas->arena, holds->count, sizeof(*shares));
    size_t count = 0;

    for (size_t i = 0; i < holds->count; i++) {
        const struct hold *hold = holds->items[i];
        struct share share = {turn_of(floor, hold->gang),
                              resource ? amounts_get(&hold->shape->requests, resource) : 0};
        size_t at = 0;

        if (share.turn == NO_GANG && share.gpus == 0)
            continue;
        while (at < count && shares[at].turn != share.turn)
            at++;
        count += at == count;
        shares[at] = (struct share){share.turn, add_saturating(shares[at].gpus, share.gpus)};
    }
    json_open_array(floor->json, "use");
    for (size_t i = 0; i < count; i++) {
        json_open_array(floor->json, NULL);
        write_gang(floor, NULL, shares[i].turn);
        json_write_int(floor->json, NULL, shares[i].gpus);
        json_close_array(floor->json);
    }
    json_close_array(floor->json);
}

static void write_node(const struct floor *floor, int position)
{
    const struct node *node = floor->atlas->topology->nodes[position];
    const struct held_node *held = map_get(&floor->held, node->name);
    struct json_writer *json = floor->json;

    json_open_object(json, NULL);
    json_write_string(json, "name", node->name);
    json_write_int(json, "gpus", floor->atlas->stocks[position].gpus);
    write_use(floor, node);
    if (atlas_outage(node))
        json_write_string(json, "outage", atlas_outage(node));
    if (held) {
        json_open_object(json, "held");
        json_write_int(json, "gpus", held->gpus);
        write_gang(floor, "gang", held->window ? NO_GANG : turn_of(floor, floor->holder));
        json_write_string(json, "reservation", held->window ? held->window->name : NULL);
        json_close_object(json);
    }
    json_close_object(json);
}

static void write_domain(const struct floor *floor, const char *key, int level,
                         const struct domain *domain)
{
    const struct topology *topology = floor->atlas->topology;
    int below = 0;
    struct list children = atlas_children(floor->atlas, level, domain, &below);

    json_open_object(floor->json, key);
    json_write_string(floor->json, "level", topology->levels[level].name);
    json_write_string(floor->json, "name", domain->name);
    json_open_array(floor->json, below == topology->node_level ? "nodes" : "domains");
    for (size_t i = 0; i < children.count; i++) {
        const struct domain *child = children.items[i];

        if (below == topology->node_level)
            write_node(floor, child->nodes[0]);
        else
            write_domain(floor, NULL, below, child);
    }
    json_close_array(floor->json);
    json_close_object(floor->json);
}

void floor_write_json(struct json_writer *json, const struct term *term, const struct roll *roll,
                      struct arena *arena)
{
    struct atlas_options options = {.accelerator = requests_accelerator,
                                    .fabric_rack = fabric_rack_key};
    struct floor floor = {
        .json = json,
        .atlas = atlas_make(arena, roll->cluster, &options),
        .held = held_nodes(term, arena),
        .turns = arena_alloc(arena, roll->cluster->gangs.count, sizeof(int64_t)),
        .holder = engine_reservation(term->engine).gang,
    };
    const struct level *top = &floor.atlas->topology->levels[CLUSTER_LEVEL];

    for (size_t i = 0; i < roll->cluster->gangs.count; i++)
        floor.turns[i] = NO_GANG;
    for (size_t i = 0; i < roll->entry_count; i++)
        floor.turns[roll->entries[i].gang->index] = (int64_t)i;
    if (floor.atlas->topology->node_count > 0)
        write_domain(&floor, "map", CLUSTER_LEVEL, &top->domains[0]);
    else
        json_write_string(json, "map", NULL);
    map_clear(&floor.held, NULL);
}
