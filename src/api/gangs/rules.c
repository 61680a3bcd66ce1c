#include "api/gangs/rules.h"

#include <string.h>

#include "api/classes.h"
#include "api/gangs/groups.h"
#include "api/guards/guards.h"
#include "api/jobs/jobs.h"
#include "api/pods/budgets.h"
#include "api/pods/deadlines.h"
#include "api/pods/pods.h"
#include "api/volcano/queues.h"
#include "base/arena.h"
#include "base/intern.h"
#include "base/timestamp.h"

enum source {
    FROM_GANG,
    FROM_NAMESPACE,
    FROM_CONFIG,
};

static const char *const places[] = {"", " on the Namespace", " in gangs.defaults"};

struct choice {
    const struct note *note;
    enum source source;
    int64_t number;
};

struct chooser {
    const struct store *store;
    struct findings *findings;
    struct choice choices[NOTE_HONOURED_COUNT];
};

/* What the newest pods say of one thing: the first and the last value in the alphabet. */
struct vote {
    const struct note *first;
    const struct note *last;
    int64_t freshness;
};

static int order_notes(const struct note *a, const struct note *b)
{
    return a->value != b->value ? strcmp(a->value, b->value) : strcmp(a->key, b->key);
}

/* Returns the value as a number. One that cannot be read makes the gang Invalid. */
static int64_t check(struct findings *findings, const struct note *note, enum source source)
{
    int64_t number = 0;
    struct error err;

    if (note_parse(note, &number, &err) == 0)
        return number;
    findings_refuse(findings, "%s%s: %s", note->key, places[source], err.message);
    return 0;
}

static void report_unhonoured(struct findings *findings, const struct note *note,
                              enum source source)
{
    if (!*note->value)
        return;
    check(findings, note, source);
    if (note->meaning == NOTE_UNKNOWN && strstr(note->key, NOTE_PREFIX) != note->key)
        findings_warn(findings, "%.100s is not a field that Muster knows", note->key);
    else
        findings_warn(findings, "%.100s%s %s", note->key, places[source],
                      note->meaning == NOTE_UNKNOWN ? "is not an annotation that Muster knows"
                                                    : "is not honoured, and has no effect");
}

static void choose(struct chooser *chooser, const struct note *note, enum source source)
{
    struct choice *choice = &chooser->choices[note->meaning];

    if (source == FROM_GANG && meaning_is_guard(note->meaning)) {
        findings_warn(chooser->findings, "%s has an effect only on a Namespace", note->key);
        return;
    }
    if (choice->note)
        return;
    *choice = (struct choice){.note = note, .source = source};
    if (*note->value)
        choice->number = check(chooser->findings, note, source);
}

static void choose_all(struct chooser *chooser, const struct notes *notes, enum source source)
{
    for (size_t i = 0; i < notes->count; i++) {
        if (notes->items[i].meaning < NOTE_HONOURED_COUNT)
            choose(chooser, &notes->items[i], source);
        else
            report_unhonoured(chooser->findings, &notes->items[i], source);
    }
}

static void cast_vote(struct vote *vote, const struct note *note, int64_t freshness)
{
    if (!vote->first || freshness > vote->freshness)
        *vote = (struct vote){note, note, freshness};
    else if (freshness == vote->freshness && order_notes(note, vote->first) < 0)
        vote->first = note;
    else if (freshness == vote->freshness && order_notes(note, vote->last) > 0)
        vote->last = note;
}

/* Keeps one note of each key: one that cannot be read if there is any, for that is reported. */
static void collect_unhonoured(struct map *by_key, const struct note *note)
{
    const struct note *kept = map_get(by_key, note->key);
    struct error err;
    int64_t number;

    if (kept && kept->value == note->value)
        return;

    int kept_is_worse =
        kept ? note_parse(note, &number, &err) - note_parse(kept, &number, &err) : -1;

    if (*note->value && (kept_is_worse < 0 || (!kept_is_worse && order_notes(note, kept) < 0)))
        map_put(by_key, note->key, (void *)note);
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const struct note *)a)->key, ((const struct note *)b)->key);
}

