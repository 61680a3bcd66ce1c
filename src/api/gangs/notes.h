/* Notes: the annotations that steer a gang, Muster's own and the like of other systems. An object
 * keeps them as text, since a value that cannot be read is the fault of the gang that it applies
 * to, and of no other. One table says how each is spelled, and whether Muster honours it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct arena;
struct config;
struct error;
struct reading;
struct strings;

#define NOTE_PREFIX "muster.dev/"

/* What a note is taken for. Several keys may mean the same. */
enum meaning {
    NOTE_REQUIRED,
    NOTE_REQUIRED_LABEL,
    NOTE_PREFERRED,
    NOTE_PATIENCE,
    NOTE_SEGMENT_SIZE,
    NOTE_SEGMENT_LEVEL,
    NOTE_PIN,
    NOTE_SPREAD,
    NOTE_EXCLUSIVE,
    NOTE_MIN_MEMBERS,
    NOTE_QUEUE,
    NOTE_TIER_MODE,
    NOTE_TIER,
    NOTE_TIER_NAME,
    NOTE_LIMIT,
    NOTE_KUEUE_LIMIT,
    NOTE_DEFAULT_LIMIT,
    NOTE_ESTIMATE,
    NOTE_MOVABLE,
    NOTE_PREEMPTIBLE,
    NOTE_GRACE,
    NOTE_CHECKPOINTED,
    NOTE_WINDOW,
    NOTE_PREFERRED_LABEL,
    NOTE_SLICE_LEVEL,
    NOTE_SLICE_SIZE,
    NOTE_SLICE_CONSTRAINTS,
    NOTE_SET_GROUP,
    NOTE_WORKLOAD_CLASS,
    NOTE_ACCESS, /* The guards, from here on. */
    NOTE_MAX_SIZE,
    NOTE_MAX_PRIORITY,
    NOTE_NON_PREEMPTIBLE,
    NOTE_QUEUES,
    NOTE_MAX_LIMIT,
    NOTE_HONOURED_COUNT,

    NOTE_NEGLECTED = NOTE_HONOURED_COUNT, /* Known and not honoured; the gang runs without it. */
    NOTE_UNKNOWN,
};

#define NOTE_FIRST_GUARD NOTE_ACCESS
#define NOTE_LAST_GUARD NOTE_MAX_LIMIT

enum syntax {
    SYNTAX_TEXT,
    SYNTAX_DURATION,
    SYNTAX_LIMIT, /* A duration above zero. */
    SYNTAX_TIME,
    SYNTAX_COUNT,   /* A whole number above zero. */
    SYNTAX_NUMBER,  /* Zero too. */
    SYNTAX_INTEGER, /* Below zero too. */
    SYNTAX_BOOL,
    SYNTAX_PERMISSION,
    SYNTAX_PIN,
    SYNTAX_MODE,
};

struct note {
    const char *key; /* Interned, as the value is. */
    const char *value;
    enum meaning meaning;
    enum syntax syntax;
};

/* A zeroed set is empty. Where two notes mean the same, the first counts. */
struct notes {
    const struct note *items;
    size_t count;
};

/* Returns the notes among an object's annotations and labels. */
struct notes notes_read(const struct reading *reading);

/* Adds a note that the object gives as a field, unless its value is NULL. `note.key` names that
 * field, and neither of its strings need be interned. */
void notes_add(const struct reading *reading, struct notes *notes, struct note note);

/* Returns the notes in `gangs.defaults`, held by `arena`. */
struct notes notes_from_config(struct strings *strings, struct arena *arena,
                               const struct config *config);

/* Returns the first note with this meaning, or NULL. */
const struct note *notes_find(const struct notes *notes, enum meaning meaning);

/* Returns the note that this key and value make. It borrows both. */
struct note note_of(const char *key, const char *value);

/* Reads a note's value: milliseconds, a number, or 1 for true, "allowed" and "hard". An error
 * quotes it. */
int note_parse(const struct note *note, int64_t *number, struct error *err);
