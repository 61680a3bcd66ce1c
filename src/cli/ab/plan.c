/* Chooses the nodes of both runs: the job is put into the world, and the engine places it. */
#include <string.h>

#include "ab/manifest.h"
#include "api/nodes/levels.h"
#include "api/store.h"
#include "base/arena.h"
#include "base/error.h"
#include "base/map.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/ab/parts.h"
#include "engine/engine.h"
#include "model/cluster.h"
#include "model/ledger.h"

#define LABEL_PRODUCT "nvidia.com/gpu.product"

static int put_objects(struct experiment *experiment, const struct arrangement *arrangement,
                       struct error *err)
{
    const struct job_manifest *manifest = experiment->manifest;
    struct arena *scratch = arena_create();
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < manifest->objects.count; i++, arena_reset(scratch)) {
        const struct job_object *object = manifest->objects.items[i];
        const struct kind *kind = kind_find(object->api_version, object->kind);

        if (kind && kind->type && !object->is_borrowed)
            rc = store_put(experiment->world.store, kind,
                           arrange(scratch, manifest, object, arrangement), err);
    }
    arena_destroy(scratch);
    return rc;
}

static bool has_label(const struct experiment *experiment, const struct pod *pod, const char *key)
{
    return text_compare(labels_find(&pod->facts.labels, key), experiment->id) == 0;
}

/* A gang that is Invalid may have been given no pods. */
static bool is_of_job(const struct experiment *experiment, const struct gang *gang)
{
    if (gang->pods.count > 0)
        return has_label(experiment, gang->pods.items[0], LABEL_AB_RUN);
    return strcmp(gang->facts.namespace, experiment->manifest->namespace) == 0 &&
           strcmp(gang->facts.name, manifest_job(experiment->manifest)->name) == 0;
}

static struct gang *find_gang(const struct experiment *experiment, struct error *err)
{
    const struct list *gangs = &experiment->world.cluster->gangs;
    const struct job_object *job = manifest_job(experiment->manifest);
    struct gang *found = NULL;
    int count = 0;

    for (size_t i = 0; i < gangs->count; i++) {
        if (is_of_job(experiment, gangs->items[i])) {
            found = gangs->items[i];
            count++;
        }
    }
    if (count == 0)
        error_set(err, "the %s %s makes no gang that Muster knows how to place", job->kind,
                  job->name);
    if (count > 1)
        error_set(err,
                  "the manifest makes %d gangs, and only one can be compared; give one job, "
                  "or pods with the label muster.dev/gang",
                  count);
    return count == 1 ? found : NULL;
}

/* Fails unless every pod has a place, since both runs must have the same GPUs. */
static int measure(struct experiment *experiment, const struct gang *gang,
                   struct footprint *footprint, struct error *err)
{
    struct arena *arena = experiment->arena;
    struct list pods = {arena_copy(arena, gang->pods.items, gang->pods.count, sizeof(void *)),
                        gang->pods.count, gang->pods.count};
    struct berth *berths = arena_alloc(arena, pods.count, sizeof(*berths));
    size_t count = 0;

    list_sort(&pods, pod_compare_rank);
    for (size_t i = 0; i < pods.count; i++) {
        const struct pod *pod = pods.items[i];

        if (!pod->hold)
            return error_set(err,
                             "there is room now for the job's minimum, but not for all its "
                             "%zu pods",
                             pods.count);
        if (has_label(experiment, pod, LABEL_AB_PINNED))
            berths[count++] =
                (struct berth){arena_strdup(arena, pod->facts.name), pod->hold->node->name};
    }
    if (count == 0)
        return error_set(err, "the job has no pods");
    *footprint = footprint_of(arena, experiment->world.cluster, berths, count);
    return 0;
}

static enum exit_status place(struct experiment *experiment, struct side *side, struct error *err)
{
    struct world *world = &experiment->world;

    engine_destroy(world->engine);
    world->engine = NULL;
    if (put_objects(experiment, &side->arrangement, err) < 0)
        return EXIT_BAD_INPUT;
    store_sync(world->store);
    world_decide(world);

    struct gang *gang = find_gang(experiment, err);

    if (!gang)
        return EXIT_BAD_INPUT;

    struct explanation said = engine_explain(world->engine, gang, experiment->arena);

