/* The steps of a sync, each of which may only cause work for later ones. */
#include "api/gangs/groups.h"
#include "api/guards/allotments.h"
#include "api/jobs/expand.h"
#include "api/pods/budgets.h"
#include "api/pods/pods.h"
#include "api/record.h"
#include "base/arena.h"
#include "model/cluster.h"

static void touch_links(struct store *store)
{
    for (size_t id = 0; store->links_stale && id < KIND_COUNT; id++) {
        if (kinds[id].namespaced)
            record_touch_all(store, (enum kind_id)id);
    }
    store->links_stale = false;
}

static void forget_retired(struct store *store)
{
    for (size_t i = 0; i < store->retired.count; i++) {
        struct record *record = store->retired.items[i];

        if (record->kind->type->forget)
            record->kind->type->forget(store, record);
    }
}

static void derive_stale(struct store *store)
{
    for (size_t i = 0; i < store->stale.count; i++) {
        struct record *record = store->stale.items[i];

        if (!record->retired && record->kind->type->derive)
            record->kind->type->derive(store, record);
        record->stale = false;
    }
    store->stale.count = 0;
}

static void publish_pods(struct store *store)
{
    for (size_t i = 0; i < store->unpublished.count; i++)
        pod_publish(store, store->unpublished.items[i]);
    store->unpublished.count = 0;
}

static void free_the_past(struct store *store)
{
    while (store->old_gangs.count)
        cluster_remove_gang(store->cluster, list_pop(&store->old_gangs));
    while (store->retired.count)
        arena_destroy(((struct record *)list_pop(&store->retired))->arena);
    while (store->old_arenas.count)
        arena_destroy(list_pop(&store->old_arenas));
    arena_reset(store->scratch);
}

void store_sync(struct store *store)
{
    expand_undo(store);
    touch_links(store);
    forget_retired(store);
    devices_prepare(store);
    levels_prepare(store);
    derive_stale(store);
    levels_publish(store);
    expand_jobs(store);
    groups_derive(store);
    allotments_review(store);
    publish_pods(store);
    budgets_estimate(store);
    free_the_past(store);
}