static void report_all(struct findings *findings, struct map *by_key)
{
    struct list notes = {0};

    for (struct map_entry *entry = map_first(by_key); entry; entry = map_next(entry))
        list_add(&notes, map_value(entry));
    list_sort(&notes, compare_keys);
    for (size_t i = 0; i < notes.count; i++) {
        const struct note *note = notes.items[i];

        /* Each pod reports its own checkpoint, so there is nothing to choose. */
        if (note->meaning == NOTE_CHECKPOINTED)
            check(findings, note, FROM_GANG);
        else
            report_unhonoured(findings, note, FROM_GANG);
    }
    list_free(&notes);
    map_clear(by_key, NULL);
}

/* With `placeless`, the notes have no say in the level that Kueue's annotations ask for. */
static void cast_votes(struct vote *votes, struct map *unhonoured, const struct notes *notes,
                       int64_t freshness, bool placeless)
{
    for (const struct note *note = notes->items; note < notes->items + notes->count; note++) {
        bool is_level =
            note->meaning == NOTE_REQUIRED_LABEL || note->meaning == NOTE_PREFERRED_LABEL;

        if (note->meaning >= NOTE_HONOURED_COUNT || note->meaning == NOTE_CHECKPOINTED)
            collect_unhonoured(unhonoured, note);
        else if (notes_find(notes, note->meaning) == note && !(is_level && placeless))
            cast_vote(&votes[note->meaning], note, freshness);
    }
}

/* Kueue asks for a level for one pod set, which a leader on its own meets wherever it is. */
static bool is_lone_leader(const struct job_record *job, const struct job_set *set)
{
    return job->set_count > 1 && set->plan.count <= 1 &&
           !notes_find(&set->spec.notes, NOTE_SET_GROUP);
}

/* Returns whether pods may differ in this without harm. */
static bool is_lenient(enum meaning meaning)
{
    return meaning == NOTE_PREFERRED_LABEL || meaning == NOTE_SET_GROUP;
}

/* The outcome does not depend on the order of the members. A job that waits in a queue of Kueue's
 * has none yet, so its templates vote too, as if they were its oldest pods. */
static void choose_from_members(struct chooser *chooser, const struct group *group)
{
    const struct job_record *job = kueue_job_of_group(group);
    struct vote votes[NOTE_HONOURED_COUNT] = {0};
    struct map unhonoured = {0};

    for (size_t i = 0; job && i < job->set_count; i++)
        cast_votes(votes, &unhonoured, &job->sets[i].spec.notes, INT64_MIN + 1,
                   is_lone_leader(job, &job->sets[i]));
    for (size_t i = 0; i < group->members.count; i++) {
        const struct pod_record *pod = group->members.items[i];

        cast_votes(votes, &unhonoured, &pod->spec.notes,
                   pod_record_is_live(pod) ? pod->record.created : INT64_MIN, job);
    }
    for (const struct vote *vote = votes; vote < votes + NOTE_HONOURED_COUNT; vote++) {
        if (!vote->first || chooser->choices[vote->first->meaning].note)
            continue;
        choose(chooser, vote->first, FROM_GANG);
        if (vote->first->value != vote->last->value && vote->freshness > INT64_MIN &&
            !is_lenient(vote->first->meaning))
            findings_refuse(chooser->findings, "its pods disagree on %s: \"%.100s\" and \"%.100s\"",
                            vote->first->key, vote->first->value, vote->last->value);
    }
    report_all(chooser->findings, &unhonoured);
}

static const char *hold(const struct chooser *chooser, const char *text)
{
    return intern(chooser->store->strings, chooser->findings->arena, text);
}

static const char *text_of(const struct chooser *chooser, enum meaning meaning)
{
    const struct note *note = chooser->choices[meaning].note;

    return note && *note->value ? hold(chooser, note->value) : NULL;
}

