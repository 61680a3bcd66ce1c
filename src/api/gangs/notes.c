#include "api/gangs/notes.h"

#include <limits.h>
#include <string.h>
#include <strings.h>

#include "api/config.h"
#include "api/gangs/status.h"
#include "api/pods/checkpoints.h"
#include "api/record.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/intern.h"
#include "base/json.h"
#include "base/timestamp.h"

#define VOLCANO "volcano.sh/"
#define KUEUE "kueue.x-k8s.io/"

/* How many unknown keys of one object are reported. */
enum {
    UNKNOWN_MAX = 8
};

static const struct {
    const char *key;
    enum meaning meaning;
    enum syntax syntax;
} known[] = {
    {NOTE_PREFIX "topology-required", NOTE_REQUIRED, SYNTAX_TEXT},
    {NOTE_PREFIX "topology-preferred", NOTE_PREFERRED, SYNTAX_TEXT},
    {NOTE_PREFIX "topology-patience", NOTE_PATIENCE, SYNTAX_DURATION},
    {NOTE_PREFIX "segment-size", NOTE_SEGMENT_SIZE, SYNTAX_COUNT},
    {NOTE_PREFIX "segment-level", NOTE_SEGMENT_LEVEL, SYNTAX_TEXT},
    {NOTE_PREFIX "pin", NOTE_PIN, SYNTAX_PIN},
    {NOTE_PREFIX "spread", NOTE_SPREAD, SYNTAX_TEXT},
    {NOTE_PREFIX "exclusive", NOTE_EXCLUSIVE, SYNTAX_BOOL},
    {NOTE_PREFIX "min-members", NOTE_MIN_MEMBERS, SYNTAX_COUNT},
    {NOTE_PREFIX "time-limit", NOTE_LIMIT, SYNTAX_LIMIT},
    {NOTE_PREFIX "preemptible", NOTE_PREEMPTIBLE, SYNTAX_BOOL},
    {NOTE_PREFIX "checkpoint-grace", NOTE_GRACE, SYNTAX_DURATION},
    {NOTE_PREFIX "last-checkpoint", NOTE_CHECKPOINTED, SYNTAX_TIME},
    {NOTE_PREFIX "movable", NOTE_MOVABLE, SYNTAX_BOOL},
    {NOTE_PREFIX "reservation", NOTE_WINDOW, SYNTAX_TEXT},
    {NOTE_PREFIX "max-gang-size", NOTE_MAX_SIZE, SYNTAX_NUMBER},
    {NOTE_PREFIX "gangs", NOTE_ACCESS, SYNTAX_PERMISSION},
    {NOTE_PREFIX "non-preemptible", NOTE_NON_PREEMPTIBLE, SYNTAX_PERMISSION},
    {NOTE_PREFIX "max-priority", NOTE_MAX_PRIORITY, SYNTAX_INTEGER},
    {NOTE_PREFIX "queues", NOTE_QUEUES, SYNTAX_TEXT},
    {NOTE_PREFIX "max-time-limit", NOTE_MAX_LIMIT, SYNTAX_LIMIT},
    {NOTE_PREFIX "default-time-limit", NOTE_DEFAULT_LIMIT, SYNTAX_LIMIT},

    {"scheduling." VOLCANO "queue-name", NOTE_QUEUE, SYNTAX_TEXT},
    {"scheduling." VOLCANO "group-min-member", NOTE_MIN_MEMBERS, SYNTAX_COUNT},
    {VOLCANO "network-topology-mode", NOTE_TIER_MODE, SYNTAX_MODE},
    {VOLCANO "network-topology-highest-tier", NOTE_TIER, SYNTAX_NUMBER},
    {VOLCANO "preemptable", NOTE_PREEMPTIBLE, SYNTAX_BOOL},
    {VOLCANO "cooldown-time", NOTE_NEGLECTED, SYNTAX_TEXT},
    {VOLCANO "sla-waiting-time", NOTE_NEGLECTED, SYNTAX_TEXT},
    {VOLCANO "jdb-min-available", NOTE_NEGLECTED, SYNTAX_TEXT},
    {VOLCANO "jdb-max-unavailable", NOTE_NEGLECTED, SYNTAX_TEXT},
    {VOLCANO "numa-topology-policy", NOTE_NEGLECTED, SYNTAX_TEXT},
    {VOLCANO "task-topology-affinity", NOTE_NEGLECTED, SYNTAX_TEXT},
    {VOLCANO "task-topology-anti-affinity", NOTE_NEGLECTED, SYNTAX_TEXT},
    {VOLCANO "task-topology-task-order", NOTE_NEGLECTED, SYNTAX_TEXT},

    {"pod-group.scheduling.sigs.k8s.io/min-available", NOTE_NEGLECTED, SYNTAX_TEXT},

    {KUEUE "queue-name", NOTE_QUEUE, SYNTAX_TEXT},
    {KUEUE "pod-group-total-count", NOTE_MIN_MEMBERS, SYNTAX_COUNT},
    {KUEUE "job-min-parallelism", NOTE_MIN_MEMBERS, SYNTAX_COUNT},
    {KUEUE "podset-required-topology", NOTE_REQUIRED_LABEL, SYNTAX_TEXT},
    {KUEUE "podset-preferred-topology", NOTE_PREFERRED_LABEL, SYNTAX_TEXT},
    {KUEUE "podset-slice-required-topology", NOTE_SLICE_LEVEL, SYNTAX_TEXT},
    {KUEUE "podset-slice-size", NOTE_SLICE_SIZE, SYNTAX_COUNT},
    {KUEUE "podset-slice-required-topology-constraints", NOTE_SLICE_CONSTRAINTS, SYNTAX_TEXT},
    {KUEUE "podset-group-name", NOTE_SET_GROUP, SYNTAX_TEXT},
    {KUEUE "priority-class", NOTE_WORKLOAD_CLASS, SYNTAX_TEXT},
    {KUEUE "prebuilt-workload-name", NOTE_NEGLECTED, SYNTAX_TEXT},
    {KUEUE "job-completions-equal-parallelism", NOTE_NEGLECTED, SYNTAX_TEXT},
    {KUEUE "pod-group-fast-admission", NOTE_NEGLECTED, SYNTAX_TEXT},
    {KUEUE "retriable-in-group", NOTE_NEGLECTED, SYNTAX_TEXT},
    {KUEUE "elastic-job", NOTE_NEGLECTED, SYNTAX_TEXT},
    {KUEUE "podset-topology-spreading", NOTE_NEGLECTED, SYNTAX_TEXT},
    {KUEUE "max-exec-time-seconds", NOTE_KUEUE_LIMIT, SYNTAX_COUNT},
};

