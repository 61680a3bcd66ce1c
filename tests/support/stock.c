#include "support/stock.h"

#include <inttypes.h>
#include <string.h>

#include "api/config.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "base/yaml.h"
#include "model/ledger.h"
#include "support/unit.h"

struct stock stock_open(enum store_mode mode)
{
    struct cluster *cluster = cluster_create();

    return (struct stock){cluster, store_create(cluster, mode, STOCK_NOW), arena_create()};
}

void stock_close(struct stock *stock)
{
    store_destroy(stock->store);
    cluster_destroy(stock->cluster);
    arena_destroy(stock->arena);
}

const char *stock_load(struct stock *stock, const char *yaml)
{
    struct error err = {""};
    int rc = store_load(stock->store, "f.yaml", yaml, strlen(yaml), &err);

    store_sync(stock->store);
    return arena_strdup(stock->arena, rc < 0 ? err.message : "");
}

void stock_configure(struct stock *stock, const char *yaml)
{
    struct arena *arena = arena_create();
    struct config config;
    struct error err;

    if (config_parse(arena, "c.yaml", yaml, strlen(yaml), &config, &err) < 0)
        fail_msg("%s", err.message);
    store_configure(stock->store, &config);
    arena_destroy(arena);
    store_sync(stock->store);
}

void stock_delete(struct stock *stock, enum kind_id kind, const char *name)
{
    const char *text = arena_printf(stock->arena, "metadata: {name: \"%s\"}", name);
    struct error err;

    store_delete(stock->store, &kinds[kind], yaml_parse(stock->arena, text, strlen(text), &err));
}

struct gang *stock_gang(const struct stock *stock, const char *name)
{
    for (size_t i = 0; i < stock->cluster->gangs.count; i++) {
        struct gang *gang = stock->cluster->gangs.items[i];

        if (strcmp(gang->facts.name, name) == 0)
            return gang;
    }
    return NULL;
}

static void add_text(struct buffer *out, const char *key, const char *value)
{
    if (value)
        buffer_printf(out, " %s=%s", key, value);
}

static void add_number(struct buffer *out, const char *key, int64_t value)
{
    if (value)
        buffer_printf(out, " %s=%" PRId64, key, value);
}

/* Shows a time as seconds from now. */
static void add_time(struct buffer *out, const char *key, int64_t time)
{
    if (time)
        buffer_printf(out, " %s=%+" PRId64, key, (time - STOCK_NOW) / SECOND);
}

static void add_flag(struct buffer *out, const char *name, bool value)
{
    if (value)
        buffer_printf(out, " %s", name);
}

static void add_amounts(struct buffer *out, const struct amounts *amounts)
{
    for (size_t i = 0; i < amounts->count; i++)
        buffer_printf(out, "%s%s=%" PRId64, i ? " " : "", amounts->items[i].resource,
                      amounts->items[i].value);
}

static void add_node_rules(struct buffer *out, const struct node_rules *rules)
{
    for (size_t i = 0; i < rules->choice_count; i++) {
        buffer_printf(out, "; %s", rules->choices[i].what);
        for (size_t term = 0; term < rules->choices[i].term_count; term++) {
            buffer_add(out, term ? " | " : " ");
            selector_write(out, &rules->choices[i].terms[term]);
        }
    }
    for (size_t i = 0; i < rules->toleration_count; i++) {
        buffer_add(out, "; tolerates");
        add_text(out, "key", rules->tolerations[i].key);
        add_text(out, "value", rules->tolerations[i].value);
        add_number(out, "match", rules->tolerations[i].match);
        add_number(out, "effect", rules->tolerations[i].effect);
    }
    for (size_t i = 0; i < rules->preference_count; i++) {
        buffer_printf(out, "; likes %d ", rules->preferences[i].weight);
        selector_write(out, &rules->preferences[i].selector);
    }
}

