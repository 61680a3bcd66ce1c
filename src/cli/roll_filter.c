#include "cli/roll_filter.h"

#include <string.h>
#include <strings.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/error.h"
#include "base/spelling.h"
#include "model/cluster.h"
#include "model/ledger.h"
#include "report/roll.h"

/* Offers every value that a flag could have. */
typedef void value_source(const struct roll *roll, struct spelling *spelling);

typedef bool entry_test(const struct roll *roll, const struct roll_entry *entry, const char *value);

static void offer_states(const struct roll *roll, struct spelling *spelling)
{
    (void)roll;
    for (enum decision decision = DECISION_WAIT; decision <= DECISION_RELEASE; decision++)
        spelling_offer(spelling, roll_state_name(decision));
}

static bool has_state(const struct roll *roll, const struct roll_entry *entry, const char *value)
{
    (void)roll;
    return strcasecmp(roll_entry_state(entry), value) == 0;
}

static void offer_reasons(const struct roll *roll, struct spelling *spelling)
{
    (void)roll;
    for (enum reason reason = REASON_NONE + 1; reason < REASON_COUNT; reason++)
        spelling_offer(spelling, reason_name(reason));
}

static bool has_reason(const struct roll *roll, const struct roll_entry *entry, const char *value)
{
    (void)roll;
    return strcasecmp(reason_name(entry->said.reason), value) == 0;
}

static void offer_queues(const struct roll *roll, struct spelling *spelling)
{
    for (size_t i = 0; i < roll->queue_count; i++)
        spelling_offer(spelling, roll->queues[i].name);
    for (size_t i = 0; i < roll->entry_count; i++)
        spelling_offer(spelling, roll_entry_queue(&roll->entries[i]));
    spelling_offer(spelling, QUEUE_DEFAULT);
}

/* Returns whether the queue with this key, or one above it, is called `name`. */
static bool is_under(const struct roll *roll, const char *key, const char *name)
{
    const struct queue_view *queue = roll_find_queue(roll, key);

    for (size_t depth = 0; queue && depth < roll->queue_count; depth++) {
        if (strcasecmp(queue->name, name) == 0)
            return true;
        queue = roll_find_queue(roll, queue->parent);
    }
    return false;
}

static bool has_queue(const struct roll *roll, const struct roll_entry *entry, const char *value)
{
    return strcasecmp(roll_entry_queue(entry), value) == 0 ||
           is_under(roll, roll_entry_queue_key(entry), value);
}

/* A tenant knows only the nodes that their pods name. */
static void offer_nodes(const struct roll *roll, struct spelling *spelling)
{
    for (struct map_entry *entry = map_first(&roll->cluster->nodes_by_name); entry;
         entry = map_next(entry))
        spelling_offer(spelling, map_key(entry));
}

static bool has_node(const struct roll *roll, const struct roll_entry *entry, const char *value)
{
    (void)roll;
    for (size_t i = 0; i < entry->gang->pods.count; i++) {
        const struct pod *pod = entry->gang->pods.items[i];

        if (pod->hold && strcasecmp(pod->hold->node->name, value) == 0)
            return true;
    }
    return false;
}

static const struct filter {
    const char *flag;
    value_source *offer;
    entry_test *passes;
    bool needs_roll; /* To know its values. */
} filters[] = {
    {"state", offer_states, has_state, false},
    {"reason", offer_reasons, has_reason, false},
    {"queue", offer_queues, has_queue, true},
    {"node", offer_nodes, has_node, true},
};

/* A tenant cannot see all queues or nodes, so only a near miss is refused. */
static int check_value(const struct filter *filter, const struct roll *roll, const char *value,
                       struct error *err)
{
    struct spelling spelling = {.typed = value};

    filter->offer(roll, &spelling);
    if (spelling.nearest && spelling.distance == 0)
        return 0;
    if (spelling.nearest)
        return error_set(err, "--%s: there is no %s \"%s\" (did you mean %s?)", filter->flag,
                         filter->flag, value, spelling.nearest);
    if (roll && !roll->engine)
        return 0;
    return error_set(err, "--%s: there is no %s \"%s\"", filter->flag, filter->flag, value);
}

static int check_values(const struct arguments *arguments, const struct roll *roll,
                        struct error *err)
{
    for (const struct filter *filter = filters; filter < filters + ARRAY_LEN(filters); filter++) {
        const struct list *values = argument_values(arguments, filter->flag);

        for (size_t i = 0; filter->needs_roll == (roll != NULL) && i < values->count; i++) {
            if (check_value(filter, roll, values->items[i], err) < 0)
                return -1;
        }
    }
    return 0;
}

int roll_filter_check(const struct arguments *arguments, struct error *err)
{
    return check_values(arguments, NULL, err);
}

static bool passes(const struct roll *roll, const struct roll_entry *entry,
                   const struct arguments *arguments)
{
    for (const struct filter *filter = filters; filter < filters + ARRAY_LEN(filters); filter++) {
        const struct list *values = argument_values(arguments, filter->flag);
        bool any = values->count == 0;

        for (size_t i = 0; !any && i < values->count; i++)
            any = filter->passes(roll, entry, values->items[i]);
        if (!any)
            return false;
    }
    return true;
}

static void keep_queues(struct roll *roll, const struct list *names, struct arena *arena)
{
    struct queue_view *kept = arena_alloc(arena, roll->queue_count, sizeof(*kept));
    size_t count = 0;

    for (size_t i = 0; i < roll->queue_count; i++) {
        bool any = names->count == 0;

        for (size_t j = 0; !any && j < names->count; j++)
            any = is_under(roll, roll->queues[i].key, names->items[j]);
        if (any)
            kept[count++] = roll->queues[i];
    }
    roll->queues = kept;
    roll->queue_count = count;
}

int roll_filter(struct roll *roll, const struct arguments *arguments, const char *namespace,
                struct arena *arena, struct error *err)
{
    size_t count = 0;

    if (check_values(arguments, roll, err) < 0)
        return -1;
    for (size_t i = 0; i < roll->entry_count; i++) {
        const struct roll_entry *entry = &roll->entries[i];

        if ((!namespace || strcmp(entry->gang->facts.namespace, namespace) == 0) &&
            passes(roll, entry, arguments))
            roll->entries[count++] = *entry;
    }
    roll->entry_count = count;
    keep_queues(roll, argument_values(arguments, "queue"), arena);
    return 0;
}
