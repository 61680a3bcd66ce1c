/* A life is the engine's memory of one gang: its state, its timers, and what it was promised. */
#pragma once

#include "base/heap.h"
#include "base/map.h"
#include "engine/admission.h"
#include "engine/engine.h"
#include "engine/life/berth.h"
#include "engine/life/notice.h"
#include "engine/life/seats.h"
#include "engine/refusal.h"

struct branch;
struct line;

/* Where a gang stands in the order. It is a copy, so that it cannot change under a heap. */
struct standing {
    int priority;
    int64_t queued;
    int64_t sequence;
    char *name;
};

/* Room that is held for pods that are not bound yet. */
struct attempt {
    int planned;         /* How many pods it was made for. */
    int planned_minimum; /* The gang's minimum then. */
    bool fresh;          /* It was made in this round, and can still be changed. */
    bool permitted;
    bool denied;
    bool rebuffed;    /* A node refused it since the last review. */
    bool unannounced; /* Pods were bound that no action has told of yet. */
};

/* The time in which a gang is below its minimum, but holds or has held nodes. */
struct shortfall {
    int64_t since; /* 0 while there is none. */
    int64_t deadline;
    int64_t progress_at; /* When it last came closer to being whole. */
    int most_bound;
    bool in_grace;      /* A member is terminating, and the clock stands still. */
    bool changed;       /* The gang has changed since repair last tried it. */
    bool blocked;       /* It has its pods, and lacks only room. */
    int64_t claimed_at; /* When it was first promised room that is on its way, or 0. */
    bool claiming;
    int64_t stranded_at; /* When it could not be released, for pods with no controller; or 0. */
    struct refusal refusal;
};

/* A request to checkpoint because the gang's end is near. Each new cause renews it. */
struct plea {
    int64_t time;    /* 0 while there is none. */
    int ending_pods; /* How many are on nodes that announce their end. */
    bool for_time;   /* Its time limit is near. */
};

struct life {
    char *key;
    struct gang *gang; /* NULL while the gang is away: released, and between two sets of pods. */
    enum gang_state state;
    struct standing standing;
    struct gang_record record;
    struct gang_record saved;
    bool restored; /* The record has not been held against the gang yet. */

    int64_t wake;
    size_t timer_index;
    struct line *line;
    size_t line_index;
    bool in_repair;
    struct branch *branch; /* Its queue; NULL if nobody describes any, or its own is missing. */
    bool is_working;       /* It counts among the branch's workers. */
    bool is_movable;       /* It is among the engine's movables, at this index. */
    size_t movable_index;
    bool is_holder; /* Likewise among its `holders`. */
    size_t holder_index;
    bool alone;     /* What was found for gangs like it does not hold for it. */
    bool impatient; /* No domain of its preferred level could ever hold it. */

    struct attempt attempt;
    struct shortfall shortfall;
    struct seats seats;
    struct berth berth;
    enum admission_state admission;
    struct notice notice;
    bool must_obey; /* The reminder of a notice that its own review has given. */
    struct plea plea;
    int64_t evicted_at; /* When this engine last asked for the eviction of one of its pods. */
    int64_t whole_since;
    bool warned_of_end;
    struct expected_start expected; /* While the engine `is_forecast`, if it is in line. */

    struct map departed; /* The names of members that succeeded and were deleted. */
    int departed_before; /* As many more did under an earlier leader. */

    struct list shunned; /* Nodes that refused it. */
    int64_t shunned_until;
    int rebuffs;
    enum cause cause; /* Why it was last stopped. */
    char *setback;    /* Why its last attempt failed, or NULL. */
};

/* Returns an empty heap for the engine's timers. */
struct heap life_timers(void);

/* Returns an empty heap for the engine's holders. */
struct heap life_holders(void);

/* Returns the life with this key, which is new and has no gang if there was none. */
struct life *life_get(struct engine *engine, const char *key);

/* Gives back all room that the life holds, and frees it. */
void life_destroy(struct engine *engine, struct life *life);

/* Takes the life out of its line, and off every other list that a round goes through. */
void life_withdraw(struct engine *engine, struct life *life);

/* Files the life among the holders, if it has room that another gang might take. */
void life_file_as_holder(struct engine *engine, struct life *life);

/* Has the life reviewed at `time`, unless it is to be sooner. */
void life_wake_by(struct engine *engine, struct life *life, int64_t time);

/* Cancels its wake-up. */
void life_sleep(struct engine *engine, struct life *life);

/* Asks for its record to be kept, if that has changed and is worth keeping. */
void life_save(struct engine *engine, struct life *life);

/* Replaces one of the life's records, and holds the strings of the new one. */
void life_set_record(struct engine *engine, struct gang_record *record, struct gang_record value);

/* Notes what a gang that has nodes runs as, which its owner cannot take back. */
void life_freeze(struct engine *engine, struct life *life);

/* Returns whether the gang says that it may be preempted, or said so when it started. */
bool life_is_preemptible(const struct life *life);

/* Returns the time before which a gang that was evicted evicts nobody, or 0. */
int64_t life_rests_until(const struct life *life);

/* Remembers, for messages, why its attempt failed. */
void life_set_back(struct life *life, const char *why);

/* Forgets which nodes refused it. */
void life_forgive_nodes(struct engine *engine, struct life *life);

/* Forgets that it has started: what it held, was admitted with and was owed. */
void life_start_over(struct engine *engine, struct life *life);

/* Returns how long the gang waits after its next failure. */
int64_t life_next_back_off(const struct engine *engine, const struct life *life);

/* Counts a failure, and starts the back-off. */
void life_back_off(struct engine *engine, struct life *life);

/* Orders two lives by priority and then by age. A list_order. */
int life_compare(const void *a, const void *b);
