/* The input is loaded into a store of each mode, which reads its selectors, quantities and notes,
 * and is read as a config. Every gang must be sound, and nothing may be left at the end. */
#include <assert.h>
#include <stdint.h>

#include "api/config.h"
#include "api/gangs/status.h"
#include "api/store.h"
#include "base/arena.h"
#include "base/error.h"
#include "model/cluster.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_gang(struct arena *arena, const struct cluster *cluster, const struct gang *gang)
{
    struct standing standing = {.reason = REASON_NEVER_FITS, .placement = "{}"};
    struct patch patch;

    assert(gang->facts.minimum >= 1 && gang->facts.minimum <= GANG_SIZE_MAX);
    assert(cluster_find_gang(cluster, gang->facts.key) == gang);
    status_patch_group(arena, gang, &standing, &patch);
    status_patch_placement(arena, gang, &standing, &patch);
    if (gang->pods.count)
        status_patch_pod(arena, gang->pods.items[0], &standing, &patch);
}

static void load(enum store_mode mode, const char *text, size_t size)
{
    struct arena *arena = arena_create();
    struct cluster *cluster = cluster_create();
    struct store *store = store_create(cluster, mode, 0);
    struct config config;
    struct error err;

    if (config_parse(arena, "f", text, size, &config, &err) == 0)
        store_configure(store, &config);
    store_load(store, "f", text, size, &err);
    store_sync(store);
    cluster_topology(cluster);
    for (size_t i = 0; i < cluster->gangs.count; i++)
        check_gang(arena, cluster, cluster->gangs.items[i]);
    store_destroy(store);
    cluster_destroy(cluster);
    arena_destroy(arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    load(STORE_PLAN, (const char *)data, size);
    load(STORE_LIVE, (const char *)data, size);
    return 0;
}
