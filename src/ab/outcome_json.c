/* The outcome for a program to read. */
#include "ab/manifest.h"
#include "ab/outcome.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/json.h"
#include "base/json_writer.h"

static void write_range(struct json_writer *json, const char *key, double low, double high)
{
    json_open_array(json, key);
    json_write_double(json, NULL, low);
    json_write_double(json, NULL, high);
    json_close_array(json);
}

static void write_footprint(struct json_writer *json, const struct footprint *footprint)
{
    const struct topology *topology = footprint->topology;

    json_open_array(json, "pods");
    for (size_t i = 0; i < footprint->berth_count; i++) {
        json_open_object(json, NULL);
        json_write_string(json, "name", footprint->berths[i].pod);
        json_write_string(json, "node", footprint->berths[i].node);
        json_close_object(json);
    }
    json_close_array(json);
    json_open_object(json, "span");
    json_write_string(json, "within", topology->levels[footprint_within(footprint)].name);
    json_open_object(json, "domains");
    for (int level = topology->node_level; level > CLUSTER_LEVEL; level--)
        json_write_int(json, topology->levels[level].name,
                       (int64_t)footprint->domains[level].count);
    json_close_object(json);
    json_close_object(json);
}

static void write_timing(struct json_writer *json, const struct timing *timing)
{
    json_write_int(json, "steps", (int64_t)timing->steps);
    json_write_double(json, "medianSeconds", timing->median);
    write_range(json, "medianRange", timing->low, timing->high);
    write_range(json, "quartiles", timing->lower_quartile, timing->upper_quartile);
    json_open_array(json, "runMedians");
    for (size_t i = 0; i < timing->runs; i++)
        json_write_double(json, NULL, timing->run_medians[i]);
    json_close_array(json);
}

static void write_objects(struct json_writer *json, const struct job_manifest *manifest,
                          const struct arrangement *arrangement)
{
    struct arena *arena = arena_create();

    json_open_array(json, "objects");
    for (size_t i = 0; i < manifest->objects.count; i++) {
        const struct job_object *object = manifest->objects.items[i];
        struct buffer text = {0};

        if (!object->is_of_job)
            continue;
        json_print(&text, arrange(arena, manifest, object, arrangement));
        json_write_raw(json, NULL, buffer_finish(&text, arena));
        arena_reset(arena);
    }
    json_close_array(json);
    arena_destroy(arena);
}

static void write_judgement(struct json_writer *json, const struct outcome *outcome)
{
    static const char *const verdicts[] = {
        [AB_PLACEMENT] = "Placement",
        [AB_NOT_PLACEMENT] = "NotPlacement",
        [AB_TOO_NOISY] = "TooNoisy",
    };
    const struct judgement *judgement = &outcome->judgement;

    json_write_string(json, "verdict", outcome->has_run ? verdicts[judgement->verdict] : NULL);
    if (!outcome->has_run)
        return;
    json_write_double(json, "slowdown", judgement->slowdown);
    write_range(json, "slowdownRange", judgement->least, judgement->most);
    json_write_double(json, "threshold", judgement->threshold);
    json_write_int(json, "warmupSteps", outcome->warmup);
}

void outcome_write_json(struct buffer *out, const struct outcome *outcome)
{
    const struct job_object *job = manifest_job(outcome->manifest);
    struct json_writer json = {.out = out};

    json_open_object(&json, NULL);
    json_write_string(&json, "kind", job->kind);
    json_write_string(&json, "namespace", outcome->manifest->namespace);
    json_write_string(&json, "name", job->name);
    write_judgement(&json, outcome);
    for (enum side_id id = 0; id < SIDE_COUNT; id++) {
        json_open_object(&json, side_name(id));
        write_footprint(&json, &outcome->sides[id].footprint);
        if (outcome->has_run)
            write_timing(&json, &outcome->sides[id].timing);
        write_objects(&json, outcome->manifest, &outcome->sides[id].arrangement);
        json_close_object(&json);
    }
    json_close_object(&json);
    buffer_add(out, "\n");
}