    if (said.decision == DECISION_ADMIT)
        return measure(experiment, gang, &side->footprint, err) < 0 ? EXIT_FAILED : EXIT_DONE;
    error_set(err, "the job would not start now: %s: %s",
              said.reason ? reason_name(said.reason) : decision_name(said.decision), said.message);
    return said.reason == REASON_INVALID ? EXIT_BAD_INPUT : EXIT_FAILED;
}

/* Holds a job to nodes with the same values of a label as these have. Returns false, and does
 * nothing, unless they all have it. */
static bool hold_to_likes(struct arena *arena, struct arrangement *arrangement,
                          const struct list *nodes, const char *key)
{
    struct list values = {.items = arena_alloc(arena, nodes->count, sizeof(void *))};
    struct map seen = {0};
    size_t labelled = 0;

    for (size_t i = 0; i < nodes->count; i++) {
        const struct node *node = nodes->items[i];
        const char *value = labels_find(&node->facts.labels, key);

        labelled += value != NULL;
        if (value && !map_put(&seen, value, (void *)value))
            values.items[values.count++] = (void *)value;
    }
    map_clear(&seen, NULL);
    if (labelled == nodes->count)
        arrangement->terms[arrangement->term_count++] = (struct node_term){key, values};
    return labelled == nodes->count;
}

/* Only distance may differ between the runs: not the model of GPU, nor the kind of network. */
static bool spreads_at(struct experiment *experiment, const char *name, struct error *err)
{
    const struct footprint *near = &experiment->outcome.sides[SIDE_NEAR].footprint;
    struct side *far = &experiment->outcome.sides[SIDE_FAR];
    int level = topology_find_level(near->topology, name);

    far->arrangement = (struct arrangement){.id = experiment->id, .spread = name};
    hold_to_likes(experiment->arena, &far->arrangement, &near->nodes, LABEL_PRODUCT);
    if (level > topology_find_level(near->topology, "zone"))
        hold_to_likes(experiment->arena, &far->arrangement, &near->nodes, ZONE_LABEL);
    return place(experiment, far, err) == EXIT_DONE &&
           far->footprint.domains[level].count > near->domains[level].count;
}

static enum exit_status place_far(struct experiment *experiment, struct error *err)
{
    const struct footprint *near = &experiment->outcome.sides[SIDE_NEAR].footprint;
    const struct topology *topology = near->topology;
    const char *asked = experiment->spread;
    int widest = (int)max64(topology_find_level(topology, "zone"), CLUSTER_LEVEL) + 1;

    if (asked && topology_find_level(topology, asked) == NO_LEVEL) {
        error_set(err, "--spread: there is no level \"%.100s\"; muster topology shows them", asked);
        return EXIT_BAD_INPUT;
    }
    if (asked && spreads_at(experiment, asked, err))
        return EXIT_DONE;
    for (int level = widest; !asked && level < topology->level_count; level++) {
        if (spreads_at(experiment, topology->levels[level].name, err))
            return EXIT_DONE;
    }
    if (near->berth_count == 1)
        error_set(err, "the job is one pod, which cannot be spread; give it as several pods "
                       "with fewer GPUs each");
    else
        error_set(err,
                  "there is nothing to compare: the free nodes with these GPUs allow no "
                  "placement over more %ss than the nearest has",
                  asked ? asked : "domain");
    return EXIT_FAILED;
}

static enum exit_status pin(struct experiment *experiment, struct side *side, struct error *err)
{
    const struct footprint *footprint = &side->footprint;

    side->arrangement.term_count = 0;
    if (side->arrangement.spread)
        side->arrangement.skew = (int)max64(footprint->most_pods - footprint->fewest_pods, 1);
    if (hold_to_likes(experiment->arena, &side->arrangement, &footprint->nodes, LABEL_HOSTNAME))
        return EXIT_DONE;
    error_set(err, "the job cannot be pinned: a node lacks the label " LABEL_HOSTNAME);
    return EXIT_FAILED;
}

enum exit_status ab_plan(struct experiment *experiment, struct error *err)
{
    struct side *sides = experiment->outcome.sides;

    sides[SIDE_NEAR].arrangement.id = experiment->id;

    enum exit_status status = place(experiment, &sides[SIDE_NEAR], err);

    if (status == EXIT_DONE)
        status = place_far(experiment, err);
    for (enum side_id id = 0; status == EXIT_DONE && id < SIDE_COUNT; id++)
        status = pin(experiment, &sides[id], err);
    return status;
}
