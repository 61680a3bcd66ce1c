#include "api/gangs/choices.h"

#include <string.h>

#include "api/classes.h"
#include "api/gangs/groups.h"
#include "api/guards/guards.h"
#include "api/jobs/jobs.h"
#include "api/pods/pods.h"

/* What the newest pods say of one thing: the first and the last value in the alphabet. */
struct vote {
    const struct note *first;
    const struct note *last;
    int64_t freshness;
};

const char *source_place(enum source source)
{
    static const char *const places[] = {"", " on the Namespace", " in gangs.defaults"};

    return places[source];
}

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
    findings_refuse(findings, "%s%s: %s", note->key, source_place(source), err.message);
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
        findings_warn(findings, "%.100s%s %s", note->key, source_place(source),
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

void choices_make(struct chooser *chooser, const struct group *group, const struct notes *declared)
{
    struct notes of_namespace = namespace_notes(group->store, group->namespace);
    struct choice *minimum = &chooser->choices[NOTE_MIN_MEMBERS];

    choose_all(chooser, declared, FROM_GANG);
    choose_from_members(chooser, group);
    choose_all(chooser, &of_namespace, FROM_NAMESPACE);
    choose_all(chooser, &group->store->defaults, FROM_CONFIG);
    if (minimum->source == FROM_GANG)
        return;
    findings_warn(chooser->findings, NOTE_PREFIX "min-members on the Namespace has no effect");
    *minimum = (struct choice){0};
}
