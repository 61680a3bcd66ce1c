#include "report/suggestions.h"

#include <string.h>

#include "base/alloc.h"
#include "base/apart.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "engine/admission.h"
#include "model/cluster.h"
#include "model/topology.h"
#include "report/phrases.h"

#define KEY_LIMIT "time-limit"
#define KEY_MINIMUM "min-members"
#define KEY_PATIENCE "topology-patience"
#define KEY_LABEL "topology-label"

/* A start that moves by less is not worth a change. */
#define GAIN_LEAST (5 * MINUTE)

enum {
    SUGGESTIONS_MAX = 16
};

/* The time limits that are tried, in minutes. */
static const int limits[] = {5,   10,  15,  20,  30,   45,   60,   90,   120,  180,  240,  300,
                             360, 480, 600, 720, 1080, 1440, 2160, 2880, 4320, 5760, 7200, 10080};

/* How near an outcome is to a start. Each includes those after it. */
enum progress {
    PROGRESS_NONE,
    PROGRESS_IN_LINE, /* Only room is in its way. */
    PROGRESS_FITS,    /* There is room, but it is held. */
    PROGRESS_STARTS,
};

struct rehearsal {
    struct arena *arena;
    struct cluster *cluster;
    struct engine *engine;
    struct gang *gang;
    int64_t now;
    struct outcome unchanged;
    struct suggestion *kept;
    size_t kept_count;
    const char *trouble;
};

/* The gang as it would be. */
struct draft {
    struct rehearsal *rehearsal;
    struct gang_facts facts;
    struct suggestion suggestion;
};

/* Returns the draft with one of a range of changes, which are milder as `step` rises. */
typedef struct draft draft_step(struct draft draft, int step);

/* A job that makes its pods once it is let in has as good as started when nodes are held
 * for them. */
static bool is_let_in(const struct gang *gang, const struct explanation *said)
{
    return said->decision == DECISION_WAIT && engine_state(gang) == GANG_WAITING &&
           engine_admission_state(gang) == ADMISSION_HELD;
}

static void play(void *context, struct buffer *out)
{
    const struct draft *draft = context;
    const struct rehearsal *rehearsal = draft->rehearsal;

    cluster_update_gang(rehearsal->cluster, rehearsal->gang, &draft->facts);
    while (engine_round(rehearsal->engine, rehearsal->now)->unfinished)
        continue;

    struct explanation said = engine_explain(rehearsal->engine, rehearsal->gang, rehearsal->arena);
    struct outcome outcome = {said.decision, said.reason,
                              engine_expected_start(rehearsal->engine, rehearsal->gang)};

    if (is_let_in(rehearsal->gang, &said))
        outcome = (struct outcome){.decision = DECISION_ADMIT};
    buffer_add_bytes(out, &outcome, sizeof(outcome));
}

static struct draft rehearse(struct draft draft)
{
    struct rehearsal *rehearsal = draft.rehearsal;
    struct buffer out = {0};
    struct error err;

    draft.suggestion.outcome = (struct outcome){.decision = DECISION_WAIT};
    if (rehearsal->trouble)
        return draft;
    if (apart_run(play, &draft, &out, &err) < 0)
        rehearsal->trouble = arena_printf(rehearsal->arena, "a trial failed: %s", err.message);
    else
        memcpy(&draft.suggestion.outcome, out.bytes, sizeof(draft.suggestion.outcome));
    buffer_free(&out);
    return draft;
}

static enum progress progress_of(const struct outcome *outcome)
{
    if (outcome->decision != DECISION_WAIT)
        return outcome->decision == DECISION_RELEASE ? PROGRESS_NONE : PROGRESS_STARTS;
    if (outcome->reason == REASON_RESERVED)
        return PROGRESS_FITS;
    return outcome->expected.place ? PROGRESS_IN_LINE : PROGRESS_NONE;
}

static int64_t start_of(const struct outcome *outcome, int64_t now)
{
    if (progress_of(outcome) == PROGRESS_STARTS)
        return now;
    return outcome->expected.certainty == START_UNKNOWN ? TIME_NEVER : outcome->expected.time;
}