static void add_term(struct buffer *out, const char *what, const struct pod_term *term)
{
    buffer_printf(out, "; %s ", what);
    selector_write(out, &term->selector);
    for (size_t i = 0; i < term->namespace_count; i++)
        add_text(out, "in", term->namespaces[i]);
    if (!term->namespace_selector.matches_nothing) {
        buffer_add(out, " in ");
        selector_write(out, &term->namespace_selector);
    }
    add_text(out, "by", term->topology_key);
    add_number(out, "weight", term->weight);
}

const char *stock_shape_text(const struct stock *stock, const struct shape *shape)
{
    struct buffer out = {0};

    add_amounts(&out, &shape->requests);
    add_text(&out, "accelerator", shape->accelerator);
    add_node_rules(&out, shape->rules);
    for (size_t i = 0; i < shape->port_count; i++) {
        buffer_printf(&out, "; port %d/%s", shape->ports[i].port, shape->ports[i].protocol);
        add_text(&out, "at", shape->ports[i].address);
    }
    for (size_t i = 0; i < shape->affinity.count; i++)
        add_term(&out, "near", &shape->affinity.items[i]);
    for (size_t i = 0; i < shape->anti_affinity.count; i++)
        add_term(&out, "far", &shape->anti_affinity.items[i]);
    for (size_t i = 0; i < shape->preferences.count; i++)
        add_term(&out, "prefers", &shape->preferences.items[i]);
    for (size_t i = 0; i < shape->spread_count; i++) {
        add_term(&out, "spread", &shape->spreads[i].term);
        add_number(&out, "skew", shape->spreads[i].max_skew);
        add_number(&out, "domains", shape->spreads[i].min_domains);
        add_flag(&out, "affinity", shape->spreads[i].honours_affinity);
        add_flag(&out, "taints", shape->spreads[i].honours_taints);
    }
    return buffer_finish(&out, stock->arena);
}

static void add_obstacle(struct buffer *out, struct obstacle obstacle)
{
    if (obstacle.reason)
        buffer_printf(out, " %s(%s)", reason_name(obstacle.reason), obstacle.message);
}

static struct list sorted(const struct list *list, list_order *order)
{
    struct list copy = {0};

    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i])
            list_add(&copy, list->items[i]);
    }
    list_sort(&copy, order);
    return copy;
}

static void add_rules(struct buffer *out, const struct gang_rules *rules)
{
    add_text(out, "required", rules->required);
    add_text(out, "label", rules->required_label);
    add_text(out, "preferred", rules->preferred);
    add_number(out, "patience", rules->patience);
    add_number(out, "segment", rules->segment_size);
    add_text(out, "per", rules->segment_level);
    add_text(out, "pin", rules->pin_level);
    add_text(out, "to", rules->pin_domain);
    add_text(out, "spread", rules->spread);
    add_flag(out, "exclusive", rules->exclusive);
}

static void add_timing(struct buffer *out, const struct gang_timing *timing)
{
    add_number(out, "limit", timing->limit / SECOND);
    add_number(out, "run-limit", timing->run_limit / SECOND);
    add_time(out, "deadline", timing->deadline);
    add_number(out, "estimate", timing->estimate / SECOND);
    add_flag(out, "movable", timing->movable);
    add_text(out, "window", timing->window);
}

static void add_gang(struct buffer *out, const struct gang *gang)
{
    const struct gang_facts *facts = &gang->facts;
    struct list pods = sorted(&gang->pods, pod_compare_rank);

    buffer_printf(out, "%s min=%d", facts->name, facts->minimum);
    for (size_t i = 0; i < facts->role_count; i++)
        add_number(out, facts->roles[i].role, facts->roles[i].count);
    add_number(out, "priority", facts->priority);
    add_text(out, "queue", strcmp(facts->queue, "default") != 0 ? facts->queue : NULL);
    add_flag(out, "counts-down", facts->minimum_excludes_succeeded);
    add_flag(out, "closed", facts->closed);
    add_rules(out, &facts->rules);
    add_timing(out, &facts->timing);
    add_obstacle(out, facts->obstacle);
    if (facts->absence && facts->obstacle.reason == REASON_NONE)
        buffer_printf(out, " absent(%s)", facts->absence);
    for (size_t i = 0; i < facts->warning_count; i++)
        buffer_printf(out, " warning(%s)", facts->warnings[i]);
    buffer_add(out, " [");
    for (size_t i = 0; i < pods.count; i++) {
        const struct pod_facts *pod = &((const struct pod *)pods.items[i])->facts;

        buffer_printf(out, "%s%s%s%s", i ? " " : "", pod->name, pod->node ? "@" : "",
                      pod->node ? pod->node : "");
        add_obstacle(out, pod->obstacle);
    }
    buffer_add(out, "]");
    list_free(&pods);
}

