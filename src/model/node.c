#include "model/node.h"

#include <string.h>

/* Begins the keys of the taints for a cordon, and for a node that is unwell. */
#define CONDITION_TAINTS "node.kubernetes.io/"

/* One untolerated PreferNoSchedule taint outweighs the strongest preferred term. */
enum {
    SOFT_TAINT_WEIGHT = 150
};

bool node_places_equal(const struct node_facts *a, const struct node_facts *b)
{
    for (size_t i = 0; i < TREE_LEVELS_MAX; i++) {
        if (a->places[i].name != b->places[i].name || a->places[i].scope != b->places[i].scope)
            return false;
    }
    return a->clique == b->clique;
}

bool node_facts_equal(const struct node_facts *a, const struct node_facts *b)
{
    if (a->taint_count != b->taint_count || a->unreachable != b->unreachable ||
        a->ending != b->ending || a->nvlinks.text != b->nvlinks.text)
        return false;
    for (size_t i = 0; i < a->taint_count; i++) {
        if (!taints_equal(&a->taints[i], &b->taints[i]))
            return false;
    }
    return labels_equal(&a->labels, &b->labels) &&
           amounts_equal(&a->allocatable, &b->allocatable) &&
           amounts_equal(&a->claimable, &b->claimable) && node_places_equal(a, b);
}

bool node_is_in_service(const struct node *node)
{
    for (size_t i = 0; i < node->facts.taint_count; i++) {
        if (strncmp(node->facts.taints[i].key, CONDITION_TAINTS, strlen(CONDITION_TAINTS)) == 0)
            return false;
    }
    return node->present && !node->facts.unreachable && !node->facts.ending;
}

static bool tolerates(const struct toleration *toleration, const struct taint *taint)
{
    int64_t has;
    int64_t bound;

    if (toleration->effect != EFFECT_ANY && toleration->effect != taint->effect)
        return false;
    if (toleration->key && toleration->key != taint->key)
        return false;
    if (toleration->match == MATCH_EXISTS)
        return true;
    if (toleration->match == MATCH_IN)
        return toleration->value ? toleration->value == taint->value : !taint->value[0];
    if (!label_number(taint->value, &has) || !label_number(toleration->value, &bound))
        return false;
    return toleration->match == MATCH_GREATER ? has > bound : has < bound;
}

bool taint_is_tolerated(const struct taint *taint, const struct node_rules *rules)
{
    for (size_t i = 0; i < rules->toleration_count; i++) {
        if (tolerates(&rules->tolerations[i], taint))
            return true;
    }
    return false;
}

const struct taint *node_untolerated_taint(const struct node *node, const struct node_rules *rules)
{
    for (size_t i = 0; i < node->facts.taint_count; i++) {
        const struct taint *taint = &node->facts.taints[i];

        if (taint->effect != EFFECT_PREFER_NO_SCHEDULE && !taint_is_tolerated(taint, rules))
            return taint;
    }
    return NULL;
}

bool node_meets_choice(const struct node *node, const struct node_choice *choice)
{
    for (size_t i = 0; i < choice->term_count; i++) {
        if (selector_matches(&choice->terms[i], &node->facts.labels, node->name))
            return true;
    }
    return false;
}

bool node_admits(const struct node *node, const struct node_rules *rules)
{
    if (!node->present || node->avoided || node->facts.ending ||
        node_untolerated_taint(node, rules))
        return false;
    for (size_t i = 0; i < rules->choice_count; i++) {
        if (!node_meets_choice(node, &rules->choices[i]))
            return false;
    }
    return true;
}

int64_t node_appeal(const struct node *node, const struct node_rules *rules)
{
    int64_t appeal = 0;

    for (size_t i = 0; i < rules->preference_count; i++) {
        if (selector_matches(&rules->preferences[i].selector, &node->facts.labels, node->name))
            appeal += rules->preferences[i].weight;
    }
    for (size_t i = 0; i < node->facts.taint_count; i++) {
        const struct taint *taint = &node->facts.taints[i];

        if (taint->effect == EFFECT_PREFER_NO_SCHEDULE && !taint_is_tolerated(taint, rules))
            appeal -= SOFT_TAINT_WEIGHT;
    }
    return appeal;
}
