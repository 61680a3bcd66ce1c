#include "engine/evict/budgets.h"

#include "engine/state.h"
#include "model/cluster.h"

static struct map_entry *first_budget(const struct engine *engine, const struct pod *pod)
{
    const struct map *budgets = map_get(&engine->cluster->budgets, pod->facts.namespace);

    return budgets ? map_first(budgets) : NULL;
}

static bool covers(const struct disruption_budget *budget, const struct pod *pod)
{
    return selector_matches(&budget->facts.selector, &pod->facts.labels, NULL);
}

static int unshown(const struct engine *engine, const struct disruption_budget *budget)
{
    return engine->now < budget->spent_at + BUDGET_LAG ? budget->spent : 0;
}

const struct disruption_budget *budgets_take(struct engine *engine, const struct pod *pod, int sign)
{
    const struct disruption_budget *overdrawn = NULL;

    for (struct map_entry *entry = first_budget(engine, pod); entry; entry = map_next(entry)) {
        struct disruption_budget *budget = map_value(entry);

        if (!covers(budget, pod))
            continue;
        budget->taken += sign;
        if (budget->taken + unshown(engine, budget) > budget->facts.allowed)
            overdrawn = budget;
    }
    return overdrawn;
}

void budgets_spend(struct engine *engine, const struct pod *pod)
{
    for (struct map_entry *entry = first_budget(engine, pod); entry; entry = map_next(entry)) {
        struct disruption_budget *budget = map_value(entry);

        if (covers(budget, pod)) {
            budget->spent = unshown(engine, budget) + 1;
            budget->spent_at = engine->now;
        }
    }
}
