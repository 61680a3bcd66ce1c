#include "model/decrees.h"

#include "model/cluster.h"

const struct decree *cluster_find_decree(const struct cluster *cluster, const struct gang *gang,
                                         enum decree_kind kind)
{
    const struct map *by_pod = &cluster->decrees.by_pod[kind];
    const struct decree *decree = map_get(&cluster->decrees.by_gang[kind], gang->facts.key);

    for (size_t i = 0; !decree && map_count(by_pod) > 0 && i < gang->pods.count; i++) {
        const struct pod *pod = gang->pods.items[i];

        if (kind != DECREE_REQUEUE || pod_is_active(pod))
            decree = map_get(by_pod, pod->facts.uid);
    }
    return decree;
}

static void touch_subjects(struct cluster *cluster)
{
    for (size_t i = 0; i < cluster->gangs.count; i++) {
        for (enum decree_kind kind = 0; kind < DECREE_KIND_COUNT; kind++) {
            if (cluster_find_decree(cluster, cluster->gangs.items[i], kind))
                cluster_touch_gang(cluster, cluster->gangs.items[i]);
        }
    }
}

void cluster_set_decrees(struct cluster *cluster, const struct decree *decrees, size_t count)
{
    struct decrees *index = &cluster->decrees;

    touch_subjects(cluster);
    for (enum decree_kind kind = 0; kind < DECREE_KIND_COUNT; kind++) {
        map_clear(&index->by_gang[kind], NULL);
        map_clear(&index->by_pod[kind], NULL);
    }
    for (size_t i = 0; i < count; i++) {
        const struct decree *decree = &decrees[i];

        /* A requeue is of one run, and the gang's next has other pods. */
        if (decree->kind != DECREE_REQUEUE)
            map_put(&index->by_gang[decree->kind], decree->gang, (void *)decree);
        for (size_t pod = 0; pod < decree->pod_count; pod++)
            map_put(&index->by_pod[decree->kind], decree->pods[pod], (void *)decree);
    }
    touch_subjects(cluster);
}
