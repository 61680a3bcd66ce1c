#include "report/flaws.h"

#include <stdarg.h>
#include <string.h>

#include "base/arena.h"
#include "base/map.h"
#include "base/spelling.h"
#include "model/cluster.h"
#include "model/devices/inventory.h"
#include "report/atlas.h"

#define OWN_PREFIX "muster.dev/"
#define OWN_RACK OWN_PREFIX "rack"
#define MISSING "Missing"
#define CONTRADICTORY "Contradictory"
#define UNREADABLE "Unreadable"

/* With this many names that each stand for several domains, that is how the fabric is named. */
enum {
    SCHEME_NAMES_MIN = 4
};

struct audit {
    const struct atlas *atlas;
    const struct topology *topology;
    struct list *flaws;
    struct map by_message;
};

/* Notes a flaw of the node at `position`, unless that is left out of the atlas. */
__attribute__((format(printf, 4, 5))) static void blame(struct audit *audit, int position,
                                                        const char *kind, const char *format, ...)
{
    struct arena *arena = audit->atlas->arena;
    va_list args;

    if (audit->atlas->stocks[position].nodes == 0)
        return;
    va_start(args, format);

    const char *message = arena_vprintf(arena, format, args);
    struct flaw *flaw = map_get(&audit->by_message, message);

    va_end(args);
    if (!flaw) {
        flaw = arena_copy(arena, &(struct flaw){kind, message, {0}}, 1, sizeof(*flaw));
        list_free_with(&flaw->nodes, arena);
        map_put(&audit->by_message, message, flaw);
        list_add(audit->flaws, flaw);
    }
    list_add(&flaw->nodes, audit->topology->nodes[position]);
}

static bool is_carried(const struct audit *audit, int level)
{
    for (int position = 0; position < audit->topology->node_count; position++) {
        if (audit->atlas->stocks[position].nodes &&
            topology_domain(audit->topology, level, position)->name)
            return true;
    }
    return false;
}

static void check_level(struct audit *audit, int level)
{
    const char *name = audit->topology->levels[level].name;

    if (!is_carried(audit, level))
        return;
    for (int position = 0; position < audit->topology->node_count; position++) {
        if (!topology_domain(audit->topology, level, position)->name)
            blame(audit, position, MISSING,
                  "no %s is known, though other nodes have one; such a node shares a %s with none",
                  name, name);
    }
}

/* A level that no node carries is not in the topology. A configured one has its label as alias. */
static void check_absent_levels(struct audit *audit)
{
    const struct cluster *cluster = audit->atlas->cluster;
    const struct topology *topology = audit->topology;

    for (size_t tier = 0; tier < cluster->level_count; tier++) {
        const struct level_name *level = &cluster->levels[tier];
        bool is_nearest = tier + 1 == cluster->level_count && topology->node_count > 1;

        if (topology_find_level(topology, level->name) != NO_LEVEL)
            continue;
        for (int position = 0; position < topology->node_count; position++) {
            if (level->alias)
                blame(audit, position, MISSING, "no node has the label %s, which gives the %s",
                      level->alias, level->name);
            else if (is_nearest && topology->clique_level == NO_LEVEL)
                blame(audit, position, MISSING,
                      "no node has a %s; set the label " OWN_RACK ", or use topology import",
                      level->name);
        }
    }
}

/* Returns the name of the nearest wider domain that has one, with its level. */
static const char *parent_of(const struct audit *audit, int level, const struct domain *domain)
{
    const struct topology *topology = audit->topology;

    while (--level > CLUSTER_LEVEL) {
        const char *name = topology_domain(topology, level, domain->nodes[0])->name;

        if (name)
            return arena_printf(audit->atlas->arena, "%s %s", topology->levels[level].name, name);
    }
    return "the cluster itself";
}

/* Keeps the largest domain of each name in `largest`. Returns how many names are repeated. */
static size_t find_namesakes(const struct audit *audit, const struct level *level,
                             struct map *largest)
{
    struct map repeated = {0};

