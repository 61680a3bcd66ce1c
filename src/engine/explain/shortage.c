#include "engine/explain/shortage.h"

#include <stdlib.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/number.h"
#include "base/text.h"
#include "engine/explain/devices.h"
#include "engine/explain/exclusions.h"
#include "engine/search/fit.h"
#include "model/cluster.h"
#include "model/ledger.h"
#include "model/topology.h"

struct survey {
    const struct ledger *ledger;
    const struct topology *topology;
    const struct demand *demand;
    struct arena *arena;
    struct list shapes;
    int *nodes; /* The positions that some member may use. */
    int node_count;
    const struct shape *culprit; /* The shape whose excluded nodes are worth naming. */
    struct buffer text;
};

static bool is_usable(const struct survey *survey, int position)
{
    if (!exclusions_within_pin(survey->topology, &survey->demand->request.layout, position))
        return false;
    if (~survey->topology->nodes[position]->windows & survey->demand->request.access.confined)
        return false;
    for (size_t i = 0; i < survey->shapes.count; i++) {
        const struct shape *shape = survey->shapes.items[i];
        const struct node *node = survey->topology->nodes[position];

        if (node_admits(node, shape->rules) && devices_are_within_reach(node, shape))
            return true;
    }
    return false;
}

static void begin(struct survey *survey)
{
    for (int i = 0; i < survey->demand->ready_count; i++) {
        const struct shape *shape = survey->demand->ready[i].pod->facts.shape;

        if (!list_has(&survey->shapes, shape))
            list_add(&survey->shapes, (void *)shape);
    }
    survey->culprit = survey->demand->ready[0].pod->facts.shape;
    survey->nodes = arena_alloc(survey->arena, survey->topology->node_count, sizeof(int));
    for (int position = 0; position < survey->topology->node_count; position++) {
        if (is_usable(survey, position))
            survey->nodes[survey->node_count++] = position;
    }
}

static int compare_amounts(const void *a, const void *b)
{
    return compare64(*(const int64_t *)a, *(const int64_t *)b);
}

int64_t shortage_least_wanted(const struct demand *demand, const char *resource,
                              struct arena *arena)
{
    int64_t *each = arena_alloc(arena, demand->ready_count, sizeof(*each));
    int64_t total = 0;

    for (int i = 0; i < demand->ready_count; i++)
        each[i] = amounts_get(&demand->ready[i].pod->facts.shape->requests, resource);
    qsort(each, demand->ready_count, sizeof(*each), compare_amounts);
    for (int i = 0; i < demand->need; i++)
        total = add_saturating(total, each[i]);
    return total;
}

/* Adds up what is free on the usable nodes, in whole multiples of `each`. */
static int64_t total_free(const struct survey *survey, const char *resource, int64_t each)
{
    const int64_t *left = ledger_column(survey->ledger, resource);
    int64_t total = 0;

    for (int i = 0; left && i < survey->node_count; i++)
        total =
            add_saturating(total, max64(0, left[survey->topology->ids[survey->nodes[i]]]) / each);
    return total;
}

static void write_amount(struct survey *survey, const char *resource, int64_t value)
{
    amount_write(&survey->text, resource, value);
    buffer_printf(&survey->text, " %s", resource);
}

static bool write_if_short(struct survey *survey, const char *resource)
{
    int64_t wanted = shortage_least_wanted(survey->demand, resource, survey->arena);
    int64_t left = total_free(survey, resource, 1);

    if (wanted <= left)
        return false;
    buffer_add(&survey->text, "it needs ");
    write_amount(survey, resource, wanted);
    if (survey->topology->node_count == 0) {
        buffer_add(&survey->text, ", and the cluster has no nodes");
    } else if (survey->node_count == 0) {
        buffer_add(&survey->text, ", and may use no node");
    } else {
        buffer_printf(&survey->text, ", and the %d node%s that it may use %s ", survey->node_count,
                      plural(survey->node_count), survey->node_count == 1 ? "has" : "have");
        amount_write(&survey->text, resource, left);
        buffer_add(&survey->text, " free");
    }
    return true;
}

/* The accelerator comes first, since it is what people look for. */
static bool write_shortage_in_sum(struct survey *survey)
{
    struct list seen = {0};
    bool is_short =
        survey->culprit->accelerator && write_if_short(survey, survey->culprit->accelerator);

    for (size_t i = 0; i < survey->shapes.count && !is_short; i++) {
        const struct amounts *requests = &((const struct shape *)survey->shapes.items[i])->requests;

        for (size_t r = 0; r < requests->count && !is_short; r++) {
            const char *resource = requests->items[r].resource;

            if (!list_has(&seen, resource)) {
                list_add(&seen, (void *)resource);
                is_short = write_if_short(survey, resource);
            }
        }
    }
    list_free(&seen);
    return is_short;
}

static struct asker asker_of(const struct survey *survey)
{
    const struct request *request = &survey->demand->request;

    return (struct asker){
        .gang = request->gang,
        .exclusive = request->layout.exclusive,
        .access = request->access,
        .nearness = request->layout.nearness,
    };
}

static int slots_at(const struct survey *survey, const struct shape *shape, int position)
{
    return fit_slots(survey->ledger, shape, survey->topology->nodes[position], asker_of(survey));
}

/* Returns how many pods of a shape are in every selection of the members. */
static int least_count(const struct demand *demand, const struct shape *shape)
{
    int count = demand->need - demand->ready_count;

    for (int i = 0; i < demand->ready_count; i++)
        count += demand->ready[i].pod->facts.shape == shape;
    return count;
}

