/* A berth is room and quota that are held for a gang before its pods can have them.
 *
 *     granted   it is let in, and its owner has yet to create its pods: until `ready_timeout`
 *     claimed   gangs were evicted for it, and their pods have yet to go
 *
 * The record says that a gang has a right to a berth, and so a successor makes one again. Such a
 * gang stands in no line: engine/arrive.h serves it ahead of all that do. */
#pragma once

#include <stdint.h>

#include "base/list.h"

struct choice;
struct demand;
struct engine;
struct hold;
struct life;
struct roster;

struct mooring {
    const char *role; /* Held; may be NULL. */
    struct hold *hold;
};

/* Zeroed, there is none. */
struct berth {
    struct mooring *places;
    size_t count;
    bool is_listed; /* Its life is among the engine's `berthed`, at this index. */
    size_t index;
    bool is_due;          /* The gang was reviewed since its last turn. */
    bool is_blocked;      /* It lacked only room then. */
    uint64_t freed_clock; /* The ledger's, then. */
    uint64_t ticket;      /* Orders its claim among those that this engine has made. */
};

/* Returns until when victims are waited for, if the wait has `begun` then. */
int64_t berth_end_of_claim(const struct engine *engine, int64_t begun);

/* Returns whether the gang was let in, and its time to come with its pods has not run out. */
bool berth_is_granted(const struct engine *engine, const struct life *life);

/* Returns whether the gang was let in on a guess, and holds nothing for that. */
bool berth_is_invited(const struct engine *engine, const struct life *life);

/* Holds the chosen room, in place of what was held. */
void berth_hold(struct engine *engine, struct life *life, const struct choice *choice,
                int64_t until);

/* Lets a gang in, holding the chosen room; or with NULL, invites it, holding nothing. */
void berth_grant(struct engine *engine, struct life *life, const struct choice *choice,
                 int64_t until);

/* Returns whether the berth is as large as what the gang's pods have turned out to need. */
bool berth_covers(const struct life *life, const struct demand *demand);

/* Gives up the places of members that have got room of their own. */
void berth_hand_over(struct engine *engine, struct life *life, const struct choice *choice);

/* Removes the holds from the ledger, but not from the berth: for use under a mark. */
void berth_lift(struct engine *engine, const struct life *life);

/* Returns the berth's nodes, as a list to free. */
struct list berth_haunts(const struct life *life);

/* Gives back the room, and keeps the right to it. */
void berth_release(struct engine *engine, struct life *life);

/* Gives back the room and the right to it, as if the gang had never been let in. */
void berth_forget(struct engine *engine, struct life *life);

/* Takes the room and the right to it away, for a cause that `why` tells. */
void berth_revoke(struct engine *engine, struct life *life, const char *why);

/* Ends a berth whose time is up. It precedes the decision on the gang's state. */
void berth_review(struct engine *engine, struct life *life);

/* Files a waiting life among the berthed, if it has a right to that, and returns whether it has. */
bool berth_join(struct engine *engine, struct life *life);

/* Has a life wait for its minimum: among the berthed if it may, and else in line. */
void berth_or_line(struct engine *engine, struct life *life, const struct roster *roster);

/* Takes it off that list, if it is on it. */
void berth_leave(struct engine *engine, struct life *life);