/* What Muster writes is no news to it. */
static const char *const written[] = {ANNOTATION_PLACEMENT,
                                      ANNOTATION_SUSPENDED,
                                      ANNOTATION_ENDED,
                                      ANNOTATION_BOUND_AT,
                                      ANNOTATION_CHECKPOINT_REQUESTED,
                                      NULL};

struct note note_of(const char *key, const char *value)
{
    for (size_t i = 0; i < ARRAY_LEN(known); i++) {
        if (key[0] == known[i].key[0] && strcmp(key, known[i].key) == 0)
            return (struct note){key, value, known[i].meaning, known[i].syntax};
    }
    return (struct note){key, value, NOTE_UNKNOWN, SYNTAX_TEXT};
}

static struct note held(struct strings *strings, struct arena *arena, struct note note)
{
    note.key = intern(strings, arena, note.key);
    note.value = intern(strings, arena, note.value);
    return note;
}

void notes_add(const struct reading *reading, struct notes *notes, struct note note)
{
    if (!note.value)
        return;

    struct arena *arena = reading->record->arena;
    struct note *items = arena_alloc(arena, notes->count + 1, sizeof(*items));

    for (size_t i = 0; i < notes->count; i++)
        items[i] = notes->items[i];
    items[notes->count++] = held(reading->store->strings, arena, note);
    notes->items = items;
}

static bool is_misspelt(const char *key)
{
    return strncmp(key, NOTE_PREFIX, strlen(NOTE_PREFIX)) == 0 && word_index(key, written) < 0;
}

