/* What a Workload was given, and the checks that it then waits for. */
#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/json.h"
#include "base/json_edit.h"
#include "base/json_writer.h"
#include "base/number.h"
#include "controllers/kueue/dossier.h"

static const struct ticket_set *find_set(const struct ticket *ticket, const char *name)
{
    for (size_t i = 0; i < ticket->set_count; i++) {
        if (strcmp(ticket->sets[i].name, name) == 0)
            return &ticket->sets[i];
    }
    return NULL;
}

static const struct seating *find_seating(const struct dossier *dossier, const char *set_name)
{
    const struct progress *progress = &dossier->progress;
    const struct ticket_set *set = find_set(dossier->ticket, set_name);

    for (size_t i = 0; set && i < progress->seating_count; i++) {
        if (progress->seatings[i].role == set->spec->role)
            return &progress->seatings[i];
    }
    return NULL;
}

static bool is_among(const char *text, const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(text, texts[i]) == 0)
            return true;
    }
    return false;
}

/* Returns the flavor from which pods take `resource`, or NULL if their queue does not count it. */
static const char *flavor_of(const struct queue_facts *queue, const struct seating *seating,
                             const char *resource)
{
    for (const struct flavor_group *group = queue->groups;
         group < queue->groups + queue->group_count; group++) {
        if (!is_among(resource, group->resources, group->resource_count))
            continue;
        for (size_t i = 0; seating && i < seating->flavor_count; i++) {
            if (is_among(seating->flavors[i], group->flavors, group->flavor_count))
                return seating->flavors[i];
        }
        return group->flavors[0];
    }
    return NULL;
}

static void write_assignment(struct json_writer *json, const struct dossier *dossier,
                             const struct workload_set *set)
{
    const struct queue_facts *queue = &dossier_pool(dossier)->facts;
    const struct seating *seating = find_seating(dossier, set->name);
    const struct ticket_set *known = find_set(dossier->ticket, set->name);
    const struct amounts *requests = &(known ? known->shape : set->shape)->requests;
    const struct amount *end = requests->items + requests->count;
    int count = set->least && seating ? (int)min64(seating->count, set->count) : set->count;

    json_open_object(json, NULL);
    json_write_string(json, "name", set->name);
    json_write_int(json, "count", count);
    json_open_object(json, "flavors");
    for (const struct amount *one = requests->items; one < end; one++) {
        if (flavor_of(queue, seating, one->resource))
            json_write_string(json, one->resource, flavor_of(queue, seating, one->resource));
    }
    json_close_object(json);
    json_open_object(json, "resourceUsage");
    for (const struct amount *one = requests->items; one < end; one++) {
        if (flavor_of(queue, seating, one->resource))
            write_quantity(json, one->resource, one->resource,
                           multiply_saturating(one->value, count));
    }
    json_close_object(json);
    json_close_object(json);
}

void admission_reserve(struct dossier *dossier)
{
    const struct workload_record *workload = dossier->workload;
    const char *queue = dossier_pool(dossier)->kueue.record.name;
    const char *message = arena_printf(dossier->arena, "Quota reserved in ClusterQueue %s", queue);
    struct report *report = &dossier->report;
    struct buffer text = {0};
    struct json_writer json = {.out = &text};

    json_open_object(&json, NULL);
    json_write_string(&json, "clusterQueue", queue);
    json_open_array(&json, "podSetAssignments");
    for (size_t i = 0; i < workload->set_count; i++)
        write_assignment(&json, dossier, &workload->sets[i]);
    json_close_array(&json);
    json_close_object(&json);
    report_set(report, "admission", tree_from(dossier->arena, &text));
    report_say(report, "QuotaReserved", true, "QuotaReserved", message);
    report_retract(report, "Evicted", "QuotaReserved", message);
    report_retract(report, "Preempted", "QuotaReserved", message);
}

bool admission_is_current(const struct dossier *dossier)
{
    const struct workload_record *workload = dossier->workload;

    for (size_t i = 0; i < workload->grant_count; i++) {
        const struct grant *grant = &workload->grants[i];
        const struct seating *seating = find_seating(dossier, grant->set);

        if (seating && !is_among(grant->flavor, seating->flavors, seating->flavor_count))
            return false;
    }
    return true;
}

static bool applies(const struct check_rule *rule, const struct json *admission)
{
    const struct json *set = json_first(json_get(admission, "podSetAssignments"));

    for (; set; set = json_next(set)) {
        for (const struct json *one = json_first(json_get(set, "flavors")); one;
             one = json_next(one)) {
            if (json_string(one) && is_among(json_string(one), rule->flavors, rule->flavor_count))
                return true;
        }
    }
    return rule->flavor_count == 0;
}

static struct json *pending_check(const struct report *report, const char *name,
                                  const char *message)
{
    struct arena *arena = report->arena;
    const struct json *check = json_with_text(arena, NULL, "name", name);

    check = json_with_text(arena, check, "state", "Pending");
    check = json_with_text(arena, check, "message", message);
    return json_make_alias(arena, json_with_text(arena, check, "lastTransitionTime", report->now));
}

/* Returns whether all of them are Ready. */
static bool set_checks(struct report *report, const struct pool_record *pool)
{
    const struct json *given = json_get(report->status, "admissionChecks");
    struct json *checks = json_make(report->arena, JSON_ARRAY, NULL, 0);
    bool ready = true;

    for (size_t i = 0; i < pool->check_count; i++) {
        const char *name = pool->checks[i].name;
        const struct json *check = find_item(given, "name", name);

        if (!applies(&pool->checks[i], json_get(report->status, "admission")) ||
            find_item(checks, "name", name))
            continue;
        ready &= strcmp(text_in(check, "state"), "Ready") == 0;
        json_append(checks, NULL,
                    check ? json_make_alias(report->arena, check)
                          : pending_check(report, name, ""));
    }
    if (json_first(checks) || json_first(given))
        report_set(report, "admissionChecks", checks);
    return ready;
}

/* What runs already was started before Muster came, and is not made to wait. */
void admission_check(struct dossier *dossier)
{
    const struct pool_record *pool = dossier_pool(dossier);
    struct report *report = &dossier->report;

    if (ticket_has_bound_pod(dossier->ticket) || (pool && set_checks(report, pool)))
        report_say(report, "Admitted", true, "Admitted", "The workload is admitted");
    else
        report_say(report, "Admitted", false, "UnsatisfiedAdmissionChecks",
                   "The workload has not all checks ready");
}

void admission_withdraw(struct dossier *dossier, const char *message)
{
    struct report *report = &dossier->report;
    const struct json *given = json_get(report->status, "admissionChecks");
    struct json *checks = json_make(dossier->arena, JSON_ARRAY, NULL, 0);

    for (const struct json *one = json_first(given); one; one = json_next(one))
        json_append(checks, NULL,
                    pending_check(report, text_in(one, "name"),
                                  arena_printf(dossier->arena,
                                               "Reset to Pending after eviction. Previously: %s",
                                               text_in(one, "state"))));
    if (given)
        report_set(report, "admissionChecks", checks);
    report_set(report, "admission", NULL);
    report_say(report, "QuotaReserved", false, "Pending", message);
    report_say(report, "Admitted", false, "NoReservation", "The workload has no reservation");
    report_retract(report, "PodsReady", "WaitForStart", "Not all pods are ready or succeeded");
}