static void write_limit(struct survey *survey, const struct shape *shape, int count)
{
    const struct amount *tightest = NULL;
    int64_t fewest = count;

    for (size_t r = 0; r < shape->requests.count; r++) {
        const struct amount *request = &shape->requests.items[r];
        int64_t slots = total_free(survey, request->resource, request->value);

        if (slots < fewest || (!tightest && request->resource == shape->accelerator)) {
            tightest = request;
            fewest = min64(fewest, slots);
        }
    }
    if (tightest) {
        buffer_add(&survey->text, ", at ");
        write_amount(survey, tightest->resource, tightest->value);
        buffer_add(&survey->text, " each");
    }
    devices_write_needs(&survey->text, shape, survey->demand->request.layout.nearness);
    if (shape->port_count)
        buffer_printf(&survey->text, ", with host port %d", shape->ports[0].port);
    if (survey->demand->request.layout.exclusive)
        buffer_add(&survey->text, ", on exclusive nodes");
}

/* Names the first pod that keeps the shape off a node where the resources would do. */
static void write_neighbour(struct survey *survey, const struct shape *shape)
{
    for (int n = 0; n < survey->node_count; n++) {
        const struct node *node = survey->topology->nodes[survey->nodes[n]];
        const struct hold *hold = fit_obstacle(survey->ledger, shape, node, asker_of(survey));

        if (!hold || !hold->pod || !node_admits(node, shape->rules) ||
            fit_resources(survey->ledger, shape, node) == 0)
            continue;
        buffer_printf(&survey->text, "; the %spod %s/%s is in the way on node %s",
                      hold->exclusive ? "exclusive " : "", hold->pod->facts.namespace,
                      hold->pod->facts.name, node->name);
        return;
    }
}

static bool write_shortage_of_nodes(struct survey *survey)
{
    for (size_t i = 0; i < survey->shapes.count; i++) {
        const struct shape *shape = survey->shapes.items[i];
        int count = least_count(survey->demand, shape);
        int slots = 0;

        for (int n = 0; n < survey->node_count && slots < count; n++)
            slots += slots_at(survey, shape, survey->nodes[n]);
        if (slots >= count)
            continue;
        if (slots == 0)
            buffer_add(&survey->text, "no node has room for");
        else
            buffer_printf(&survey->text, "the nodes have room for %d of", slots);
        buffer_printf(&survey->text, "%s its %d pod%s%s", slots == 0 && count > 1 ? " any of" : "",
                      count, plural(count), survey->shapes.count > 1 ? " of one kind" : "");
        write_limit(survey, shape, count);
        write_neighbour(survey, shape);
        survey->culprit = shape;
        return true;
    }
    return false;
}

static void write_best_domain(struct survey *survey, int index)
{
    const struct level *level = &survey->topology->levels[index];
    int *slots = arena_alloc(survey->arena, level->domain_count, sizeof(int));
    int best = 0;

    for (int i = 0; i < survey->node_count; i++) {
        int domain = level->domain_at[survey->nodes[i]];

        if (level->domains[domain].name)
            slots[domain] += slots_at(survey, survey->culprit, survey->nodes[i]);
        best = slots[domain] > slots[best] ? domain : best;
    }
    if (slots[best] > 0 && slots[best] < survey->demand->need) {
        buffer_printf(&survey->text, ": the best, %s, has room for %d", level->domains[best].name,
                      slots[best]);
        write_limit(survey, survey->culprit, 0);
    }
}

static void write_shortage_of_shape(struct survey *survey, const char *blame)
{
    const struct demand *demand = survey->demand;
    const struct layout *layout = &demand->request.layout;
    const char *level =
        layout->fence_count ? survey->topology->levels[layout->fences[0]].name : NULL;

    if (level && demand->request.anchor_count)
        buffer_printf(&survey->text, "its %s has no room for", level);
    else if (level)
        buffer_printf(&survey->text, "no %s has room for", level);
    else
        buffer_add(&survey->text, "enough is free in sum, but there is no way to place");
    buffer_printf(&survey->text, " its %d %spod%s", demand->need,
                  demand->request.anchor_count ? "unbound " : "", plural(demand->need));
    if (blame)
        buffer_printf(&survey->text, " with %s", blame);
    if (level && !demand->request.anchor_count && survey->shapes.count == 1)
        write_best_domain(survey, layout->fences[0]);
}

struct shortage shortage_find(const struct ledger *ledger, const struct demand *demand,
                              const char *blame, struct arena *arena)
{
    const char *required = demand->request.gang->facts.rules.required;
    struct survey survey = {
        .ledger = ledger,
        .topology = cluster_topology(ledger->cluster),
        .demand = demand,
        .arena = arena,
    };

    begin(&survey);

    bool in_sum = write_shortage_in_sum(&survey);

    if (!in_sum && !write_shortage_of_nodes(&survey))
        write_shortage_of_shape(&survey, blame);
    else if (required)
        buffer_printf(&survey.text, "; it requires one %s", required);
    exclusions_write(&survey.text, survey.topology, &demand->request.layout, survey.culprit, arena);
    devices_write_problem(&survey.text, ledger->cluster, demand);
    list_free(&survey.shapes);
    return (struct shortage){in_sum, buffer_finish(&survey.text, arena)};
}
