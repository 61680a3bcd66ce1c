/* The plan for a person: what changes comes first, each gang in a few lines, and a sum at
 * the end. */
#include "base/alloc.h"
#include "base/buffer.h"
#include "base/escape.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "model/cluster.h"
#include "model/devices/device.h"
#include "model/devices/grant.h"
#include "model/ledger.h"
#include "report/plan.h"
#include "report/span.h"

#define INDENT "         "

enum {
    NODE_LINES_MAX = 12
};

static const struct {
    enum decision decision;
    const char *one;
    const char *many;
} sections[] = {
    {DECISION_ADMIT, "starts", "start"},
    {DECISION_PREEMPT, "starts when others have gone", "start when others have gone"},
    {DECISION_RELEASE, "is released", "are released"},
    {DECISION_WAIT, "waits", "wait"},
    {DECISION_RUNNING, "runs", "run"},
};

static void write_name(struct buffer *out, const struct gang *gang)
{
    escape_terminal(out, gang->facts.namespace);
    buffer_add(out, "/");
    escape_terminal(out, gang->facts.name);
}

static void write_note(struct buffer *out, const char *label, const char *text)
{
    buffer_printf(out, INDENT "%s", label);
    escape_terminal(out, text);
    buffer_add(out, "\n");
}

static const struct node *node_of(const struct list *pods, size_t index)
{
    const struct pod *pod = pods->items[index];

    return pod->node ? pod->node : pod->hold->node;
}

static void write_devices(struct buffer *out, const struct list *pods, size_t first, size_t end)
{
    struct list all = {0};
    struct list shown = {0};

    for (size_t i = first; i < end; i++) {
        const struct pod *pod = pods->items[i];

        if (pod->hold)
            hold_list_devices(pod->hold, &all);
    }
    for (size_t i = 0; i < all.count; i++) {
        if (list_has(&shown, all.items[i]))
            continue;
        buffer_add(out, list_add(&shown, all.items[i]) ? " " : ", with ");
        escape_terminal(out, device_name_in(all.items[i]));
    }
    list_free(&all);
    list_free(&shown);
}

/* One line for each run of ranks on a node. */
static void write_nodes(struct buffer *out, const struct list *pods)
{
    size_t first = 0;

    for (int lines = 0; first < pods->count && lines < NODE_LINES_MAX; lines++) {
        size_t end = first + 1;

        while (end < pods->count && node_of(pods, end) == node_of(pods, first))
            end++;
        buffer_add(out, INDENT);
        escape_terminal(out, node_of(pods, first)->name);
        buffer_add(out, ": ");
        escape_terminal(out, ((const struct pod *)pods->items[first])->facts.name);
        if (end - first > 1) {
            buffer_add(out, end - first > 2 ? " ... " : ", ");
            escape_terminal(out, ((const struct pod *)pods->items[end - 1])->facts.name);
        }
        if (end - first > 2)
            buffer_printf(out, " (%zu pods)", end - first);
        write_devices(out, pods, first, end);
        buffer_add(out, "\n");
        first = end;
    }
    if (first < pods->count)
        buffer_printf(out, INDENT "and %zu more; -o json lists every pod\n", pods->count - first);
}

static void write_outlook(struct buffer *out, const struct reservation *reservation,
                          const struct gang_report *entry)
{
    const struct expected_start *expected = &entry->expected;

    if (expected->place == 0 && expected->certainty == START_UNKNOWN)
        return;
    buffer_add(out, INDENT "start: ");
    if (expected->certainty == START_UNKNOWN) {
        buffer_add(out, "unknown");
    } else {
        buffer_add(out, expected->certainty == START_PROMISE ? "promised for " : "estimated at ");
        timestamp_write(out, expected->time);
    }
    if (reservation->gang == entry->gang) {
        buffer_printf(out, "; room is held for it on %zu node%s", reservation->node_count,
                      plural((int64_t)reservation->node_count));
    }
    buffer_add(out, "\n");
}

static void write_gang(struct buffer *out, const struct plan_report *report,
                       const struct gang_report *entry)
{
    const struct gang_facts *facts = &entry->gang->facts;
    const struct explanation *said = &entry->explanation;
    struct buffer crossing = {0};

    buffer_printf(out, "%-9s", decision_name(said->decision));
    write_name(out, entry->gang);
    buffer_add(out, ": ");
    if (said->decision == DECISION_WAIT && said->reason != REASON_NONE)
        buffer_printf(out, "%s\n" INDENT, reason_name(said->reason));
    escape_terminal(out, said->message);
    buffer_add(out, "\n");
    if (entry->pods.count && span_write_crossing(&crossing, report->cluster, entry->gang))
        write_note(out, "it ", buffer_text(&crossing));
    write_nodes(out, &entry->pods);
    write_outlook(out, &report->reservation, entry);
    for (size_t i = 0; i < facts->warning_count; i++)
        write_note(out, "warning: ", facts->warnings[i]);
    buffer_free(&crossing);
}

static void write_victim(struct buffer *out, const struct action *action, struct list *pods)
{
    buffer_printf(out, "%-9s", action->cause == CAUSE_DEFRAGMENTATION ? "Move" : "Evict");
    write_name(out, action->gang);
    buffer_printf(out, ": %s of %zu pod%s", cause_name(action->cause), pods->count,
                  plural((int64_t)pods->count));
    if (action->beneficiary) {
        buffer_add(out, ", for ");
        write_name(out, action->beneficiary);
    }
    buffer_add(out, "\n");
    if (action->kind == ACTION_CHECKPOINT) {
        buffer_add(out, INDENT "once it has checkpointed, or at ");
        timestamp_write(out, action->deadline);
        buffer_add(out, "\n");
    }
    list_sort(pods, pod_compare_rank);
    write_nodes(out, pods);
}

/* One entry for each run of a gang's pods that go for the same reason. */
static void write_evictions(struct buffer *out, const struct plan *plan)
{
    const struct action *first = NULL;
    struct list pods = {0};

    for (size_t i = 0; i < plan->action_count; i++) {
        const struct action *action = &plan->actions[i];

        if (!action_evicts(action))
            continue;
        if (first && (first->gang != action->gang || first->kind != action->kind ||
                      first->beneficiary != action->beneficiary)) {
            write_victim(out, first, &pods);
            pods.count = 0;
        }
        first = action;
        list_add(&pods, action->pod);
    }
    if (first)
        write_victim(out, first, &pods);
    list_free(&pods);
}

void plan_report_write_text(struct buffer *out, const struct plan_report *report)
{
    struct buffer sum = {0};

    write_evictions(out, report->plan);
    for (size_t s = 0; s < ARRAY_LEN(sections); s++) {
        int count = 0;

        for (size_t i = 0; i < report->gang_count; i++) {
            if (report->gangs[i].explanation.decision == sections[s].decision) {
                write_gang(out, report, &report->gangs[i]);
                count++;
            }
        }
        if (count > 0 && sum.length == 0)
            buffer_printf(&sum, "%d gang%s ", count, plural(count));
        else if (count > 0)
            buffer_printf(&sum, ", %d ", count);
        if (count > 0)
            buffer_add(&sum, count == 1 ? sections[s].one : sections[s].many);
    }
    queue_report_write_text(out, &report->queues);
    buffer_printf(out, "%s%s.\n", sum.length ? "\n" : "There are no gangs", buffer_text(&sum));
    buffer_free(&sum);
}