const char *stock_gangs_text(const struct stock *stock)
{
    struct list gangs = sorted(&stock->cluster->gangs, gang_compare_names);
    struct buffer out = {0};

    for (size_t i = 0; i < gangs.count; i++) {
        buffer_add(&out, i ? "; " : "");
        add_gang(&out, gangs.items[i]);
    }
    list_free(&gangs);
    return buffer_finish(&out, stock->arena);
}

static int compare_nodes(const void *a, const void *b)
{
    return text_compare(((const struct node *)a)->name, ((const struct node *)b)->name);
}

const char *stock_places_text(const struct stock *stock)
{
    const struct cluster *cluster = stock->cluster;
    struct list nodes = sorted(&cluster->nodes, compare_nodes);
    struct buffer out = {0};

    for (size_t i = 0; i < nodes.count; i++) {
        const struct node *node = nodes.items[i];

        buffer_printf(&out, "%s%s", i ? "; " : "", node->name);
        for (size_t level = 0; level < TREE_LEVELS_MAX; level++) {
            add_text(&out, "under", node->facts.places[level].scope);
            add_text(&out, cluster->levels[level].name, node->facts.places[level].name);
        }
        add_text(&out, "clique", node->facts.clique);
    }
    list_free(&nodes);
    return buffer_finish(&out, stock->arena);
}

static void add_labels(struct buffer *out, const struct labels *labels)
{
    for (size_t i = 0; i < labels->count; i++)
        add_text(out, labels->items[i].key, labels->items[i].value);
}

static char *pod_line(const struct stock *stock, const struct pod *pod)
{
    const struct pod_facts *facts = &pod->facts;
    struct buffer out = {0};

    buffer_printf(&out, "pod %s/%s %s phase=%d %s", facts->namespace, facts->name, facts->uid,
                  facts->phase, stock_shape_text(stock, facts->shape));
    add_labels(&out, &facts->labels);
    add_text(&out, "gang", facts->gang ? facts->gang->facts.key : NULL);
    add_text(&out, "node", facts->node);
    add_text(&out, "role", facts->role);
    add_number(&out, "gone", facts->gone_by);
    add_time(&out, "ends", facts->ends_by);
    add_flag(&out, "evictable", facts->evictable);
    add_flag(&out, "controlled", facts->controlled);
    for (size_t i = 0; i < facts->mounts.count; i++) {
        const struct mount *mount = &facts->mounts.items[i];

        buffer_printf(&out, " claim=%s stage=%d", mount->claim, mount->stage);
        add_text(&out, "driver", mount->driver);
        add_flag(&out, "needs-capacity", mount->need.needs_capacity);
    }
    return buffer_finish(&out, stock->arena);
}

static char *node_line(const struct stock *stock, const struct node *node)
{
    struct buffer out = {0};

    buffer_printf(&out, "node %s present=%d ", node->name, node->present);
    add_amounts(&out, &node->facts.allocatable);
    add_labels(&out, &node->facts.labels);
    for (size_t i = 0; i < node->facts.taint_count; i++)
        add_text(&out, "taint", node->facts.taints[i].key);
    return buffer_finish(&out, stock->arena);
}

