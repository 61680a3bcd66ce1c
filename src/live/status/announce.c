#include "live/status/announce.h"

#include "api/store.h"
#include "base/buffer.h"
#include "base/log.h"
#include "engine/engine.h"
#include "live/status/events.h"
#include "live/term.h"
#include "model/cluster.h"
#include "model/ledger.h"
#include "report/metrics.h"
#include "report/span.h"

static const struct announcement {
    const char *what;
    const char *event_reason;
    enum log_level level;
    enum counter counter; /* COUNTER_COUNT for none. */
} announcements[] = {
    [ACTION_STARTED] = {"a gang started", "GangStarted", LOG_INFO, COUNTER_COUNT},
    [ACTION_CHANGED] = {"a gang has new members", "GangChanged", LOG_INFO, COUNTER_COUNT},
    [ACTION_ENDING] = {"a gang is near its time limit", "TimeLimitNear", LOG_WARNING,
                       COUNTER_COUNT},
    [ACTION_RELEASED] = {"released a gang", "GangReleased", LOG_WARNING, COUNT_RELEASES},
    [ACTION_SHRUNK] = {"shrank a gang", "GangShrunk", LOG_WARNING, COUNTER_COUNT},
    [ACTION_WARNED] = {"asked a gang to checkpoint", "CheckpointRequested", LOG_WARNING,
                       COUNTER_COUNT},
    [ACTION_SPARED] = {"called off an eviction", "EvictionCalledOff", LOG_INFO, COUNTER_COUNT},
    [ACTION_PREEMPTS] = {"making room for a gang", "Preempting", LOG_INFO, COUNTER_COUNT},
    [ACTION_STRANDED] = {"a gang is stranded", "GangStranded", LOG_WARNING, COUNT_STRANDED},
    [ACTION_AVOIDING] = {"avoiding a node", "NodeAvoided", LOG_WARNING, COUNT_NODES_AVOIDED},
    [ACTION_REJECTED] = {"the verifier refused a placement, which is a bug", "PlacementRejected",
                         LOG_ERROR, COUNT_PLACEMENTS_REJECTED},
};

static void log_action(const struct term *term, enum log_level level, const char *what,
                       const struct action *action)
{
    const struct gang_facts *gang = action->gang ? &action->gang->facts : NULL;
    const struct pod_facts *pod = action->pod ? &action->pod->facts : NULL;
    const struct gang_facts *other = action->beneficiary ? &action->beneficiary->facts : NULL;
    bool has_cause = action->kind == ACTION_RELEASED || action->kind == ACTION_EVICT ||
                     action->kind == ACTION_SHRUNK;

    log_write(term->replica.log, level, what, "namespace", gang ? gang->namespace : NULL, "gang",
              gang ? gang->name : NULL, "pod", pod ? pod->name : NULL, "node",
              action->node ? action->node->name : NULL, "cause",
              has_cause ? cause_name(action->cause) : NULL, "for", other ? other->name : NULL,
              "detail", action->message, NULL);
}

static void announce_crossing(struct term *term, const struct gang *gang)
{
    struct buffer text = {0};

    buffer_add(&text, "The gang ");
    if (span_write_crossing(&text, term->replica.cluster, gang))
        events_add_for_gang(term->events, gang, EVENT_NORMAL, "TopologyCrossed",
                            buffer_text(&text));
    buffer_free(&text);
}

void announce(struct term *term, const struct action *action)
{
    const struct announcement *row = &announcements[action->kind];
    const struct gang *gang = action->gang;
    enum event_type type = row->level == LOG_INFO ? EVENT_NORMAL : EVENT_WARNING;
    bool is_placement = action->kind == ACTION_STARTED || action->kind == ACTION_CHANGED;

    /* A change of admission shows in the gang's status. */
    if (!row->what)
        return;
    if (row->counter != COUNTER_COUNT)
        term->replica.metrics->counters[row->counter]++;
    if (!gang) {
        /* A node's name as its UID is what `kubectl describe node` looks for. */
        const char *name = action->node->name;
        struct object_ref node = {&kinds[KIND_NODE], NULL, name, name, "", NULL};

        log_action(term, row->level, row->what, action);
        events_add(term->events, &node, type, row->event_reason, action->message);
        return;
    }
    if (action->kind == ACTION_STARTED)
        metrics_add_wait(term->replica.metrics, gang->facts.minimum, action->waited);
    /* For a lone pod, the bind has said it all. */
    if (is_placement && gang->pods.count == 1 && !store_gang_ref(gang).kind)
        return;
    log_action(term, row->level, row->what, action);
    events_add_for_gang(term->events, gang, type, row->event_reason, action->message);
    if (is_placement)
        announce_crossing(term, gang);
}

static void log_placement(const struct term *term, struct gang *gang)
{
    for (size_t i = 0; i < gang->pods.count; i++) {
        struct pod *pod = gang->pods.items[i];

        if (pod->hold && pod->hold->kind == HOLD_PREPARING)
            log_action(term, LOG_INFO, "would bind a pod",
                       &(struct action){.gang = gang, .pod = pod, .node = pod->hold->node});
    }
}

void announce_dry_run(struct term *term, const struct action *action)
{
    if (action->kind == ACTION_PREPARE)
        log_placement(term, action->gang);
    else if (action->kind == ACTION_EVICT)
        log_action(term, LOG_INFO, "would evict a pod", action);
    else if (action->kind == ACTION_FORCE_DELETE)
        log_action(term, LOG_INFO, "would force-delete a pod", action);
    else if (action->kind == ACTION_HURRY)
        log_action(term, LOG_INFO, "would shorten a pod's termination grace", action);
    else if (action->kind == ACTION_RELEASED)
        log_action(term, LOG_INFO, "would release a gang", action);
    else if (action->kind == ACTION_SHRUNK)
        log_action(term, LOG_INFO, "would shrink a gang", action);
    else if (action->kind == ACTION_WARNED)
        log_action(term, LOG_INFO, "would ask a gang to checkpoint", action);
    else if (action->kind == ACTION_PREEMPTS)
        log_action(term, LOG_INFO, "would make room for a gang", action);
    else if (action->kind >= ACTION_STARTED)
        announce(term, action);
}
