/* What a round costs with DRA devices, beside the same round with counted GPUs. The fleet is empty,
 * and more gangs wait than it holds. The round includes running the selectors on every device. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "api/store.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "engine/engine.h"
#include "model/cluster.h"
#include "support/dice.h"
#include "support/machines.h"

#define NOW INT64_C(1768478400000)

enum {
    NODES = 5000,
    GANGS = 2000,
    RATIO_BAR = 3,
    REPEATS = 7,
};

struct variant {
    const char *name;
    const char *groups;
    bool nics; /* With DRA, each GPU comes with a NIC. */
};

struct result {
    double seconds;
    size_t placed;
};

static double cpu_seconds(void)
{
    struct timespec time;

    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void load(struct store *store, struct buffer *yaml)
{
    struct error err;

    if (store_load(store, "fleet", buffer_text(yaml), yaml->length, &err) < 0) {
        (void)fprintf(stderr, "%s\n", err.message);
        exit(EXIT_FAILURE);
    }
    buffer_clear(yaml);
}

static const char *write_claim(struct arena *arena, int gpus, bool with_nics)
{
    const char *nics =
        arena_printf(arena, "{name: n, exactly: {deviceClassName: nic, count: %d}}", gpus);

    return arena_printf(arena,
                        "requests: [{name: g, exactly: {deviceClassName: gpu, count: %d}}, %s]",
                        gpus, with_nics ? nics : "");
}

static void fill(struct store *store, const struct variant *variant, bool plugin)
{
    static const int sizes[][2] = {{1, 1}, {1, 2}, {1, 4}, {1, 8}, {2, 8}, {4, 8}, {8, 4}, {16, 8}};
    struct arena *arena = arena_create();
    struct buffer yaml = {0};
    struct dice dice = {1};

    buffer_add(&yaml, DEVICE_CLASSES);
    for (int n = 0; n < NODES; n++) {
        machine_write(&yaml, (struct machine){
                                 .name = arena_printf(arena, "n%d", n),
                                 .roots = "11223344",
                                 .groups = variant->groups,
                                 .nics = variant->nics && !plugin ? "11223344" : NULL,
                                 .rack = arena_printf(arena, "r%d", n / 16),
                                 .plugin = plugin,
                             });
        load(store, &yaml);
    }
    for (int g = 0; g < GANGS; g++) {
        const int *size = sizes[dice_roll(&dice, 0, ARRAY_LEN(sizes) - 1)];

        claimant_write(&yaml,
                       (struct claimant){
                           .name = arena_printf(arena, "g%d", g),
                           .pods = size[0],
                           .devices = plugin ? NULL : write_claim(arena, size[1], variant->nics),
                           .plugin_gpus = plugin ? size[1] : 0,
                       });
        load(store, &yaml);
    }
    store_sync(store);
    buffer_free(&yaml);
    arena_destroy(arena);
}

static struct result measure(const struct variant *variant, bool plugin)
{
    struct cluster *cluster = cluster_create();
    struct store *store = store_create(cluster, STORE_PLAN, NOW);
    struct settings settings = settings_default();
    struct result result = {0};

    fill(store, variant, plugin);

    struct engine *engine = engine_create(cluster, &settings, true);
    double began = cpu_seconds();

    while (engine_round(engine, NOW)->unfinished)
        continue;
    result.seconds = cpu_seconds() - began;
    for (size_t i = 0; i < cluster->gangs.count; i++)
        result.placed += engine_state(cluster->gangs.items[i]) == GANG_PREPARING;
    engine_destroy(engine);
    store_destroy(store);
    cluster_destroy(cluster);
    return result;
}

static struct result faster(struct result a, struct result b)
{
    return a.seconds < b.seconds ? a : b;
}

/* Prints the least of a few runs of each, and returns their ratio. */
static double print_row(const struct variant *variant)
{
    struct result counted = measure(variant, true);
    struct result claimed = measure(variant, false);

    for (int i = 1; i < REPEATS; i++) {
        counted = faster(counted, measure(variant, true));
        claimed = faster(claimed, measure(variant, false));
    }
    printf("%-20s %8zu %10.1f %8zu %10.1f %8.2f\n", variant->name, counted.placed,
           counted.seconds * 1e3, claimed.placed, claimed.seconds * 1e3,
           claimed.seconds / counted.seconds);
    return claimed.seconds / counted.seconds;
}

int main(void)
{
    static const struct variant variants[] = {
        {"unknown", NULL, false},
        {"one group", "aaaaaaaa", false},
        {"pairs", "aabbccdd", false},
        {"one group, 8 NICs", "aaaaaaaa", true},
    };
    int status = EXIT_SUCCESS;

    printf("A round of %d gangs on %d nodes of 8 GPUs, counted and as DRA devices (CPU ms).\n\n",
           GANGS, NODES);
    printf("%-20s %8s %10s %8s %10s %8s\n", "NVLink", "placed", "counted", "placed", "DRA",
           "ratio");
    for (size_t i = 0; i < ARRAY_LEN(variants); i++) {
        /* The counted round has no NICs to place, so that row has no bar. */
        if (print_row(&variants[i]) > RATIO_BAR && !variants[i].nics)
            status = EXIT_FAILURE;
    }
    return status;
}
