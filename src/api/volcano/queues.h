/* Volcano's Queues. Each is one of the model's queues, whose key is its name. */
#pragma once

#include "api/gangs/findings.h"
#include "api/record.h"
#include "model/queue.h"

/* The Queue above all that name no other parent. It need not exist. */
#define QUEUE_ROOT "root"

/* The phases of a PodGroup, in the order of `group_phases`. */
enum {
    GROUP_PHASE_COUNT = 5
};

/* What the status of a Queue says. The texts are empty where it says nothing. */
struct queue_status {
    const char *state;
    const char *message;
    int groups[GROUP_PHASE_COUNT];
    struct amounts allocated;
};

struct queue_record {
    struct record record;
    struct queue_facts facts;       /* `parent` is NULL under the root. */
    const struct node_rules *rules; /* Where its pods may go; NULL if it does not say. */
    struct findings findings;       /* What is not honoured, to tell its gangs. */
    struct queue_status status;
    const char *bearing; /* All in it that its gangs are derived from. */
    bool heeded;         /* They were derived with this. */
};

extern const struct record_type queue_type;

/* The fields of a Queue's status that count its PodGroups. */
extern const char *const group_phases[GROUP_PHASE_COUNT];

/* Returns the key of the model's queue for a gang that names the Queue `name`, held by the arena of
 * `findings`; or NULL for the default one. A Queue that is missing stops the gang only where it is
 * Muster that keeps the Queues. Elsewhere the gang gets a warning, and the default queue. */
const char *queue_join(const struct store *store, const char *name, struct findings *findings);

/* Returns the node groups of the Queue with this key, else of its nearest parent that has any; or
 * NULL. `key` may be NULL. */
const struct node_rules *queue_node_rules(const struct store *store, const char *key);