    for (int i = 0; i < level->domain_count; i++) {
        const struct domain *domain = &level->domains[i];

        if (!domain->name || atlas_stock(audit->atlas, domain).nodes == 0)
            continue;

        const struct domain *other = map_get(largest, domain->name);

        if (other)
            map_put(&repeated, domain->name, (void *)domain);
        if (!other || domain->count > other->count)
            map_put(largest, domain->name, (void *)domain);
    }

    size_t count = map_count(&repeated);

    map_clear(&repeated, NULL);
    return count;
}

/* A domain is its whole path, so one wrong label higher up cuts it in two. */
static void check_namesakes(struct audit *audit, int index)
{
    const struct level *level = &audit->topology->levels[index];
    struct map largest = {0};
    size_t repeated = find_namesakes(audit, level, &largest);
    bool is_scheme = repeated >= SCHEME_NAMES_MIN && 2 * repeated > map_count(&largest);

    for (int i = 0; i < level->domain_count && !is_scheme; i++) {
        const struct domain *domain = &level->domains[i];
        const struct domain *other = domain->name ? map_get(&largest, domain->name) : NULL;

        for (int at = 0; other && other != domain && at < domain->count; at++)
            blame(audit, domain->nodes[at], CONTRADICTORY,
                  "%s %s is under %s, but here under %s, which makes it another %s", level->name,
                  domain->name, parent_of(audit, index, other), parent_of(audit, index, domain),
                  level->name);
    }
    map_clear(&largest, NULL);
}

/* Nodes that were given one rack by hand should not be in several by their fabric's labels. */
static void check_fabric(struct audit *audit, const struct domain *rack)
{
    const struct node *first = NULL;
    const char *key = NULL;

    for (int i = 0; i < rack->count; i++) {
        const struct node *node = audit->topology->nodes[rack->nodes[i]];
        const struct labels *labels = &node->facts.labels;
        const char *own = audit->atlas->options.fabric_rack(labels);

        if (!own || labels_find(labels, OWN_RACK) != rack->name)
            continue;
        if (!first) {
            first = node;
            key = own;
        }
        if (own == key && labels_find(labels, key) != labels_find(&first->facts.labels, key))
            blame(audit, rack->nodes[i], CONTRADICTORY,
                  OWN_RACK " gives the same rack as on %s, but %s does not", first->name, key);
    }
}

/* A clique need not nest in a rack, but no NVLink leaves a zone. */
static void check_clique(struct audit *audit, const struct domain *clique)
{
    int zones = topology_find_level(audit->topology, "zone");
    const char *first = NULL;

    for (int i = 0; zones != NO_LEVEL && i < clique->count; i++) {
        const char *zone = topology_domain(audit->topology, zones, clique->nodes[i])->name;

        first = first ? first : zone;
        if (zone && zone != first)
            blame(audit, clique->nodes[i], CONTRADICTORY,
                  "clique %s is in zone %s, but here in zone %s", clique->name, first, zone);
    }
}

/* Where a rack has a clique, its other nodes with the same GPUs should have one too. */
static void check_cliques_in(struct audit *audit, const struct domain *rack)
{
    static const char product[] = "nvidia.com/gpu.product";
    const struct node *linked = NULL;

    for (int i = 0; i < rack->count && !linked; i++) {
        if (audit->topology->nodes[rack->nodes[i]]->facts.clique)
            linked = audit->topology->nodes[rack->nodes[i]];
    }
    for (int i = 0; i < rack->count && linked; i++) {
        const struct node_facts *facts = &audit->topology->nodes[rack->nodes[i]]->facts;

        if (!facts->clique && audit->atlas->stocks[rack->nodes[i]].gpus > 0 &&
            labels_find(&facts->labels, product) == labels_find(&linked->facts.labels, product))
            blame(audit, rack->nodes[i], MISSING,
                  "no clique is known, though other nodes in the rack have one");
    }
}

