#include "cli/simulate_flags.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/error.h"
#include "base/timestamp.h"
#include "sim/replay.h"

enum {
    SLOWDOWN_PERCENT_MAX = 10000
};

const struct flag simulate_flags[SIMULATE_FLAG_COUNT] = {
    {"trace", 0, "FILE|-", "The jobs: CSV, TSV, sacct output or SWF, gzipped or not"},
    {"nodes", 0, "N", "How many nodes the cluster has"},
    {"gpus-per-node", 0, "G", "How many GPUs each has; a larger job takes whole nodes"},
    {"nodes-per-rack", 0, "N", "Put the nodes in racks"},
    {"racks-per-spine", 0, "N", "Put the racks under spines"},
    {"filename", 'f', "FILE|DIR|-", "Take the nodes from manifests instead; repeatable"},
    {"policy", 0, "NAME,...",
     "muster (default), easy, greedy, fifo, per-pod, all, by-priority, patient"},
    {"limits", 0, "trace|exact|none", "Which time limits the scheduler knows (trace)"},
    {"column", 0, "FIELD=NAME", "Map a column, with any unit: submit=created:ms; repeatable"},
    {"where", 0, "NAME=VALUE", "Replay only the rows with that value in that column"},
    {"with", 0, "FIELD,...", "Also read the columns queue, priority, checkpoint or movable"},
    {"queues", 0, "FILE|DIR", "Volcano Queues, for the queues that jobs name; repeatable"},
    {"config", 0, "FILE", "Muster's config, for preemption, fairness and defragmentation"},
    {"checkpoint-interval", 0, "TIME", "Assume that jobs which do not say checkpoint this often"},
    {"checkpoint-time", 0, "TIME", "Assume that they also checkpoint on request, in this time"},
    {"restart-cost", 0, "TIME", "Assume that a stopped job needs this long to resume"},
    {"movable", 0, "GPUS", "Assume that jobs of at most so many GPUs are movable"},
    {"node-mtbf", 0, "TIME", "Assume that each node fails once in this time, on average"},
    {"node-repair", 0, "TIME", "How long a failed node is away (1h)"},
    {"seed", 0, "N", "Which failures are drawn (1)"},
    {"slowdown", 0, "LEVEL=PERCENT,...", "Assume that crossing a level lengthens a job: rack=20"},
    {"patience", 0, "TIME", "How long the policy patient waits for one rack (10m)"},
    {"date-order", 0, "dmy|mdy", "How to read a date such as 01/02/2026"},
    {"decimal", 0, "point|comma", "How to read a number such as 1,234"},
    {"sizes", 0, "N,...", "Where the classes of job size end (1,8,32,128,1024)"},
    {"output", 'o', "text|json", "How to print the figures (text)"},
    {"jobs-out", 0, "FILE", "Write when and where each job ran, as CSV"},
    {"report", 0, "FILE.html", "Write a page with charts"},
};

static int read_count(const struct arguments *arguments, const char *flag, int most, int *count,
                      struct error *err)
{
    const char *text = argument_value(arguments, flag, NULL);

    return text ? argument_parse_count(flag, text, 1, most, count, err) : 0;
}

/* If the flag is given, sets `choice` to the value's place, from 1, among those that its help
 * lists. */
static int read_choice(const struct arguments *arguments, const char *name, int *choice,
                       struct error *err)
{
    const char *text = argument_value(arguments, name, NULL);
    const struct flag *flag = simulate_flags;

    if (!text)
        return 0;
    while (strcmp(flag->name, name) != 0)
        flag++;
    *choice = 0;
    for (const char *word = flag->argument; *word; word += *word == '|') {
        size_t length = strcspn(word, "|");

        ++*choice;
        if (strlen(text) == length && strncasecmp(word, text, length) == 0)
            return 0;
        word += length;
    }
    return error_set(err, "--%s: \"%s\" is not one of %s", name, text, flag->argument);
}

static int read_layout(const struct arguments *arguments, struct site_layout *layout,
                       struct error *err)
{
    if (read_count(arguments, "nodes", SITE_NODES_MAX, &layout->nodes, err) < 0 ||
        read_count(arguments, "gpus-per-node", SITE_NODE_GPUS_MAX, &layout->node_gpus, err) < 0 ||
        read_count(arguments, "nodes-per-rack", SITE_NODES_MAX, &layout->nodes_per_rack, err) < 0 ||
        read_count(arguments, "racks-per-spine", SITE_NODES_MAX, &layout->racks_per_spine, err) < 0)
        return -1;
    if (argument_given(arguments, "filename")) {
        if (layout->nodes || layout->nodes_per_rack || layout->racks_per_spine)
            return error_set(err, "with -f the manifests give the nodes and their racks; leave out "
                                  "--nodes, --nodes-per-rack and --racks-per-spine");
        return 0;
    }
    if (!layout->nodes || !layout->node_gpus)
        return error_set(err, "describe the cluster with --nodes and --gpus-per-node, or with -f");
    if (layout->racks_per_spine && !layout->nodes_per_rack)
        return error_set(err, "--racks-per-spine needs --nodes-per-rack");
    return 0;
}

