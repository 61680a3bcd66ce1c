/* The engine: (model, memory, now) -> (plan, memory, wake-up time).
 *
 * It does no I/O, reads no clock and knows no dialect, so equal inputs give equal plans whoever
 * drives it. A driver changes the model, calls a round, carries out the plan's actions, and
 * reports how they went. One life cycle here owns each gang:
 *
 *     Waiting -> Preparing -> Binding -> Running -> Ended
 *        ^           |           |          |
 *        +-----------+-- Stopping <---------+
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "model/reason.h"
#include "model/settings.h"

struct arena;
struct cluster;
struct engine;
struct gang;
struct node;
struct pod;

enum gang_state {
    GANG_WAITING,
    GANG_PREPARING, /* Its room is held, and its permit is awaited. */
    GANG_BINDING,   /* Partly bound: starting, or making up for a lost member. */
    GANG_RUNNING,   /* Its minimum is bound. */
    GANG_STOPPING,
    GANG_ENDED,
};

enum cause {
    CAUSE_ROLLBACK,
    CAUSE_TIME_LIMIT, /* The gang has Ended: its pods go even if nothing would make them again. */
    CAUSE_RESERVATION,
    CAUSE_PREEMPTION,
    CAUSE_RECLAIM,
    CAUSE_DEFRAGMENTATION,
    CAUSE_REQUEUE, /* An operator has ordered it. */
    CAUSE_DRAIN,   /* Its queue is being drained. */
};

enum action_kind {
    /* Room is held for the gang's pods whose hold is HOLD_PREPARING. Settle what they need, then
     * call engine_permit() or engine_deny(). The driver owns the deadline, and must answer. */
    ACTION_PREPARE,
    /* Bind `pod` to `node`. Success needs no report: the model shows it. The room stays held until
     * then, or until engine_bind_failed(). */
    ACTION_BIND,
    /* The gang's attempt is over: forget its ACTION_PREPARE, send none of its binds that have not
     * gone out, and call engine_bind_failed() for each that is sure not to have happened. */
    ACTION_CANCEL,
    /* Ask `pod` for a checkpoint at or after `time`. Unless `deadline` is 0, it is then evicted for
     * `cause`, by that deadline at the latest. A successor may ask again, with the same time. */
    ACTION_CHECKPOINT,
    /* Take back the request to `pod`: the need has passed. */
    ACTION_REPRIEVE,
    /* Stop `pod` for `cause`, spending none of its owner's retries. Asked once for each pod. */
    ACTION_EVICT,
    /* Delete `pod` without grace: it is stuck terminating on an unreachable node. Asked once. */
    ACTION_FORCE_DELETE,
    /* Cut the grace of `pod`, which is terminating, to `max_grace`. Asked once. */
    ACTION_HURRY,
    /* Keep `record` under `key`, ahead of this plan's evictions; with no record, forget `key`. */
    ACTION_SAVE,
    /* Likewise for `figure`. Figures' keys are apart from records'. */
    ACTION_SAVE_FIGURE,

    /* The rest only tell what has happened, each with a `message`. */
    ACTION_STARTED,   /* The gang's minimum is bound, `waited` after it joined the line. */
    ACTION_CHANGED,   /* A running gang has new members: it grew, or it recovered. */
    ACTION_ENDING,    /* Its time limit is near. */
    ACTION_RELEASED,  /* The gang lets go of its nodes, for `cause`. */
    ACTION_SHRUNK,    /* It loses pods above its minimum, for `cause`. */
    ACTION_WARNED,    /* It is asked to checkpoint. */
    ACTION_SPARED,    /* It is not evicted after all. */
    ACTION_PREEMPTS,  /* Room is made for it; the message names its victims. */
    ACTION_ADMISSION, /* What engine_admission() says of it has changed. */
    ACTION_STRANDED,  /* It should let go, but some of its pods have no controller. */
    ACTION_AVOIDING,  /* `node` gets no new pods for a while. There is no gang. */
    ACTION_REJECTED,  /* The verifier refused the gang's placement, which is a bug in Muster. */
};

/* What must outlast the process about one gang. Zero is "none" in every field. */
struct gang_record {
    int admitted;     /* The minimum with which it started. */
    int succeeded;    /* Members that have succeeded, deleted ones included. */
    int failures;     /* Attempts in a row that were rolled back. */
    int64_t queued;   /* Its place in line. */
    int64_t started;  /* When its minimum was first bound. */
    int64_t retry_at; /* The end of its back-off. */
    int64_t limit;    /* The time limit that it started with, which its owner cannot raise. */
    bool ended;       /* It ran past its limit, and is not started again. */

    int64_t granted;  /* When it was let in before it had its pods. */
    int64_t claimed;  /* When gangs were first evicted for it; it has not started since. */
    int64_t asked;    /* When it was asked to checkpoint, ahead of an eviction. */
    int64_t evicted;  /* When it was last stopped to make room for another. */
    bool stopping;    /* Some of the pods that it had then may not have gone yet. */
    enum cause cause; /* Why, while it is `stopping`. */
    bool reclaimed;   /* It has been stopped for being above its queue's share. */
    bool owns_room;   /* Its room was cleared or chosen for it, so it is nobody's filler. */

    /* What it started as, which its owner cannot take back. */
    bool preemptible;
    bool movable;
    const char *queue; /* Its key. */
};

