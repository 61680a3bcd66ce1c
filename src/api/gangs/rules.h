/* From the notes that choices.h picks for a gang to its rules. An empty value turns a rule off. */
#pragma once

#include "api/gangs/findings.h"
#include "api/gangs/notes.h"
#include "model/gang.h"

struct group;

/* What Kueue's labels and annotations say. Texts are NULL and numbers 0 where they say nothing. */
struct kueue_notes {
    const char *queue;
    const char *priority_class;
    int limit;             /* In seconds. */
    const char *preferred; /* A node label, as `slice_level` is. */
    bool patient;          /* The gang itself gives a topology-patience. */
    const char *slice_level;
    int slice_size;
    const char *slice_constraints;
};

struct ruling {
    struct kueue_notes kueue;
    struct gang_rules rules;
    struct gang_timing timing;
    struct gang_manners manners;  /* But for `meek`, which is not a matter of notes. */
    const char *unpreemptible_by; /* The key by which the gang itself says so, or NULL. */
    bool names_queue;
    const char *queue;
    const char *queue_key;
    const struct note *min_members; /* From the group object or the pods; may be NULL. */
    int minimum;                    /* Its value, or 0. */
};

/* Returns what the notes say, given those of the group object. Strings are held by the arena of
 * `findings`, to which it adds. */
struct ruling rules_derive(const struct group *group, const struct notes *declared,
                           struct findings *findings);