static int add_policy(struct list *policies, const char *name, struct error *err)
{
    const struct policy *named = policy_find(name);

    if (!named && strcmp(name, "all") != 0)
        return error_set(err,
                         "--policy: \"%s\" is not muster, easy, greedy, fifo, per-pod, all, "
                         "by-priority or patient",
                         name);
    for (const struct policy *policy = policies_all(); policy->name; policy++) {
        if ((named ? policy == named : !policy->variant) && !list_has(policies, policy))
            list_add(policies, (void *)policy);
    }
    return 0;
}

static int read_policies(struct list names, struct list *policies, struct error *err)
{
    for (size_t i = 0; i < names.count; i++) {
        if (add_policy(policies, names.items[i], err) < 0)
            return -1;
    }
    return policies->count ? 0 : add_policy(policies, "muster", err);
}

static int read_sizes(char *text, int bounds[SIZE_CLASSES_MAX], struct error *err)
{
    for (size_t i = 0; text; i++) {
        if (i + 1 == SIZE_CLASSES_MAX)
            return error_set(err, "--sizes: give at most %d", SIZE_CLASSES_MAX - 1);
        if (argument_parse_count("sizes", strsep(&text, ","), i ? bounds[i - 1] + 1 : 1,
                                 SITE_NODES_MAX * SITE_NODE_GPUS_MAX, &bounds[i], err) < 0)
            return -1;
    }
    return 0;
}

/* Returns the words between the commas of all a flag's values, in `arena`. */
static struct list words_of(struct arena *arena, const struct arguments *arguments,
                            const char *flag)
{
    const struct list *values = argument_values(arguments, flag);
    struct list words = {0};

    for (size_t i = 0; i < values->count; i++) {
        for (char *rest = arena_strdup(arena, values->items[i]); rest;) {
            char *word = strsep(&rest, ",");

            list_add(&words, word + strspn(word, " "));
        }
    }

    struct list kept = {.items = arena_copy(arena, words.items, words.count, sizeof(void *)),
                        .count = words.count};

    list_free(&words);
    return kept;
}

static int read_extra_fields(struct list words, struct mapping *mappings, struct error *err)
{
    static const enum field extras[] = {FIELD_QUEUE, FIELD_PRIORITY, FIELD_CHECKPOINT,
                                        FIELD_MOVABLE};

    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        size_t at = 0;

        while (at < ARRAY_LEN(extras) && strcasecmp(word, field_name(extras[at])) != 0)
            at++;
        if (at == ARRAY_LEN(extras))
            return error_set(err, "--with: \"%s\" is not queue, priority, checkpoint or movable",
                             word);
        mappings[extras[at]].column = word;
    }
    return 0;
}

static int read_columns(struct arena *arena, const struct arguments *arguments,
                        struct trace_options *options, struct error *err)
{
    const struct list *columns = argument_values(arguments, "column");
    char *where = arena_strdup(arena, argument_value(arguments, "where", NULL));

    if (read_extra_fields(words_of(arena, arguments, "with"), options->mappings, err) < 0)
        return -1;
    for (size_t i = 0; i < columns->count; i++) {
        if (mapping_parse(arena, columns->items[i], options->mappings, err) < 0)
            return error_wrap(err, "--column");
    }
    if (argument_values(arguments, "where")->count > 1)
        return error_set(err, "--where can be given once");
    if (where && !strchr(where, '='))
        return error_set(err, "--where: \"%s\" is not NAME=VALUE", where);
    options->where_column = strsep(&where, "=");
    options->where_value = where;
    return 0;
}

static int read_choices(const struct arguments *arguments, struct simulate_options *options,
                        struct error *err)
{
    static const enum limits limits[] = {LIMITS_TRACE, LIMITS_TRACE, LIMITS_EXACT, LIMITS_NONE};
    static const enum date_order orders[] = {DATES_UNSAID, DATES_DAY_FIRST, DATES_MONTH_FIRST};
    static const char decimals[] = {0, '.', ','};
    int limit = 0;
    int order = 0;
    int decimal = 0;
    int output = 0;

    if (read_choice(arguments, "limits", &limit, err) < 0 ||
        read_choice(arguments, "date-order", &order, err) < 0 ||
        read_choice(arguments, "decimal", &decimal, err) < 0 ||
        read_choice(arguments, "output", &output, err) < 0)
        return -1;
    options->trace.limits = limits[limit];
    options->trace.notation.date_order = orders[order];
    options->trace.notation.decimal = decimals[decimal];
    options->as_json = output == 2;
    return 0;
}

