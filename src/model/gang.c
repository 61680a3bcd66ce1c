#include "model/gang.h"

#include "base/text.h"

bool gang_rules_equal(const struct gang_rules *a, const struct gang_rules *b)
{
    return a->required == b->required && a->required_label == b->required_label &&
           a->preferred == b->preferred && a->patience == b->patience &&
           a->segment_size == b->segment_size && a->segment_level == b->segment_level &&
           a->pin_level == b->pin_level && a->pin_domain == b->pin_domain &&
           a->spread == b->spread && a->exclusive == b->exclusive;
}

static bool roles_equal(const struct gang_facts *a, const struct gang_facts *b)
{
    if (a->role_count != b->role_count)
        return false;
    for (size_t i = 0; i < a->role_count; i++) {
        if (a->roles[i].role != b->roles[i].role || a->roles[i].count != b->roles[i].count)
            return false;
    }
    return true;
}

static bool timings_equal(const struct gang_timing *a, const struct gang_timing *b)
{
    return a->limit == b->limit && a->run_limit == b->run_limit && a->deadline == b->deadline &&
           a->estimate == b->estimate && a->movable == b->movable && a->window == b->window;
}

bool gang_facts_equal(const struct gang_facts *a, const struct gang_facts *b)
{
    return a->created == b->created && a->sequence == b->sequence && a->priority == b->priority &&
           a->minimum == b->minimum && a->closed == b->closed && a->succeeded == b->succeeded &&
           a->minimum_excludes_succeeded == b->minimum_excludes_succeeded && roles_equal(a, b) &&
           timings_equal(&a->timing, &b->timing) && gang_rules_equal(&a->rules, &b->rules) &&
           obstacle_equal(&a->obstacle, &b->obstacle) && text_compare(a->name, b->name) == 0 &&
           text_compare(a->queue, b->queue) == 0;
}

int gang_compare_names(const void *a, const void *b)
{
    const struct gang_facts *first = &((const struct gang *)a)->facts;
    const struct gang_facts *second = &((const struct gang *)b)->facts;
    int order = text_compare(first->namespace, second->namespace);

    if (order == 0)
        order = text_compare(first->name, second->name);
    return order ? order : text_compare(first->key, second->key);
}
