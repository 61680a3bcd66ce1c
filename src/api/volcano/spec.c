#include "api/volcano/spec.h"

#include <limits.h>
#include <string.h>

#include "base/arena.h"
#include "base/fields.h"
#include "base/json.h"
#include "base/json_build.h"
#include "base/map.h"
#include "base/number.h"
#include "base/timestamp.h"

struct reader {
    struct fields *fields;
    struct findings *findings;
    struct arena *arena;
    struct map tasks; /* By name. */
};

static const char *text_or(const struct reader *reader, const struct json *object, const char *key,
                           const char *otherwise)
{
    const char *text = field_text(reader->fields, object, key);

    return text ? arena_strdup(reader->arena, text) : otherwise;
}

/* In Volcano's API a zero is a field that is not set. */
static int int_or(const struct reader *reader, const struct json *object, const char *key,
                  int least, int64_t otherwise)
{
    int number = field_int(reader->fields, object, key, least, INT_MAX, 0);

    return number ? number : (int)min64(otherwise, INT_MAX);
}

static const struct json *bounded_list(const struct reader *reader, const struct json *object,
                                       const char *key)
{
    const struct json *list = field_objects(reader->fields, object, key);

    if (json_count(list) <= VOLCANO_LIST_MAX)
        return list;
    fields_fail(reader->fields, list, "there are more than %d", VOLCANO_LIST_MAX);
    return NULL;
}

void volcano_warn_of_unknown(struct findings *findings, const char *where,
                             const struct json *object, const char *const *known)
{
    for (const struct json *one = json_first(object); json_key(one); one = json_next(one)) {
        if (word_index(json_key(one), known) < 0)
            findings_warn(findings, "%s.%.100s is not a field that Muster knows", where,
                          json_key(one));
    }
}

struct tier_rule tier_rule_read(struct fields *fields, const struct json *holder,
                                struct findings *findings)
{
    static const char *const modes[] = {"hard", "soft", NULL};
    const struct json *topology = field_object(fields, holder, "networkTopology");
    struct tier_rule rule = {
        .soft = field_word(fields, topology, "mode", modes, 0) == 1,
        .tier = field_int(fields, topology, "highestTierAllowed", 0, INT_MAX, -1),
        .name = arena_strdup(findings->arena, field_text(fields, topology, "highestTierName")),
    };

    if (rule.name && rule.tier >= 0)
        findings_refuse(findings, "it gives both a highest tier and a tier's name");
    return rule;
}

static void read_partitions(const struct reader *reader, const struct json *object,
                            struct volcano_task *task)
{
    struct fields *fields = reader->fields;
    const struct json *policy = field_object(fields, object, "partitionPolicy");

    if (!policy)
        return;

    int total = field_int(fields, policy, "totalPartitions", 1, INT_MAX, 0);

    task->partition_size = field_int(fields, policy, "partitionSize", 1, INT_MAX, 0);
    task->least_partitions = field_int(fields, policy, "minPartitions", 0, total, 0);
    task->partition_tier = tier_rule_read(fields, policy, reader->findings);
    if ((int64_t)total * task->partition_size != task->replicas)
        findings_refuse(reader->findings,
                        "task %s: replicas is %d, and must be totalPartitions (%d) times "
                        "partitionSize (%d)",
                        task->name, task->replicas, total, task->partition_size);
}

static void read_template(const struct reader *reader, const struct json *object,
                          struct volcano_task *task)
{
    const struct json *template = field_object(reader->fields, object, "template");
    const struct json *spec = field_object(reader->fields, template, "spec");

    if (!template)
        fields_fail(reader->fields, object, "template is missing");
    task->template = template ? json_pack(reader->arena, template) : "{}";
    task->hostname = text_or(reader, spec, "hostname", NULL);
    task->subdomain = text_or(reader, spec, "subdomain", NULL);
}

