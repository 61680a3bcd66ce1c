/* Guards: the limits that an operator sets on a namespace's gangs, and the one place that says
 * whether a gang keeps to them. The webhook refuses what does not, and the store has it wait as
 * NotAllowed. They are read from the Namespace, else from the config, and never from a gang. */
#pragma once

#include "api/gangs/notes.h"

struct gang_facts;
struct store;

#define GUARD_COUNT (NOTE_LAST_GUARD - NOTE_FIRST_GUARD + 1)

/* What a gang asks for. Zeroed, it asks for nothing that is known. */
struct ask {
    int minimum;
    int segment; /* The pods of its largest segment, slice or subgroup; 0 if it has none. */
    int size;    /* The most pods that it has or would have at once. */
    bool has_priority;
    int priority;              /* The highest of its group's and its pods'. */
    const char *queue;         /* NULL while pods that are yet to come may name one. */
    const char *unpreemptible; /* The key by which it says so itself, or NULL. */
    int64_t duration; /* How long it may run, or TIME_NEVER; 0 while pods may yet give a limit. */
};

struct guard {
    const struct note *note; /* NULL if it is not set, is turned off, or cannot be read. */
    int64_t number;
    bool of_namespace;
};

/* It borrows from the store, and lasts until the next sync. */
struct guards {
    struct guard each[GUARD_COUNT]; /* In the order of enum meaning. */
    bool any;
    int protected_priority;
};

struct breach {
    const char *message; /* Names the value, the rule and its limit. NULL if there is no breach. */
    bool of_namespace;   /* The rule is the Namespace's own, and not the config's. */
};

/* Returns whether notes with this meaning are guards. */
bool meaning_is_guard(enum meaning meaning);

/* Returns the guards of a namespace. */
struct guards guards_of(const struct store *store, const char *namespace);

/* Returns the first guard that `ask` breaks more than `before` did, which may be zeroed. */
struct breach guards_judge(const struct guards *guards, const struct ask *ask,
                           const struct ask *before, struct arena *arena);

/* Takes from a gang's facts what it may not have, for one that already runs is not stopped. */
void guards_confine(const struct guards *guards, const struct ask *ask, struct gang_facts *facts);