static void check_domains(struct audit *audit, const char *level_name,
                          void (*check)(struct audit *audit, const struct domain *domain))
{
    int level = topology_find_level(audit->topology, level_name);

    for (int i = 0; level != NO_LEVEL && i < audit->topology->levels[level].domain_count; i++) {
        if (audit->topology->levels[level].domains[i].name)
            check(audit, &audit->topology->levels[level].domains[i]);
    }
}

static void check_own_label(struct audit *audit, int position, const struct label *label)
{
    const char *word = label->key + strlen(OWN_PREFIX);
    struct spelling spelling = {.typed = word};

    spelling_offer(&spelling, "rack");
    spelling_offer(&spelling, "spine");
    if (!spelling.nearest || topology_find_level(audit->topology, label->key) != NO_LEVEL)
        return;
    if (strcmp(word, spelling.nearest) != 0) {
        blame(audit, position, UNREADABLE,
              "the label %s is not read; did you mean " OWN_PREFIX "%s?", label->key,
              spelling.nearest);
        return;
    }

    int level = topology_find_level(audit->topology, word);

    if (*label->value && (level == NO_LEVEL ||
                          topology_domain(audit->topology, level, position)->name != label->value))
        blame(audit, position, CONTRADICTORY,
              "the label %s is overruled by the config's topology.levels or by HyperNodes",
              label->key);
}

static void check_own_labels(struct audit *audit, int position)
{
    const struct labels *labels = &audit->topology->nodes[position]->facts.labels;

    for (size_t i = 0; i < labels->count; i++) {
        if (strncmp(labels->items[i].key, OWN_PREFIX, strlen(OWN_PREFIX)) == 0)
            check_own_label(audit, position, &labels->items[i]);
    }
}

static void check_nvlinks(struct audit *audit, int position, bool others_have_them)
{
    const struct nvlinks *links = &audit->topology->nodes[position]->facts.nvlinks;
    int64_t gpus = audit->atlas->stocks[position].gpus;
    int64_t linked = 0;

    for (size_t i = 0; i < links->count; i++)
        linked += links->groups[i].count > 1 ? (int64_t)links->groups[i].count : 0;
    if (links->problem)
        blame(audit, position, UNREADABLE, "%s", links->problem);
    else if (linked > gpus)
        blame(audit, position, CONTRADICTORY,
              ANNOTATION_NVLINK_GROUPS " links %lld GPUs, but the node offers %lld",
              (long long)linked, (long long)gpus);
    else if (!links->text && gpus > 1 && others_have_them)
        blame(audit, position, MISSING,
              "no NVLink groups are known, though other nodes have them; see whether the agent "
              "runs there");
}

static void check_devices(struct audit *audit, int position)
{
    const struct inventory *inventory = audit->topology->nodes[position]->inventory;

    if (inventory && inventory->stock.problem)
        blame(audit, position, UNREADABLE, "%s", inventory->stock.problem);
}

void flaws_find(const struct atlas *atlas, struct list *flaws)
{
    const struct topology *topology = atlas->topology;
    struct audit audit = {.atlas = atlas, .topology = topology, .flaws = flaws};
    bool has_nvlinks = false;

    check_absent_levels(&audit);
    for (int level = CLUSTER_LEVEL + 1; level < topology->node_level; level++) {
        if (level == topology->clique_level)
            continue;
        check_level(&audit, level);
        check_namesakes(&audit, level);
    }
    check_domains(&audit, "rack", check_fabric);
    check_domains(&audit, "rack", check_cliques_in);
    check_domains(&audit, "clique", check_clique);
    for (int position = 0; position < topology->node_count; position++)
        has_nvlinks |= topology->nodes[position]->facts.nvlinks.count > 0;
    for (int position = 0; position < topology->node_count; position++) {
        check_own_labels(&audit, position);
        check_devices(&audit, position);
        check_nvlinks(&audit, position, has_nvlinks);
    }
    map_clear(&audit.by_message, NULL);
}