static void read_task(struct reader *reader, const struct json *object, struct volcano_spec *spec)
{
    static const char *const known[] = {
        "name",     "replicas",       "minAvailable", "template",        "policies",
        "maxRetry", "topologyPolicy", "dependsOn",    "partitionPolicy", NULL,
    };
    static const char *const numa[] = {"none", "best-effort", "restricted", "single-numa-node",
                                       NULL};
    struct fields *fields = reader->fields;
    size_t index = spec->task_count++;
    struct volcano_task *task = &spec->tasks[index];
    const char *where = arena_printf(fields->scratch, "spec.tasks[%zu]", index);
    int numa_policy = field_word(fields, object, "topologyPolicy", numa, 0);

    task->name = text_or(reader, object, "name", NULL);
    if (!task->name)
        task->name = arena_printf(reader->arena, "default%zu", index);
    if (map_put(&reader->tasks, task->name, task))
        fields_fail(fields, object, "another task is called \"%.100s\" too", task->name);
    task->replicas = field_int(fields, object, "replicas", 0, INT_MAX, 0);
    task->max_retry = int_or(reader, object, "maxRetry", -1, VOLCANO_RETRIES);
    task->numa_policy = numa_policy ? numa[numa_policy] : NULL;
    task->policies = policies_read(fields, object, where, reader->findings);
    read_template(reader, object, task);
    read_partitions(reader, object, task);

    int64_t in_partitions = (int64_t)task->least_partitions * task->partition_size;

    task->minimum =
        field_int(fields, object, "minAvailable", 0, task->replicas,
                  in_partitions ? (int)min64(in_partitions, task->replicas) : task->replicas);
    spec->replicas += task->replicas;
    spec->task_minima += task->minimum;
    volcano_warn_of_unknown(reader->findings, where, object, known);
}

static void read_needs(const struct reader *reader, const struct json *object,
                       struct volcano_task *task)
{
    static const char *const iterations[] = {"all", "any", NULL};
    struct fields *fields = reader->fields;
    const struct json *depends = field_object(fields, object, "dependsOn");
    const struct json *names = field_array(fields, depends, "name");

    task->needs_any = field_word(fields, depends, "iteration", iterations, 0) == 1;
    task->needs = arena_alloc(reader->arena, json_count(names), sizeof(void *));
    for (const struct json *one = json_first(names); one; one = json_next(one)) {
        const struct volcano_task *need = map_get(&reader->tasks, value_text(fields, one));

        if (need)
            task->needs[task->need_count++] = need;
        else
            findings_refuse(reader->findings, "task %s depends on \"%.100s\", which is no task",
                            task->name, value_text(fields, one));
    }
}

static void read_tasks(struct reader *reader, const struct json *object, struct volcano_spec *spec)
{
    const struct json *tasks = bounded_list(reader, object, "tasks");
    size_t index = 0;

    spec->tasks = arena_alloc(reader->arena, json_count(tasks), sizeof(*spec->tasks));
    for (const struct json *one = json_first(tasks); one; one = json_next(one))
        read_task(reader, one, spec);
    for (const struct json *one = json_first(tasks); one; one = json_next(one))
        read_needs(reader, one, &spec->tasks[index++]);
    map_clear(&reader->tasks, NULL);
}

static void read_volumes(const struct reader *reader, const struct json *object,
                         struct volcano_spec *spec)
{
    const struct json *volumes = bounded_list(reader, object, "volumes");

    spec->volumes = arena_alloc(reader->arena, json_count(volumes), sizeof(*spec->volumes));
    for (const struct json *one = json_first(volumes); one; one = json_next(one)) {
        spec->volumes[spec->volume_count++] = (struct volcano_volume){
            .path = arena_strdup(reader->arena, field_needed(reader->fields, one, "mountPath")),
            .claim_name = text_or(reader, one, "volumeClaimName", NULL),
            .claim_spec =
                json_pack(reader->arena, field_object(reader->fields, one, "volumeClaim")),
        };
    }
}

struct volcano_spec volcano_spec_read(struct fields *fields, const char *name,
                                      const struct json *spec, struct findings *findings)
{
    struct reader reader = {.fields = fields, .findings = findings, .arena = findings->arena};
    int seconds = field_int(fields, spec, "ttlSecondsAfterFinished", 0, INT_MAX, -1);
    struct volcano_spec result = {
        .scheduler = text_or(&reader, spec, "schedulerName", VOLCANO_SCHEDULER),
        .queue = text_or(&reader, spec, "queue", "default"),
        .priority_class = text_or(&reader, spec, "priorityClassName", NULL),
        .time_to_live = seconds < 0 ? TIME_NEVER : seconds * SECOND,
    };

    read_tasks(&reader, spec, &result);
    read_volumes(&reader, spec, &result);
    result.minimum = int_or(&reader, spec, "minAvailable", 0, result.task_minima);
    result.min_success = field_int(fields, spec, "minSuccess", 1, INT_MAX, 0);
    result.max_retry = int_or(&reader, spec, "maxRetry", 0, VOLCANO_RETRIES);
    result.tier = tier_rule_read(fields, spec, findings);
    result.policies = policies_read(fields, spec, "spec", findings);
    result.plugins = plugins_read(fields, spec, findings);
    volcano_spec_check(&result, name, findings);
    return result;
}

const struct volcano_task *volcano_find_task(const struct volcano_spec *spec, const char *name)
{
    for (size_t i = 0; name && i < spec->task_count; i++) {
        if (strcmp(spec->tasks[i].name, name) == 0)
            return &spec->tasks[i];
    }
    return NULL;
}
