#include "model/storage.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "model/cluster.h"
#include "model/ledger.h"

void storage_free(struct storage *storage)
{
    list_free(&storage->offers);
    map_clear(&storage->picks, free);
}

/* A No that rested on volumes stands only until the ledger's revision changes. */
static void announce(struct cluster *cluster)
{
    cluster->ledger->revision++;
}

void cluster_add_offer(struct cluster *cluster, struct volume_offer *offer)
{
    offer->index = list_add(&cluster->storage.offers, offer);
    cluster->storage.offer_revision++;
    announce(cluster);
}

void cluster_remove_offer(struct cluster *cluster, const struct volume_offer *offer)
{
    struct volume_offer *moved = list_swap_out(&cluster->storage.offers, offer->index);

    if (moved)
        moved->index = offer->index;
    cluster->storage.offer_revision++;
    announce(cluster);
}

static void count_drivers(struct map *drivers, const struct attach_limits *limits, int sign)
{
    for (size_t i = 0; limits && i < limits->count; i++) {
        const char *driver = limits->items[i].resource;
        int *nodes = map_get(drivers, driver);

        if (!nodes) {
            nodes = xcalloc(1, sizeof(*nodes));
            map_put(drivers, driver, nodes);
        }
        *nodes += sign;
        if (*nodes == 0)
            free(map_remove(drivers, driver));
    }
}

void cluster_put_attach_limits(struct cluster *cluster, const char *node,
                               const struct attach_limits *limits)
{
    struct storage *storage = &cluster->storage;

    count_drivers(&storage->limited_drivers, map_remove(&storage->limits, node), -1);
    count_drivers(&storage->limited_drivers, limits, +1);
    if (limits)
        map_put(&storage->limits, node, (void *)limits);
    announce(cluster);
}

int64_t storage_attach_limit(const struct storage *storage, const struct node *node,
                             const char *driver)
{
    const struct attach_limits *limits = map_get(&storage->limits, node->name);

    for (size_t i = 0; limits && i < limits->count; i++) {
        if (limits->items[i].resource == driver)
            return limits->items[i].value;
    }
    return INT64_MAX;
}

bool storage_limits_mount(const struct storage *storage, const struct mount *mount)
{
    return mount->driver && map_get(&storage->limited_drivers, mount->driver);
}

bool storage_is_contended(const struct storage *storage, const struct mount *mount)
{
    return mount->stage == CLAIM_OPEN || (mount->need.traits.modes & ACCESS_ONE_POD) ||
           storage_limits_mount(storage, mount);
}

bool reach_includes(const struct node_rules *reach, const struct node *node)
{
    for (size_t i = 0; i < reach->choice_count; i++) {
        if (!node_meets_choice(node, &reach->choices[i]))
            return false;
    }
    return true;
}

static bool are_of_one_sort(const struct volume_traits *a, const struct volume_traits *b)
{
    return a->class == b->class && a->attributes == b->attributes && a->block == b->block;
}

bool offer_meets_need(const struct volume_offer *offer, const struct volume_need *need)
{
    return are_of_one_sort(&offer->traits, &need->traits) &&
           offer->traits.size >= need->traits.size &&
           (need->traits.modes & ~offer->traits.modes) == 0 &&
           selector_matches(&need->selector, &offer->labels, NULL);
}

bool need_spans_nodes(const struct volume_need *need)
{
    return need->traits.modes & (ACCESS_MANY_READERS | ACCESS_MANY_WRITERS);
}

bool needs_equal(const struct volume_need *a, const struct volume_need *b)
{
    return are_of_one_sort(&a->traits, &b->traits) && a->traits.size == b->traits.size &&
           a->traits.modes == b->traits.modes && a->selector_text == b->selector_text &&
           a->provisioning == b->provisioning && a->needs_capacity == b->needs_capacity;
}

bool mounts_equal(const struct mounts *a, const struct mounts *b)
{
    for (size_t i = 0; a->count == b->count && i < a->count; i++) {
        const struct mount *one = &a->items[i];
        const struct mount *other = &b->items[i];

        if (one->claim != other->claim || one->volume != other->volume ||
            one->driver != other->driver || one->stage != other->stage ||
            one->reach != other->reach || !needs_equal(&one->need, &other->need))
            return false;
    }
    return a->count == b->count;
}

const char *mount_name(const struct mount *mount)
{
    return strchr(mount->claim, '/') + 1;
}
