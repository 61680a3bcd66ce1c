#include "model/gang.h"

#include "base/text.h"

bool gang_rules_equal(const struct gang_rules *a, const struct gang_rules *b)
{
    return a->required == b->required && a->required_label == b->required_label &&
           a->preferred == b->preferred && a->patience == b->patience &&
           a->segment_size == b->segment_size && a->segment_level == b->segment_level &&
           a->segments_are_implied == b->segments_are_implied && a->pin_level == b->pin_level &&
           a->pin_domain == b->pin_domain && a->spread == b->spread && a->exclusive == b->exclusive;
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

static bool manners_equal(const struct gang_manners *a, const struct gang_manners *b)
{
    return a->unpreemptible == b->unpreemptible && a->meek == b->meek && a->grace == b->grace &&
           a->checkpointed == b->checkpointed;
}

static bool sets_equal(const struct member_set *a, const struct member_set *b)
{
    return a->role == b->role && a->shape == b->shape && a->count == b->count &&
           a->least == b->least && a->subgroup == b->subgroup &&
           labels_equal(&a->labels, &b->labels);
}

static bool outlines_equal(const struct gang_outline *a, const struct gang_outline *b)
{
    for (size_t i = 0; a->set_count == b->set_count && i < a->set_count; i++) {
        if (!sets_equal(&a->sets[i], &b->sets[i]))
            return false;
    }
    return a->set_count == b->set_count && a->guessed == b->guessed && a->gated == b->gated &&
           a->let_in == b->let_in;
}

static bool picks_equal(const struct gang_facts *a, const struct gang_facts *b)
{
    for (size_t i = 0; a->pick_count == b->pick_count && i < a->pick_count; i++) {
        if (a->picks[i].role != b->picks[i].role || a->picks[i].flavor != b->picks[i].flavor)
            return false;
    }
    return a->pick_count == b->pick_count;
}

bool gang_facts_equal(const struct gang_facts *a, const struct gang_facts *b)
{
    return a->created == b->created && a->sequence == b->sequence && a->priority == b->priority &&
           a->minimum == b->minimum && a->closed == b->closed && a->is_staged == b->is_staged &&
           a->succeeded == b->succeeded &&
           a->minimum_excludes_succeeded == b->minimum_excludes_succeeded && roles_equal(a, b) &&
           timings_equal(&a->timing, &b->timing) && gang_rules_equal(&a->rules, &b->rules) &&
           obstacle_equal(&a->obstacle, &b->obstacle) && text_compare(a->name, b->name) == 0 &&
           text_compare(a->queue, b->queue) == 0 && a->queue_key == b->queue_key &&
           manners_equal(&a->manners, &b->manners) && outlines_equal(&a->outline, &b->outline) &&
           picks_equal(a, b) && text_compare(a->absence, b->absence) == 0;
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