static int read_slowdowns(struct arena *arena, struct list words, struct premises *premises,
                          struct error *err)
{
    struct slowdown *slowdowns = arena_alloc(arena, words.count, sizeof(*slowdowns));

    for (size_t i = 0; i < words.count; i++) {
        char *percent = words.items[i];

        slowdowns[i].level = strsep(&percent, "=");
        if (!percent)
            return error_set(err, "--slowdown: \"%s\" is not LEVEL=PERCENT", slowdowns[i].level);
        if (*percent && percent[strlen(percent) - 1] == '%')
            percent[strlen(percent) - 1] = '\0';
        if (argument_parse_count("slowdown", percent, 0, SLOWDOWN_PERCENT_MAX,
                                 &slowdowns[i].percent, err) < 0)
            return -1;
        for (size_t before = 0; before < i; before++) {
            if (strcmp(slowdowns[before].level, slowdowns[i].level) == 0)
                return error_set(err, "--slowdown: %s is given twice", slowdowns[i].level);
        }
    }
    premises->slowdowns = slowdowns;
    premises->slowdown_count = words.count;
    return 0;
}

static int read_durations(const struct arguments *arguments, struct premises *premises,
                          struct error *err)
{
    const struct {
        const char *flag;
        int64_t *value;
        int64_t least;
    } durations[] = {
        {"checkpoint-interval", &premises->checkpoint_interval, SECOND},
        {"checkpoint-time", &premises->checkpoint_time, SECOND},
        {"restart-cost", &premises->restart_cost, 0},
        {"node-mtbf", &premises->node_mtbf, SECOND},
        {"node-repair", &premises->node_repair, SECOND},
        {"patience", &premises->patience, 0},
    };

    for (size_t i = 0; i < ARRAY_LEN(durations); i++) {
        const char *text = argument_value(arguments, durations[i].flag, NULL);

        if (text && duration_parse(text, durations[i].value, err) < 0)
            return error_wrap(err, "--%s", durations[i].flag);
        if (text && *durations[i].value < durations[i].least)
            return error_set(err, "--%s: give at least a second", durations[i].flag);
    }
    return 0;
}

static int read_premises(struct arena *arena, const struct arguments *arguments,
                         struct simulate_options *options, struct error *err)
{
    struct premises *premises = &options->trace.premises;

    if (argument_given(arguments, "node-mtbf")) {
        premises->node_repair = HOUR;
        premises->seed = 1;
    }
    if (list_has(&options->policies, policy_find("patient")))
        premises->patience = 10 * MINUTE;
    if (read_durations(arguments, premises, err) < 0 ||
        read_count(arguments, "movable", INT_MAX, &premises->movable_gpus, err) < 0 ||
        read_count(arguments, "seed", INT_MAX, &premises->seed, err) < 0)
        return -1;
    return read_slowdowns(arena, words_of(arena, arguments, "slowdown"), premises, err);
}

/* A flag that would have no effect is a mistake. */
static int check_needs(const struct arguments *arguments, const struct simulate_options *options,
                       struct error *err)
{
    const struct trace_options *trace = &options->trace;
    const struct {
        const char *flag;
        bool is_met;
        const char *need;
    } needs[] = {
        {"queues", trace->mappings[FIELD_QUEUE].column, "--with queue, or --column queue=NAME"},
        {"checkpoint-time",
         trace->premises.checkpoint_interval || trace->mappings[FIELD_CHECKPOINT].column,
         "--checkpoint-interval, or --with checkpoint"},
        {"node-repair", trace->premises.node_mtbf, "--node-mtbf"},
        {"seed", trace->premises.node_mtbf, "--node-mtbf"},
        {"patience", list_has(&options->policies, policy_find("patient")),
         "--policy muster,patient"},
    };

    for (size_t i = 0; i < ARRAY_LEN(needs); i++) {
        if (argument_given(arguments, needs[i].flag) && !needs[i].is_met)
            return error_set(err, "--%s needs %s", needs[i].flag, needs[i].need);
    }
    return 0;
}

int simulate_read_flags(struct arena *arena, const struct arguments *arguments,
                        struct simulate_options *options, struct error *err)
{
    char *sizes = arena_strdup(arena, argument_value(arguments, "sizes", "1,8,32,128,1024"));

    if (argument_values(arguments, "trace")->count != 1)
        return error_set(err, "name one trace with --trace FILE");
    if (read_layout(arguments, &options->layout, err) < 0 ||
        read_choices(arguments, options, err) < 0 ||
        read_columns(arena, arguments, &options->trace, err) < 0 ||
        read_sizes(sizes, options->size_bounds, err) < 0 ||
        read_policies(words_of(arena, arguments, "policy"), &options->policies, err) < 0 ||
        read_premises(arena, arguments, options, err) < 0)
        return -1;
    return check_needs(arguments, options, err);
}
