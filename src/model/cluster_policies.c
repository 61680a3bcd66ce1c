/* The cluster's queues, flavors and disruption budgets. */
#include <stdlib.h>

#include "base/alloc.h"
#include "base/number.h"
#include "model/cluster.h"

void cluster_put_queue(struct cluster *cluster, const char *key, const struct queue_facts *facts)
{
    struct queue_facts *kept = map_get(&cluster->queues, key);

    if (!kept || !queue_facts_equal(kept, facts))
        cluster->queue_revision++;
    if (!kept) {
        kept = xcalloc(1, sizeof(*kept));
        map_put(&cluster->queues, key, kept);
    }
    *kept = *facts;
}

void cluster_remove_queue(struct cluster *cluster, const char *key)
{
    struct queue_facts *kept = map_remove(&cluster->queues, key);

    cluster->queue_revision += kept != NULL;
    free(kept);
}

void cluster_put_flavor(struct cluster *cluster, const char *name, const struct flavor_facts *facts)
{
    struct flavor_facts *kept = map_get(&cluster->flavors, name);

    if (!kept || !flavor_facts_equal(kept, facts))
        cluster->queue_revision++;
    if (!kept) {
        kept = xcalloc(1, sizeof(*kept));
        map_put(&cluster->flavors, name, kept);
    }
    *kept = *facts;
}

void cluster_remove_flavor(struct cluster *cluster, const char *name)
{
    struct flavor_facts *kept = map_remove(&cluster->flavors, name);

    cluster->queue_revision += kept != NULL;
    free(kept);
}

void cluster_put_budget(struct cluster *cluster, const char *name, const struct budget_facts *facts)
{
    struct map *budgets = map_get(&cluster->budgets, facts->namespace);

    if (!budgets) {
        budgets = xcalloc(1, sizeof(*budgets));
        map_put(&cluster->budgets, facts->namespace, budgets);
    }

    struct disruption_budget *budget = map_get(budgets, name);

    if (!budget) {
        budget = xcalloc(1, sizeof(*budget));
        budget->name = xstrdup(name);
        map_put(budgets, name, budget);
    }

    int64_t shown = max64(0, (int64_t)budget->facts.allowed - facts->allowed);

    if (facts->allowed != budget->facts.allowed ||
        !selectors_equal(&facts->selector, &budget->facts.selector))
        cluster->budget_revision++;
    budget->spent = (int)max64(0, budget->spent - shown);
    budget->facts = *facts;
}

void cluster_remove_budget(struct cluster *cluster, const char *namespace, const char *name)
{
    struct map *budgets = map_get(&cluster->budgets, namespace);
    struct disruption_budget *budget = budgets ? map_remove(budgets, name) : NULL;

    if (!budget)
        return;
    cluster->budget_revision++;
    free(budget->name);
    free(budget);
    if (!map_first(budgets))
        free(map_remove(&cluster->budgets, namespace));
}