char *stock_window_text(const struct stock *stock, const struct window *window)
{
    const struct window_facts *facts = &window->facts;
    struct buffer out = {0};

    if (facts->problem)
        return arena_printf(stock->arena, "%s", facts->problem);
    buffer_printf(&out, "%s ", window->name);
    selector_write(&out, &facts->selector);
    add_time(&out, "start", facts->start);
    add_time(&out, "end", facts->end);
    add_number(&out, "drain", facts->drain_before / SECOND);
    add_number(&out, "nodes", facts->node_count);
    add_text(&out, "required", facts->required);
    for (size_t i = 0; i < facts->namespace_count; i++)
        add_text(&out, "for", facts->namespaces[i]);
    for (size_t i = 0; i < facts->held_count; i++)
        add_text(&out, "held", facts->held[i]);
    return buffer_finish(&out, stock->arena);
}

static void collect_storage(const struct stock *stock, struct list *lines)
{
    const struct storage *storage = &stock->cluster->storage;

    for (size_t i = 0; i < storage->offers.count; i++) {
        const struct volume_offer *offer = storage->offers.items[i];

        list_add(lines,
                 arena_printf(stock->arena, "offer %s %" PRId64,
                              offer->name ? offer->name : "of capacity", offer->traits.size));
    }
    for (struct map_entry *one = map_first(&storage->limits); one; one = map_next(one)) {
        const struct attach_limits *limits = map_value(one);
        struct buffer out = {0};

        buffer_printf(&out, "limits %s ", map_key(one));
        add_amounts(&out, &(struct amounts){limits->items, limits->count});
        list_add(lines, buffer_finish(&out, stock->arena));
    }
}

static void collect_lines(const struct stock *stock, struct list *lines)
{
    const struct cluster *cluster = stock->cluster;

    for (size_t i = 0; i < cluster->gangs.count; i++) {
        const struct gang *gang = cluster->gangs.items[i];

        list_add(lines, arena_printf(stock->arena, "gang %s %" PRId64, gang->facts.key,
                                     gang->facts.created));
        for (size_t at = 0; at < gang->pods.count; at++)
            list_add(lines, pod_line(stock, gang->pods.items[at]));
    }
    for (size_t i = 0; i < cluster->ledger->entry_count; i++)
        list_add(lines, pod_line(stock, cluster->ledger->entries[i].hold->pod));
    for (size_t i = 0; i < cluster->nodes.count; i++) {
        if (cluster->nodes.items[i])
            list_add(lines, node_line(stock, cluster->nodes.items[i]));
    }
    for (struct map_entry *one = map_first(&cluster->windows); one; one = map_next(one))
        list_add(lines, stock_window_text(stock, map_value(one)));
    for (struct map_entry *one = map_first(&cluster->namespaces); one; one = map_next(one)) {
        struct buffer out = {0};

        add_labels(&out, map_value(one));
        list_add(lines, buffer_finish(&out, stock->arena));
    }
}

static int compare_lines(const void *a, const void *b)
{
    return strcmp(a, b);
}

const char *stock_model_text(const struct stock *stock)
{
    struct list lines = {0};
    struct buffer out = {0};

    collect_lines(stock, &lines);
    collect_storage(stock, &lines);
    list_sort(&lines, compare_lines);
    buffer_printf(&out, "%s\n%s\n", stock_gangs_text(stock), stock_places_text(stock));
    for (size_t i = 0; i < stock->cluster->level_count; i++)
        add_text(&out, stock->cluster->levels[i].name, stock->cluster->levels[i].alias);
    for (size_t i = 0; i < lines.count; i++)
        buffer_printf(&out, "\n%s", (const char *)lines.items[i]);
    list_free(&lines);
    return buffer_finish(&out, stock->arena);
}

void expect_text(const char *row, const char *got, const char *want)
{
    if (strcmp(got, want) != 0)
        fail_msg("%s:\n got: %s\nwant: %s", row, got, want);
}

void expect_part(const char *row, const char *got, const char *want)
{
    if (!strstr(got, want))
        fail_msg("%s:\n got: %s\nwant in it: %s", row, got, want);
}