/* An estimate leaves out shapes, so one that is earlier than a promise shows nothing. */
static bool is_better(const struct rehearsal *rehearsal, const struct outcome *outcome)
{
    const struct outcome *old = &rehearsal->unchanged;

    if (progress_of(outcome) == PROGRESS_STARTS)
        return true;
    if (progress_of(old) == PROGRESS_NONE)
        return progress_of(outcome) != PROGRESS_NONE;
    return outcome->expected.certainty == START_PROMISE &&
           outcome->expected.time <= start_of(old, rehearsal->now) - GAIN_LEAST;
}

static void keep_if_better(const struct draft *draft)
{
    struct rehearsal *rehearsal = draft->rehearsal;
    const struct outcome *outcome = &draft->suggestion.outcome;
    size_t at = rehearsal->kept_count;

    if (!is_better(rehearsal, outcome) || at == SUGGESTIONS_MAX)
        return;
    for (; at > 0 && start_of(&rehearsal->kept[at - 1].outcome, rehearsal->now) >
                         start_of(outcome, rehearsal->now);
         at--)
        rehearsal->kept[at] = rehearsal->kept[at - 1];
    rehearsal->kept[at] = draft->suggestion;
    rehearsal->kept_count++;
}

static struct draft changed(struct draft draft, const char *key, const char *value)
{
    draft.suggestion.changes[draft.suggestion.change_count++] = (struct change){key, value};
    return draft;
}

/* Finds the highest of `count` steps that gets as far as `goal`, by halving. Returns that step and
 * replaces the draft with it, rehearsed; or returns -1. */
static int find_mildest(struct draft *draft, draft_step *take, int count, enum progress goal)
{
    const struct draft base = *draft;
    int good = -1;

    for (int bad = count; bad - good > 1;) {
        int step = good < 0 ? 0 : good + (bad - good) / 2;
        struct draft tried = rehearse(take(base, step));

        if (progress_of(&tried.suggestion.outcome) >= goal) {
            good = step;
            *draft = tried;
        } else {
            bad = step;
        }
    }
    return good;
}

static struct draft with_limit(struct draft draft, int step)
{
    struct buffer text = {0};

    draft.facts.timing.limit = limits[step] * MINUTE;
    duration_write(&text, draft.facts.timing.limit);
    return changed(draft, KEY_LIMIT, buffer_finish(&text, draft.rehearsal->arena));
}

/* Returns whether some limit, shorter than the one that it has, starts the gang. */
static bool try_limits(struct draft draft)
{
    int64_t limit = time_earlier(draft.facts.timing.limit, draft.facts.timing.run_limit);
    int count = 0;

    while (count < (int)ARRAY_LEN(limits) && (!limit || limits[count] * MINUTE < limit))
        count++;
    if (find_mildest(&draft, with_limit, count, PROGRESS_STARTS) < 0)
        return false;
    keep_if_better(&draft);
    return true;
}

/* A change that leaves the gang waiting only for its preferred level needs the patience
 * gone too. */
static struct draft without_new_patience(struct draft draft)
{
    if (draft.suggestion.outcome.reason != REASON_WAITING_FOR_TOPOLOGY ||
        draft.rehearsal->unchanged.reason == REASON_WAITING_FOR_TOPOLOGY)
        return draft;
    draft.facts.rules.patience = 0;
    return rehearse(changed(draft, KEY_PATIENCE, "0s"));
}

/* Keeps a change that was rehearsed. One that gets the gang as far as held room may start it
 * together with a limit, unless the limit alone would. */
static void pursue(struct draft tried)
{
    struct draft draft = without_new_patience(tried);
    bool newly_fits = progress_of(&draft.suggestion.outcome) == PROGRESS_FITS &&
                      progress_of(&draft.rehearsal->unchanged) < PROGRESS_FITS;

    if (!newly_fits || !try_limits(draft))
        keep_if_better(&draft);
}

/* The least that its roles allow. Segments stay whole. */
static int smallest_minimum(const struct gang_facts *facts, int stride)
{
    int64_t least = 0;

    for (size_t i = 0; i < facts->role_count; i++)
        least += facts->roles[i].count;
    least = min64(max64(least, stride), facts->minimum);
    return (int)(least + (facts->minimum - least) % stride);
}