/* Volcano's tiers are another way to ask for a required or a preferred level. */
static void apply_tier(const struct chooser *chooser, struct gang_rules *rules)
{
    const struct choice *mode = &chooser->choices[NOTE_TIER_MODE];
    const struct choice *tier = &chooser->choices[NOTE_TIER];
    bool hard = !text_of(chooser, NOTE_TIER_MODE) || mode->number;
    const struct choice *own = &chooser->choices[hard ? NOTE_REQUIRED : NOTE_PREFERRED];
    const char *level = text_of(chooser, NOTE_TIER_NAME);

    if (level && text_of(chooser, NOTE_TIER))
        findings_refuse(chooser->findings, "it gives both a highest tier and a tier's name");
    if (!level && text_of(chooser, NOTE_TIER))
        level = hold(chooser, levels_name_of_tier(&chooser->store->levels, (int)tier->number));
    if (!level)
        return;
    if (own->note && own->source == FROM_GANG)
        findings_warn(chooser->findings, "%s replaces its highest tier", own->note->key);
    else if (hard)
        rules->required = level;
    else
        rules->preferred = level;
}

static void apply_pin(const struct chooser *chooser, struct gang_rules *rules)
{
    const char *pin = text_of(chooser, NOTE_PIN);
    const char *equals = pin ? strchr(pin, '=') : NULL;

    if (!equals)
        return;
    rules->pin_level =
        hold(chooser, arena_strndup(chooser->findings->arena, pin, (size_t)(equals - pin)));
    rules->pin_domain = hold(chooser, equals + 1);
}

static void check_pairs(const struct chooser *chooser, struct gang_rules *rules)
{
    if (rules->segment_size && !rules->segment_level)
        findings_refuse(chooser->findings,
                        NOTE_PREFIX "segment-size needs " NOTE_PREFIX "segment-level");
    if (rules->segment_level && !rules->segment_size &&
        chooser->choices[NOTE_SEGMENT_LEVEL].source == FROM_GANG)
        findings_refuse(chooser->findings,
                        NOTE_PREFIX "segment-level needs " NOTE_PREFIX "segment-size");
    if (!rules->segment_size)
        rules->segment_level = NULL;
    if (rules->patience && !rules->preferred && !text_of(chooser, NOTE_PREFERRED_LABEL) &&
        chooser->choices[NOTE_PATIENCE].source == FROM_GANG)
        findings_warn(chooser->findings, NOTE_PREFIX
                      "topology-patience has no effect without " NOTE_PREFIX "topology-preferred");
}

static struct gang_rules make_rules(const struct chooser *chooser)
{
    struct gang_rules rules = {
        .required = text_of(chooser, NOTE_REQUIRED),
        .required_label = text_of(chooser, NOTE_REQUIRED_LABEL),
        .preferred = text_of(chooser, NOTE_PREFERRED),
        .patience = chooser->choices[NOTE_PATIENCE].number,
        .segment_size = (int)chooser->choices[NOTE_SEGMENT_SIZE].number,
        .segment_level = text_of(chooser, NOTE_SEGMENT_LEVEL),
        .spread = text_of(chooser, NOTE_SPREAD),
        .exclusive = chooser->choices[NOTE_EXCLUSIVE].number,
    };

    apply_tier(chooser, &rules);
    apply_pin(chooser, &rules);
    check_pairs(chooser, &rules);
    return rules;
}

/* Returns the limit that Muster enforces. A default is for gangs that have none of any kind. */
static int64_t choose_limit(const struct chooser *chooser, bool ends_anyway)
{
    const struct choice *own = &chooser->choices[NOTE_LIMIT];
    const struct choice *kueue = &chooser->choices[NOTE_KUEUE_LIMIT];
    const struct choice *fallback = &chooser->choices[NOTE_DEFAULT_LIMIT];

    if (own->number && own->source == FROM_GANG)
        return time_earlier(own->number, kueue->number * SECOND);
    if (kueue->number)
        return kueue->number * SECOND;
    if (ends_anyway)
        return 0;
    if (fallback->number && (!own->number || fallback->source < own->source))
        return fallback->number;
    return own->number;
}

static bool may_move(const struct chooser *chooser, const struct group *group)
{
    const struct choice *movable = &chooser->choices[NOTE_MOVABLE];
    const struct choice *preemptible = &chooser->choices[NOTE_PREEMPTIBLE];

    if (!movable->number)
        return false;

    bool forbidden = text_of(chooser, NOTE_PREEMPTIBLE) && !preemptible->number;
    const char *budget = budget_over(group);

    if (movable->source == FROM_GANG && forbidden)
        findings_warn(chooser->findings, NOTE_PREFIX "movable has no effect, since %s is false",
                      preemptible->note->key);
    else if (movable->source == FROM_GANG && budget)
        findings_warn(chooser->findings,
                      NOTE_PREFIX "movable has no effect, since the PodDisruptionBudget %s "
                                  "protects its pods",
                      budget);
    return !forbidden && !budget;
}