/* A number about the cluster that must outlast the process, such as a queue's past use. */
struct figure {
    int64_t value;
    int64_t time;
};

/* The pointers into the model last until the model next changes, and the rest until the next
 * round. */
struct action {
    enum action_kind kind;
    struct gang *gang;
    struct pod *pod;
    const struct node *node;
    enum cause cause;
    const struct gang *beneficiary; /* The gang that room is made for, or NULL. */
    const char *message;
    int64_t waited;
    int64_t time;
    int64_t deadline;
    const char *key;
    const struct gang_record *record;
    const struct figure *figure;
};

struct plan {
    const struct action *actions;
    size_t action_count;
    int64_t wake;    /* When to call a round if nothing changes; may be TIME_NEVER. */
    bool unfinished; /* The round yielded with its steps spent: call another at once. */
    size_t searches; /* How many gangs it looked for room for. */
    size_t searches_failed;
};

/* Returns an engine that remembers nothing. A cluster has at most one. With `snapshot`, a gang's
 * timeouts count from its start, and not from the first round that saw it. */
struct engine *engine_create(struct cluster *cluster, const struct settings *settings,
                             bool snapshot);

/* Frees the engine, and all room that it held for pods that are not bound. Accepts NULL. */
void engine_destroy(struct engine *engine);

/* Replaces the settings, from the next round on. */
void engine_configure(struct engine *engine, const struct settings *settings);

/* Gives back what an ACTION_SAVE kept. Call it before the first round. */
void engine_restore(struct engine *engine, const char *key, const struct gang_record *record);

/* Gives back what an ACTION_SAVE_FIGURE kept. Call it before the first round. */
void engine_restore_figure(struct engine *engine, const char *key, struct figure figure);

/* Returns whether anything has happened since the last round that a round should see. */
bool engine_has_news(const struct engine *engine);

/* Runs one round. `now` must not go backwards. The plan lasts until the next round. */
const struct plan *engine_round(struct engine *engine, int64_t now);

/* Answers the gang's latest ACTION_PREPARE: the next round binds, if the placement still holds. */
void engine_permit(struct engine *engine, struct gang *gang);

/* Answers it with a refusal, which `why` explains to the user. The gang gives its room back and
 * tries again: elsewhere if `node` names the one at fault, else after a back-off. */
void engine_deny(struct engine *engine, struct gang *gang, const char *node, const char *why);

/* Reports that `pod` is certainly not bound, and that no bind of it is in flight, which frees its
 * room. `why` is the refusal, after which the gang avoids that node; or NULL if none was sent. */
void engine_bind_failed(struct engine *engine, struct pod *pod, const char *why);

/* Returns a gang's state as of the last round. */
enum gang_state engine_state(const struct gang *gang);

/* Returns whether the gang was made to let go of its nodes, and has not started since. That is on
 * record before any of its pods is evicted. */
bool engine_was_stopped(const struct gang *gang);

/* Zero is "none" in every field. When a gang is sure to end is its `ends_at`. */
struct run_times {
    int64_t queued;      /* Its place in line. */
    int64_t started;     /* When its minimum was bound. */
    int64_t limit;       /* The time limit that Muster enforces, with any extension. */
    int64_t short_since; /* Since when it has been admitted, and below its minimum. */
    bool is_over;        /* It has run past that. */
};

/* Returns a gang's times as of the last round. */
struct run_times engine_run_times(const struct engine *engine, const struct gang *gang);

enum decision {
    DECISION_WAIT,
    DECISION_ADMIT,   /* Room is held for pods that are not bound yet. */
    DECISION_PREEMPT, /* It starts when pods that are on their way out have gone. */
    DECISION_RUNNING,
    DECISION_RELEASE,
};

struct explanation {
    enum decision decision;
    enum reason reason; /* Why its unbound pods wait; a running gang's surplus has one too. */
    const char *message;
};

/* Says where a gang stands, and why. Call it between a round and the next change to the model.
 * It may search, so it costs about as much as placing the gang. The message lives in `arena`. */
struct explanation engine_explain(struct engine *engine, struct gang *gang, struct arena *arena);

enum certainty {
    START_UNKNOWN,
    START_ESTIMATE,
    START_PROMISE, /* No gang that comes after it in the order will delay it. */
};

struct expected_start {
    enum certainty certainty;
    int64_t time; /* Unless it is unknown. */
    int place;    /* In line, from 1; or 0 if something other than room is in its way. */
};

/* Says when a waiting gang is expected to start. Call it between a round and the next change to the
 * model. The first call after a round costs a pass over all gangs, and the others nothing. */
struct expected_start engine_expected_start(struct engine *engine, const struct gang *gang);

/* The room that is held for the first gang that is blocked. */
struct reservation {
    const struct gang *gang; /* NULL if there is none. */
    int64_t start;           /* TIME_NEVER if it is not known, and the nodes are being drained. */
    const struct node *const *nodes; /* Each once. */
    size_t node_count;
};

/* Returns the reservation as of the last round. `gang` lasts until the model next changes, and the
 * rest until the next round. */
struct reservation engine_reservation(const struct engine *engine);

/* Returns the name that users see: "Promise". */
const char *certainty_name(enum certainty certainty);

/* Returns the name that users see: "Admit". */
const char *decision_name(enum decision decision);

/* Returns the name that users see: "Rollback". */
const char *cause_name(enum cause cause);
