#include "api/gangs/rules.h"

#include <string.h>

#include "api/gangs/choices.h"
#include "api/gangs/groups.h"
#include "api/jobs/job_kinds.h"
#include "api/pods/budgets.h"
#include "api/pods/deadlines.h"
#include "api/volcano/queues.h"
#include "base/arena.h"
#include "base/intern.h"
#include "base/timestamp.h"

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
                      source_place(checkpointed->source));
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

    choices_make(&chooser, group, declared);

    const struct choice *minimum = &chooser.choices[NOTE_MIN_MEMBERS];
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
        .min_members = minimum->number ? minimum->note : NULL,
        .minimum = (int)minimum->number,
    };
}