struct notes notes_read(const struct reading *reading)
{
    const struct json *maps[] = {reading->annotations, reading->labels};
    struct note found[2 * ARRAY_LEN(known) + UNKNOWN_MAX];
    size_t count = 0;
    size_t unknown = 0;

    for (size_t i = 0; i < ARRAY_LEN(maps); i++) {
        for (const struct json *one = json_first(maps[i]); one; one = json_next(one)) {
            struct note note = note_of(json_key(one), NULL);

            if (note.meaning == NOTE_UNKNOWN &&
                (maps[i] == reading->labels || !is_misspelt(note.key) || ++unknown > UNKNOWN_MAX))
                continue;
            note.value = value_text(reading->fields, one);
            if (count < ARRAY_LEN(found))
                found[count++] = held(reading->store->strings, reading->record->arena, note);
        }
    }
    return (struct notes){arena_copy(reading->record->arena, found, count, sizeof(*found)), count};
}

struct notes notes_from_config(struct strings *strings, struct arena *arena,
                               const struct config *config)
{
    struct note *items = arena_alloc(arena, config->gang_default_count, sizeof(*items));
    size_t count = 0;

    for (size_t i = 0; i < config->gang_default_count; i++) {
        const struct label *given = &config->gang_defaults[i];
        struct note note = note_of(arena_printf(arena, NOTE_PREFIX "%s", given->key), given->value);

        /* The others are among the config's own warnings. */
        if (note.meaning < NOTE_HONOURED_COUNT && note.meaning != NOTE_CHECKPOINTED)
            items[count++] = held(strings, arena, note);
    }
    return (struct notes){items, count};
}

const struct note *notes_find(const struct notes *notes, enum meaning meaning)
{
    for (size_t i = 0; i < notes->count; i++) {
        if (notes->items[i].meaning == meaning)
            return &notes->items[i];
    }
    return NULL;
}

static int parse_number(const char *text, int least, int64_t *number, struct error *err)
{
    if (label_number(text, number) && *number >= least && *number <= INT_MAX)
        return 0;
    return error_set(err, "\"%.100s\" is not a whole number from %d to %d", text, least, INT_MAX);
}

/* To some a limit of zero is none, and to others it is over at once. */
static int parse_limit(const char *text, int64_t *limit, struct error *err)
{
    if (duration_parse(text, limit, err) < 0)
        return -1;
    if (*limit == 0)
        return error_set(err, "\"%.100s\" is no time at all; for no limit, leave it empty", text);
    return 0;
}

static int parse_either(const char *text, const char *yes, const char *no, int64_t *number,
                        struct error *err)
{
    *number = strcasecmp(text, yes) == 0;
    if (*number || strcasecmp(text, no) == 0)
        return 0;
    return error_set(err, "\"%.100s\" is not \"%s\" or \"%s\"", text, yes, no);
}

int note_parse(const struct note *note, int64_t *number, struct error *err)
{
    const char *text = note->value;
    const char *equals = strchr(text, '=');

    *number = 0;
    switch (note->syntax) {
    case SYNTAX_DURATION:
        return duration_parse(text, number, err);
    case SYNTAX_LIMIT:
        return parse_limit(text, number, err);
    case SYNTAX_TIME:
        return timestamp_parse(text, number, err);
    case SYNTAX_COUNT:
        return parse_number(text, 1, number, err);
    case SYNTAX_NUMBER:
        return parse_number(text, 0, number, err);
    case SYNTAX_INTEGER:
        return parse_number(text, INT_MIN, number, err);
    case SYNTAX_PERMISSION:
        return parse_either(text, "allowed", "denied", number, err);
    case SYNTAX_BOOL:
        return parse_either(text, "true", "false", number, err);
    case SYNTAX_MODE:
        return parse_either(text, "hard", "soft", number, err);
    case SYNTAX_PIN:
        if (!equals || equals == text || !equals[1])
            return error_set(err, "\"%.100s\" is not LEVEL=DOMAIN, such as rack=r1", text);
        break;
    case SYNTAX_TEXT:
        break;
    }
    return 0;
}