static int stride_of(const struct gang_facts *facts)
{
    return (int)max64(facts->rules.segment_size, 1);
}

/* A job without pods waits as its outline, which has to shrink with its minimum. Where that has
 * several sets, there is no telling which would. */
static void shrink_outline(struct gang_facts *facts, struct arena *arena)
{
    if (facts->outline.set_count != 1)
        return;

    struct member_set *set = arena_copy(arena, facts->outline.sets, 1, sizeof(*set));

    set->least = facts->minimum;
    facts->outline.sets = set;
}

static struct draft with_minimum(struct draft draft, int step)
{
    int stride = stride_of(&draft.facts);

    draft.facts.minimum = smallest_minimum(&draft.facts, stride) + step * stride;
    shrink_outline(&draft.facts, draft.rehearsal->arena);
    return changed(draft, KEY_MINIMUM,
                   arena_printf(draft.rehearsal->arena, "%d", draft.facts.minimum));
}

static void try_minimums(struct draft base)
{
    int stride = stride_of(&base.facts);
    int count = (base.facts.minimum - smallest_minimum(&base.facts, stride)) / stride;
    int last = -1;

    for (enum progress goal = PROGRESS_STARTS; goal > progress_of(&base.rehearsal->unchanged);
         goal--) {
        struct draft draft = base;
        int step = find_mildest(&draft, with_minimum, count, goal);

        if (step > last)
            pursue(draft);
        last = (int)max64(last, step);
    }
}

/* From the next wider level outwards, until one helps. */
static void try_levels(struct draft base)
{
    struct rehearsal *rehearsal = base.rehearsal;
    const struct topology *topology = cluster_topology(rehearsal->cluster);
    int level = topology_find_level(topology, base.facts.rules.required);
    size_t kept = rehearsal->kept_count;

    for (level = (int)max64(level - 1, CLUSTER_LEVEL);
         level >= CLUSTER_LEVEL && rehearsal->kept_count == kept; level--) {
        base.facts.rules.required = level == CLUSTER_LEVEL ? NULL : topology->levels[level].name;
        pursue(rehearse(changed(base, "topology-required", base.facts.rules.required)));
    }
}

/* Each of these makes its change, unless the gang is so already. */
static bool drop_patience(struct gang_facts *facts)
{
    bool had = facts->rules.preferred && facts->rules.patience;

    facts->rules.patience = 0;
    return had;
}

static bool drop_label(struct gang_facts *facts)
{
    bool had = facts->rules.required_label;

    facts->rules.required_label = NULL;
    return had;
}

static bool drop_pin(struct gang_facts *facts)
{
    bool had = facts->rules.pin_level;

    facts->rules.pin_level = facts->rules.pin_domain = NULL;
    return had;
}

static bool share_nodes(struct gang_facts *facts)
{
    bool had = facts->rules.exclusive;

    facts->rules.exclusive = false;
    return had;
}

static bool become_preemptible(struct gang_facts *facts)
{
    bool had = facts->manners.unpreemptible;

    facts->manners.unpreemptible = false;
    return had;
}

static const struct {
    struct change change;
    bool (*make)(struct gang_facts *facts);
} switches[] = {
    {{KEY_LABEL, NULL}, drop_label},
    {{KEY_PATIENCE, "0s"}, drop_patience},
    {{"pin", NULL}, drop_pin},
    {{"exclusive", "false"}, share_nodes},
    {{"preemptible", "true"}, become_preemptible},
};

static void try_switches(struct draft base)
{
    for (size_t i = 0; i < ARRAY_LEN(switches); i++) {
        struct draft draft = changed(base, switches[i].change.key, switches[i].change.value);

        if (switches[i].make(&draft.facts))
            pursue(rehearse(draft));
    }
}

/* Either annotation is Invalid without the other. */
static void try_without_segments(struct draft draft)
{
    struct gang_rules *rules = &draft.facts.rules;

    if (!rules->segment_size || rules->segments_are_implied)
        return;
    rules->segment_size = 0;
    rules->segment_level = NULL;
    pursue(rehearse(changed(changed(draft, "segment-size", NULL), "segment-level", NULL)));
}

