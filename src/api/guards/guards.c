#include "api/guards/guards.h"

#include <string.h>

#include "api/classes.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/number.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "model/gang.h"

/* One guard, held against what a gang asks for and what it asked for before. */
struct trial {
    const struct guards *guards;
    const struct guard *guard;
    const struct ask *ask;
    const struct ask *before;
    struct buffer *offence; /* Left empty if there is none. */
};

static void try_access(const struct trial *trial)
{
    int64_t allowed = max64(1, max64(trial->before->minimum, trial->before->segment));

    if (trial->guard->number)
        return;
    if (trial->ask->minimum > allowed)
        buffer_printf(trial->offence, "it is a gang of %d pods", trial->ask->minimum);
    else if (trial->ask->segment > allowed)
        buffer_printf(trial->offence, "its pods start %d at a time", trial->ask->segment);
}

static void try_size(const struct trial *trial)
{
    int size = trial->ask->size;

    if (size > max64(trial->guard->number, trial->before->size))
        buffer_printf(trial->offence, "its size is %d pod%s", size, plural(size));
}

static bool rises_above(const struct trial *trial, int64_t most)
{
    if (trial->before->has_priority)
        most = max64(most, trial->before->priority);
    return trial->ask->has_priority && trial->ask->priority > most;
}

static void try_priority(const struct trial *trial)
{
    if (rises_above(trial, trial->guard->number))
        buffer_printf(trial->offence, "its priority is %d", trial->ask->priority);
}

/* A priority in the service band is another way never to be preempted. */
static void try_preemption(const struct trial *trial)
{
    int band = trial->guards->protected_priority;

    if (trial->guard->number)
        return;
    if (trial->ask->unpreemptible && !trial->before->unpreemptible)
        buffer_printf(trial->offence, "its %s is \"false\"", trial->ask->unpreemptible);
    else if (rises_above(trial, (int64_t)band - 1))
        buffer_printf(trial->offence, "its priority is %d, and from %d up nothing is preempted",
                      trial->ask->priority, band);
}

static bool is_listed(const char *names, const char *name)
{
    static const char separators[] = ", \t\r\n";

    while (*names) {
        size_t length = strcspn(names, separators);

        if (length == strlen(name) && strncmp(names, name, length) == 0)
            return true;
        names += length + strspn(names + length, separators);
    }
    return false;
}

static void try_queue(const struct trial *trial)
{
    const char *queue = trial->ask->queue;

    if (queue && text_compare(queue, trial->before->queue) != 0 &&
        !is_listed(trial->guard->note->value, queue))
        buffer_printf(trial->offence, "its queue is \"%.253s\"", queue);
}

/* Pods that are yet to come are no excuse for giving up a limit that is there. */
static void try_duration(const struct trial *trial)
{
    int64_t before = trial->before->duration;
    int64_t duration = before && !trial->ask->duration ? TIME_NEVER : trial->ask->duration;

    if (duration <= max64(trial->guard->number, before))
        return;
    if (duration == TIME_NEVER) {
        buffer_add(trial->offence, "it has no time limit (give it " NOTE_PREFIX "time-limit)");
        return;
    }
    buffer_add(trial->offence, "its time limit is ");
    duration_write(trial->offence, duration);
}

/* In the order of enum meaning. */
static const struct {
    const char *config_key;
    void (*try)(const struct trial *trial);
} rules[GUARD_COUNT] = {
    {"gangs.access", try_access},        {"gangs.maxSize", try_size},
    {"gangs.maxPriority", try_priority}, {"gangs.nonPreemptible", try_preemption},
    {"gangs.queues", try_queue},         {"gangs.maxTimeLimit", try_duration},
};

bool meaning_is_guard(enum meaning meaning)
{
    return meaning >= NOTE_FIRST_GUARD && meaning <= NOTE_LAST_GUARD;
}

struct guards guards_of(const struct store *store, const char *namespace)
{
    struct notes own = namespace_notes(store, namespace);
    struct guards guards = {.protected_priority = store->protected_priority};
    struct error err;

    for (enum meaning meaning = NOTE_FIRST_GUARD; meaning_is_guard(meaning); meaning++) {
        const struct note *note = notes_find(&own, meaning);
        struct guard guard = {
            .note = note ? note : notes_find(&store->defaults, meaning),
            .of_namespace = note,
        };

        if (guard.note && *guard.note->value && note_parse(guard.note, &guard.number, &err) == 0) {
            guards.each[meaning - NOTE_FIRST_GUARD] = guard;
            guards.any = true;
        }
    }
    return guards;
}

struct breach guards_judge(const struct guards *guards, const struct ask *ask,
                           const struct ask *before, struct arena *arena)
{
    struct buffer message = {0};

    for (size_t i = 0; i < GUARD_COUNT; i++) {
        const struct guard *guard = &guards->each[i];

        if (guard->note)
            rules[i].try(&(struct trial){guards, guard, ask, before, &message});
        if (!guard->note || message.length == 0)
            continue;
        buffer_printf(&message, ", but %s %s is \"%.200s\"",
                      guard->of_namespace ? guard->note->key : rules[i].config_key,
                      guard->of_namespace ? "on the Namespace" : "in Muster's config",
                      guard->note->value);
        return (struct breach){buffer_finish(&message, arena), guard->of_namespace};
    }
    return (struct breach){0};
}

void guards_confine(const struct guards *guards, const struct ask *ask, struct gang_facts *facts)
{
    const struct guard *priority = &guards->each[NOTE_MAX_PRIORITY - NOTE_FIRST_GUARD];
    const struct guard *immunity = &guards->each[NOTE_NON_PREEMPTIBLE - NOTE_FIRST_GUARD];
    const struct guard *duration = &guards->each[NOTE_MAX_LIMIT - NOTE_FIRST_GUARD];

    if (priority->note)
        facts->priority = (int)min64(facts->priority, priority->number);
    if (immunity->note && !immunity->number) {
        facts->manners.unpreemptible = false;
        facts->priority = (int)min64(facts->priority, (int64_t)guards->protected_priority - 1);
    }
    /* Its owner can raise or restart an activeDeadlineSeconds, and not a limit of Muster's. */
    if (duration->note && ask->duration && ask->duration <= duration->number)
        facts->timing.limit = time_earlier(facts->timing.limit, duration->number);
}
