#include "api/volcano/policies.h"

#include <limits.h>

#include "api/volcano/spec.h"
#include "base/arena.h"
#include "base/fields.h"
#include "base/json.h"

/* More than there are events and exit codes. */
#define POLICIES_MAX 512

const char *const job_event_names[] = {
    "*",          "PodFailed", "PodEvicted", "PodPending", "TaskCompleted",
    "TaskFailed", "Unknown",   "JobUpdated", NULL,
};

const char *const job_action_names[] = {
    "RestartJob",   "RestartTask", "RestartPartition", "RestartPod", "AbortJob",
    "TerminateJob", "CompleteJob", "ResumeJob",        NULL,
};

static unsigned bit_of(enum job_event event)
{
    return 1U << event;
}

/* The readers return what is wrong, or NULL. */

static const char *add_event(struct fields *fields, const char *name,
                             struct lifecycle_policy *policy)
{
    int event = word_index(name, job_event_names);

    if (event < 0)
        return arena_printf(fields->scratch, "\"%.100s\" is not an event that a policy may name",
                            name);
    policy->events |= bit_of((enum job_event)event);
    return NULL;
}

static const char *read_policy(struct fields *fields, const struct json *object,
                               struct lifecycle_policy *policy)
{
    const char *event = field_text(fields, object, "event");
    const char *action = field_text(fields, object, "action");
    const char *fault = event ? add_event(fields, event, policy) : NULL;
    const struct json *one = json_first(field_array(fields, object, "events"));
    bool has_code = json_get(object, "exitCode");

    for (; one && !fault; one = json_next(one))
        fault = add_event(fields, value_text(fields, one), policy);
    policy->exit_code = field_int(fields, object, "exitCode", INT_MIN, INT_MAX, 0);
    policy->timeout = field_duration(fields, object, "timeout", 0);
    if (fault)
        return fault;
    if (has_code == (policy->events != 0))
        return "give either events or an exitCode";
    if (has_code && policy->exit_code == 0)
        return "an exitCode of 0 is no failure";
    if (!action)
        return "action is missing";
    if (word_index(action, job_action_names) < 0)
        return arena_printf(fields->scratch, "\"%.100s\" is not an action that a policy may take",
                            action);
    policy->action = (enum job_action)word_index(action, job_action_names);
    return NULL;
}

static const char *find_clash(const struct policies *earlier, const struct lifecycle_policy *policy)
{
    unsigned named = policy->events;

    for (size_t i = 0; i < earlier->count; i++) {
        if (earlier->items[i].events & policy->events)
            return "an earlier policy has the same event";
        if (policy->exit_code && earlier->items[i].exit_code == policy->exit_code)
            return "an earlier policy has the same exitCode";
        named |= earlier->items[i].events;
    }
    return (named & bit_of(ON_ANY)) && named != bit_of(ON_ANY)
               ? "the event \"*\" cannot stand beside another"
               : NULL;
}

struct policies policies_read(struct fields *fields, const struct json *holder, const char *where,
                              struct findings *findings)
{
    static const char *const known[] = {"event", "events", "exitCode", "action", "timeout", NULL};
    const struct json *list = field_objects(fields, holder, "policies");
    size_t index = 0;

    if (json_count(list) > POLICIES_MAX) {
        fields_fail(fields, list, "there are more than %d", POLICIES_MAX);
        list = NULL;
    }

    struct lifecycle_policy *items = arena_alloc(findings->arena, json_count(list), sizeof(*items));
    struct policies policies = {.items = items};

    for (const struct json *one = json_first(list); one; one = json_next(one)) {
        const char *path = arena_printf(fields->scratch, "%s.policies[%zu]", where, index++);
        struct lifecycle_policy policy = {0};
        const char *fault = read_policy(fields, one, &policy);

        fault = fault ? fault : find_clash(&policies, &policy);
        if (fault)
            findings_refuse(findings, "%s: %s", path, fault);
        else
            items[policies.count++] = policy;
        if ((policy.events & bit_of(ON_POD_PENDING)) && !policy.timeout)
            findings_warn(findings, "%s: PodPending has no effect without a timeout", path);
        volcano_warn_of_unknown(findings, path, one, known);
    }
    return policies;
}

static bool matches(const struct lifecycle_policy *policy, enum job_event event, int exit_code)
{
    if (policy->exit_code)
        return policy->exit_code == exit_code;
    if (event == ON_POD_PENDING && !policy->timeout)
        return false;
    /* Scaling is no mishap, so only a policy that names it acts on it. */
    return (policy->events & bit_of(event)) ||
           ((policy->events & bit_of(ON_ANY)) && event != ON_JOB_UPDATED);
}

const struct lifecycle_policy *policies_find(const struct policies *of_task,
                                             const struct policies *of_job, enum job_event event,
                                             int exit_code)
{
    for (size_t i = 0; of_task && i < of_task->count; i++) {
        if (matches(&of_task->items[i], event, exit_code))
            return &of_task->items[i];
    }
    return of_job ? policies_find(of_job, NULL, event, exit_code) : NULL;
}