static bool covers(const struct disruption_budget *budget, const struct gang *gang)
{
    const struct selector *selector = &budget->facts.selector;
    bool found = false;

    for (size_t i = 0; i < gang->pods.count && !found; i++) {
        const struct pod *pod = gang->pods.items[i];

        found = !pod_is_finished(pod) && selector_matches(selector, &pod->facts.labels, NULL);
    }
    for (size_t i = 0; i < gang->facts.outline.set_count && !found; i++)
        found = selector_matches(selector, &gang->facts.outline.sets[i].labels, NULL);
    return found;
}

static bool has_budget(const struct cluster *cluster, const struct gang *gang)
{
    const struct map *budgets = map_get(&cluster->budgets, gang->facts.namespace);

    for (struct map_entry *one = budgets ? map_first(budgets) : NULL; one; one = map_next(one)) {
        if (covers(map_value(one), gang))
            return true;
    }
    return false;
}

/* The annotation is void on a gang that may not be evicted. */
static void try_moving(struct draft draft)
{
    if (draft.facts.timing.movable || draft.facts.manners.unpreemptible ||
        has_budget(draft.rehearsal->cluster, draft.rehearsal->gang))
        return;
    draft.facts.timing.movable = true;
    pursue(rehearse(changed(draft, "movable", "true")));
}

/* A job that is yet to be let in has a place in line, although it waits as WaitingForPods. */
static bool could_be_helped(const struct outcome *outcome)
{
    return outcome->decision == DECISION_WAIT &&
           (reason_is_of_the_cluster(outcome->reason) || outcome->expected.place > 0);
}

struct suggestions suggestions_find(struct arena *arena, struct cluster *cluster,
                                    struct engine *engine, struct gang *gang, int64_t now)
{
    struct rehearsal rehearsal = {
        .arena = arena,
        .cluster = cluster,
        .engine = engine,
        .gang = gang,
        .now = now,
        .kept = arena_alloc(arena, SUGGESTIONS_MAX, sizeof(*rehearsal.kept)),
    };
    struct draft base = {.rehearsal = &rehearsal, .facts = gang->facts};

    rehearsal.unchanged = rehearse(base).suggestion.outcome;

    bool tries = could_be_helped(&rehearsal.unchanged);

    if (tries) {
        try_limits(base);
        if (base.facts.rules.required)
            try_levels(base);
        try_minimums(base);
        try_without_segments(base);
        try_switches(base);
        try_moving(base);
    }
    return (struct suggestions){rehearsal.kept, rehearsal.kept_count, tries, rehearsal.trouble};
}

/* An empty value also turns off what the gang has from its Namespace, from the config or from
 * Volcano's tiers, where it has no annotation to remove. */
static void write_change(struct buffer *out, const struct change *change)
{
    if (strcmp(change->key, KEY_LABEL) == 0)
        buffer_add(out, "remove its required topology");
    else if (!change->value)
        buffer_printf(out, "set muster.dev/%s to \"\"", change->key);
    else if (strcmp(change->key, KEY_MINIMUM) == 0)
        buffer_printf(out, "lower its minimum to %s", change->value);
    else
        buffer_printf(out, "set muster.dev/%s to %s%s", change->key, change->value,
                      strcmp(change->key, KEY_LIMIT) == 0 ? " or less" : "");
}

const char *suggestion_advice(struct arena *arena, const struct suggestion *suggestion)
{
    struct buffer text = {0};

    for (size_t i = 0; i < suggestion->change_count; i++) {
        buffer_add(&text, i ? " and " : "");
        write_change(&text, &suggestion->changes[i]);
    }
    return buffer_finish(&text, arena);
}

const char *suggestion_effect(struct arena *arena, const struct suggestion *suggestion, int64_t now)
{
    const struct outcome *outcome = &suggestion->outcome;

    if (outcome->decision == DECISION_PREEMPT)
        return "starts once others have made way";
    if (outcome->decision != DECISION_WAIT)
        return "starts now";
    if (outcome->expected.certainty == START_UNKNOWN)
        return "gets a place in line";
    return arena_printf(arena, "is %s to start %s",
                        outcome->expected.certainty == START_PROMISE ? "promised" : "expected",
                        phrase_until(arena, outcome->expected.time, now));
}