static struct gang_timing make_timing(const struct chooser *chooser, const struct group *group)
{
    struct gang_timing timing = {
        .estimate = chooser->choices[NOTE_ESTIMATE].number,
        .movable = may_move(chooser, group),
        .window = text_of(chooser, NOTE_WINDOW),
    };

    deadlines_apply(group, &timing);
    timing.limit = choose_limit(chooser, timing.run_limit);
    return timing;
}

static struct gang_manners make_manners(const struct chooser *chooser)
{
    const struct choice *checkpointed = &chooser->choices[NOTE_CHECKPOINTED];

    if (checkpointed->source != FROM_GANG)
        findings_warn(chooser->findings, "%s%s has no effect", checkpointed->note->key,
                      places[checkpointed->source]);
    return (struct gang_manners){
        .unpreemptible =
            text_of(chooser, NOTE_PREEMPTIBLE) && !chooser->choices[NOTE_PREEMPTIBLE].number,
        .grace = chooser->choices[NOTE_GRACE].number,
        .checkpointed = checkpointed->source == FROM_GANG ? checkpointed->number : 0,
    };
}

static struct kueue_notes make_kueue_notes(const struct chooser *chooser)
{
    const struct choice *choices = chooser->choices;
    const struct note *queue = choices[NOTE_QUEUE].note;
    bool is_kueues = queue && strcmp(queue->key, LABEL_KUEUE_QUEUE) == 0;

    return (struct kueue_notes){
        .queue = is_kueues ? text_of(chooser, NOTE_QUEUE) : NULL,
        .priority_class = text_of(chooser, NOTE_WORKLOAD_CLASS),
        .limit = (int)choices[NOTE_KUEUE_LIMIT].number,
        .preferred = text_of(chooser, NOTE_PREFERRED_LABEL),
        .patient = choices[NOTE_PATIENCE].note && choices[NOTE_PATIENCE].source == FROM_GANG,
        .slice_level = text_of(chooser, NOTE_SLICE_LEVEL),
        .slice_size = (int)choices[NOTE_SLICE_SIZE].number,
        .slice_constraints = text_of(chooser, NOTE_SLICE_CONSTRAINTS),
    };
}

struct ruling rules_derive(const struct group *group, const struct notes *declared,
                           struct findings *findings)
{
    struct chooser chooser = {.store = group->store, .findings = findings};
    struct notes of_namespace = namespace_notes(group->store, group->namespace);

    choose_all(&chooser, declared, FROM_GANG);
    choose_from_members(&chooser, group);

    struct choice minimum = chooser.choices[NOTE_MIN_MEMBERS];

    choose_all(&chooser, &of_namespace, FROM_NAMESPACE);
    choose_all(&chooser, &group->store->defaults, FROM_CONFIG);
    if (!minimum.note && chooser.choices[NOTE_MIN_MEMBERS].note)
        findings_warn(findings, NOTE_PREFIX "min-members on the Namespace has no effect");

    const char *queue = text_of(&chooser, NOTE_QUEUE);

    const struct choice *preemptible = &chooser.choices[NOTE_PREEMPTIBLE];
    bool claims_immunity = text_of(&chooser, NOTE_PREEMPTIBLE) && !preemptible->number &&
                           preemptible->source == FROM_GANG;

    struct kueue_notes kueue = make_kueue_notes(&chooser);

    return (struct ruling){
        .kueue = kueue,
        .unpreemptible_by = claims_immunity ? preemptible->note->key : NULL,
        .names_queue = queue,
        .rules = make_rules(&chooser),
        .timing = make_timing(&chooser, group),
        .manners = make_manners(&chooser),
        .queue = queue ? queue : "default",
        .queue_key =
            queue_join(group->store, queue && !kueue.queue ? queue : QUEUE_DEFAULT, findings),
        .min_members = minimum.number ? minimum.note : NULL,
        .minimum = (int)minimum.number,
    };
}
