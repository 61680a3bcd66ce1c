#include "model/flavor.h"

#include "base/arena.h"
#include "base/intern.h"
#include "model/cluster.h"

static bool tolerations_equal(const struct toleration *a, const struct toleration *b)
{
    return a->key == b->key && a->match == b->match && a->value == b->value &&
           a->effect == b->effect;
}

bool flavor_facts_equal(const struct flavor_facts *a, const struct flavor_facts *b)
{
    if (a->toleration_count != b->toleration_count || a->taint_count != b->taint_count)
        return false;
    for (size_t i = 0; i < a->toleration_count; i++) {
        if (!tolerations_equal(&a->tolerations[i], &b->tolerations[i]))
            return false;
    }
    for (size_t i = 0; i < a->taint_count; i++) {
        if (!taints_equal(&a->taints[i], &b->taints[i]))
            return false;
    }
    return labels_equal(&a->labels, &b->labels);
}

static struct toleration hold_toleration(struct strings *strings, struct arena *arena,
                                         struct toleration toleration)
{
    toleration.key = intern(strings, arena, toleration.key);
    toleration.value = intern(strings, arena, toleration.value);
    return toleration;
}

struct toleration *tolerations_copy(struct strings *strings, struct arena *arena,
                                    const struct toleration *tolerations, size_t count)
{
    struct toleration *copy = arena_alloc(arena, count, sizeof(*copy));

    for (size_t i = 0; i < count; i++)
        copy[i] = hold_toleration(strings, arena, tolerations[i]);
    return copy;
}

static struct node_choice choice_of(struct strings *strings, struct arena *arena, const char *name,
                                    const struct labels *labels)
{
    struct requirement *items = arena_alloc(arena, labels->count, sizeof(*items));
    struct selector term = {.items = items, .count = labels->count};

    for (size_t i = 0; i < labels->count; i++) {
        const char *value = intern(strings, arena, labels->items[i].value);

        items[i] = (struct requirement){
            .key = intern(strings, arena, labels->items[i].key),
            .match = MATCH_IN,
            .values = arena_copy(arena, &value, 1, sizeof(value)),
            .value_count = 1,
        };
    }
    return (struct node_choice){
        .what = arena_printf(arena, "flavor %s", name),
        .terms = arena_copy(arena, &term, 1, sizeof(term)),
        .term_count = 1,
    };
}

/* The new rules point into the old ones, which they hold. */
static const struct node_rules *apply_to_rules(struct cluster *cluster, struct arena *owner,
                                               const struct node_rules *old, const char *name,
                                               const struct flavor_facts *flavor)
{
    struct arena *parts = arena_create();
    struct node_rules draft = *old;
    struct node_choice *choices = arena_alloc(parts, old->choice_count + 1, sizeof(*choices));
    struct toleration *tolerations =
        arena_alloc(parts, old->toleration_count + flavor->toleration_count, sizeof(*tolerations));

    sharing_lend(&old->sharing, parts);
    for (size_t i = 0; i < old->choice_count; i++)
        choices[i] = old->choices[i];
    if (flavor->labels.count)
        choices[draft.choice_count++] = choice_of(cluster->strings, parts, name, &flavor->labels);
    for (size_t i = 0; i < old->toleration_count; i++)
        tolerations[i] = old->tolerations[i];
    for (size_t i = 0; i < flavor->toleration_count; i++) {
        tolerations[draft.toleration_count++] =
            hold_toleration(cluster->strings, parts, flavor->tolerations[i]);
    }
    draft.choices = choices;
    draft.tolerations = tolerations;
    return node_rules_intern(&cluster->shapes, owner, parts, &draft);
}

const struct shape *flavor_apply(struct cluster *cluster, struct arena *owner,
                                 const struct shape *shape, const char *name,
                                 const struct flavor_facts *flavor)
{
    struct arena *parts = arena_create();
    struct shape draft = *shape;

    sharing_lend(&shape->sharing, parts);
    draft.rules = apply_to_rules(cluster, parts, shape->rules, name, flavor);
    return shape_intern(&cluster->shapes, owner, parts, &draft);
}
