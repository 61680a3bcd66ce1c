/* The batch/v1 Job, whose minimum falls as its completions are reached. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "api/jobs/parts.h"
#include "base/json.h"
#include "base/number.h"

/* Returns how many indexes there are in text such as "1,3-5". */
static int64_t count_indexes(const char *text)
{
    int64_t count = 0;

    while (*text >= '0' && *text <= '9') {
        char *end = NULL;
        int64_t first = min64(strtoll(text, &end, 10), INT_MAX);
        int64_t last = *end == '-' ? min64(strtoll(end + 1, &end, 10), INT_MAX) : first;

        count += max64(last, first) - first + 1;
        text = end + (*end == ',');
    }
    return count;
}

/* Returns the completions that can still be reached, or -1 if the Job does not count them. */
static int reachable(struct fields *fields, const struct json *spec, const struct json *status)
{
    int completions = field_int(fields, spec, "completions", 0, INT_MAX, -1);
    int64_t lost = count_indexes(value_text(fields, json_get(status, "failedIndexes")));

    return completions < 0 ? -1 : (int)max64(completions - lost, 0);
}

static int width_now(struct fields *fields, const struct json *spec, const struct json *status)
{
    int parallelism = field_int(fields, spec, "parallelism", 0, INT_MAX, 1);
    int succeeded = field_int(fields, status, "succeeded", 0, INT_MAX, 0);
    int completions = reachable(fields, spec, status);

    if (completions < 0)
        return parallelism;
    return (int)min64(parallelism, max64(completions - succeeded, 0));
}

int batch_width(struct fields *fields, const struct json *spec)
{
    return width_now(fields, spec, NULL);
}

void batch_find_sets(struct set_search *search)
{
    int count = width_now(search->fields, search->spec, json_get(search->object, "status"));
    struct found_set *set =
        set_search_add(search, POD_SET_MAIN, count, search->spec, "/spec", "template");

    set->plan.suffix = "";
    set->role = NULL;
}

static bool matches_disruption(struct fields *fields, const struct json *rule)
{
    const struct json *patterns = field_objects(fields, rule, "onPodConditions");

    for (const struct json *one = json_first(patterns); one; one = json_next(one)) {
        if (strcmp(value_text(fields, json_get(one, "type")), "DisruptionTarget") == 0 &&
            (!json_get(one, "status") || json_is_true(json_get(one, "status")) ||
             strcmp(value_text(fields, json_get(one, "status")), "True") == 0))
            return true;
    }
    return false;
}

/* The first rule that matches decides, and one about exit codes may match a pod that is killed. */
static bool ignores_disruptions(const struct reading *reading)
{
    struct fields *fields = reading->fields;
    const struct json *policy = field_object(fields, reading->spec, "podFailurePolicy");
    const struct json *rule = json_first(field_objects(fields, policy, "rules"));

    for (; strcmp(value_text(fields, json_get(rule, "action")), "Ignore") == 0;
         rule = json_next(rule)) {
        if (matches_disruption(fields, rule))
            return true;
    }
    return false;
}

void batch_read(const struct reading *reading, struct job_record *job)
{
    struct declaration *declaration = &job->group.declaration;

    job_read_deadline(reading, job);
    job->completions = reachable(reading->fields, reading->spec, reading->status);
    job->ignores_disruptions = ignores_disruptions(reading);
    declaration->counts_down = job->completions >= 0;
    if (json_get(reading->spec, "scheduling"))
        findings_refuse(&declaration->findings, "spec.scheduling is not supported; use the "
                                                "annotations under " NOTE_PREFIX);
}
