/* All that there is to say about one gang, as `muster explain` and the page show it. */
#pragma once

#include "engine/explain/inquiry.h"
#include "report/roll.h"
#include "report/suggestions.h"

/* Members that are alike. */
struct member_kind {
    const char *role; /* May be NULL. */
    const char *requests;
    int count;
};

struct brief {
    struct arena *arena;
    const struct roll *roll;
    struct roll_entry entry;
    struct list kinds;  /* Each a `struct member_kind`. */
    struct list placed; /* Its pods that have a node, by rank. */

    /* The rest takes an engine, and is zeroed without. */
    const char *crossing; /* "crosses 2 racks (r1, r2) in spine s1", or NULL. */
    const char *why_crossed;
    struct inquiry inquiry;
    struct reservation held;   /* If it is the gang's own, or keeps it waiting. */
    struct list ahead;         /* The entries before it in line. */
    struct queue_view *queues; /* Its own, and then each parent. */
    size_t queue_count;
    struct suggestions suggestions; /* For the caller to set. */
};

/* Looks into a gang. The brief lives in `arena`, and borrows the roll. */
struct brief brief_make(struct arena *arena, const struct roll *roll,
                        const struct roll_entry *entry);

/* Returns the name of the node of one of `placed`. */
const char *brief_node_of(const struct pod *pod);

/* Appends the brief for a terminal. */
void brief_write_text(struct buffer *out, const struct brief *brief, bool has_colour);

/* Writes its members into an open object. */
void brief_write_json(struct json_writer *json, const struct brief *brief);
