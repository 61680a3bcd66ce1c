/* The atlas for a program to read. */
#include "base/json_writer.h"
#include "report/atlas.h"
#include "report/flaws.h"

static void write_stock(struct json_writer *json, struct gpu_stock stock)
{
    json_write_int(json, "nodes", stock.nodes);
    json_write_int(json, "idleNodes", stock.idle_nodes);
    json_write_int(json, "gpus", stock.gpus);
    json_write_int(json, "freeGpus", stock.free);
    json_write_int(json, "offlineGpus", stock.offline);
}

static void write_node(struct json_writer *json, const struct node *node)
{
    const struct nvlinks *links = &node->facts.nvlinks;

    json_write_string(json, "outage", atlas_outage(node));
    json_write_string(json, "clique", node->facts.clique);
    json_open_array(json, "nvlinkGroups");
    for (size_t at = 0; at < links->count; at++) {
        const struct nvlink_group *group = &links->groups[at];

        json_open_array(json, NULL);
        for (size_t i = 0; i < group->count; i++)
            json_write_string(json, NULL, group->gpus[i]);
        json_close_array(json);
    }
    json_close_array(json);
}

static void write_domain(struct json_writer *json, const char *key, const struct atlas *atlas,
                         int level, const struct domain *domain, int deepest)
{
    const struct topology *topology = atlas->topology;

    json_open_object(json, key);
    json_write_string(json, "level", topology->levels[level].name);
    json_write_string(json, "name", domain->name);
    write_stock(json, atlas_stock(atlas, domain));
    if (level == topology->node_level) {
        write_node(json, topology->nodes[domain->nodes[0]]);
    } else {
        int below = 0;
        struct list children = atlas_children(atlas, level, domain, &below);

        json_open_array(json, "children");
        for (size_t i = 0; i < children.count && below <= deepest; i++)
            write_domain(json, NULL, atlas, below, children.items[i], deepest);
        json_close_array(json);
    }
    json_close_object(json);
}

static void write_cliques(struct json_writer *json, const struct atlas *atlas)
{
    int level = atlas->topology->clique_level;
    int count = level == NO_LEVEL ? 0 : atlas->topology->levels[level].domain_count;

    json_open_array(json, "cliques");
    for (int i = 0; i < count; i++) {
        const struct domain *clique = &atlas->topology->levels[level].domains[i];

        if (!clique->name)
            continue;
        json_open_object(json, NULL);
        json_write_string(json, "name", clique->name);
        write_stock(json, atlas_stock(atlas, clique));
        json_close_object(json);
    }
    json_close_array(json);
}

static void write_flaw(struct json_writer *json, const struct flaw *flaw)
{
    json_open_object(json, NULL);
    json_write_string(json, "kind", flaw->kind);
    json_write_string(json, "message", flaw->message);
    json_open_array(json, "nodes");
    for (size_t i = 0; i < flaw->nodes.count; i++)
        json_write_string(json, NULL, ((const struct node *)flaw->nodes.items[i])->name);
    json_close_array(json);
    json_close_object(json);
}

void atlas_write_json(struct json_writer *json, const struct atlas *atlas, int deepest)
{
    const struct topology *topology = atlas->topology;

    json_open_array(json, "levels");
    for (int level = 0; level < topology->level_count; level++)
        json_write_string(json, NULL, topology->levels[level].name);
    json_close_array(json);
    write_domain(json, "tree", atlas, CLUSTER_LEVEL, topology->levels[CLUSTER_LEVEL].domains,
                 deepest);
    write_cliques(json, atlas);
    json_open_array(json, "problems");
    for (size_t i = 0; i < atlas->flaws.count; i++)
        write_flaw(json, atlas->flaws.items[i]);
    json_close_array(json);
}
