#include "model/window.h"

#include <string.h>

#include "base/text.h"

bool window_facts_equal(const struct window_facts *a, const struct window_facts *b)
{
    if (a->namespace_count != b->namespace_count)
        return false;
    for (size_t i = 0; i < a->namespace_count; i++) {
        if (strcmp(a->namespaces[i], b->namespaces[i]) != 0)
            return false;
    }
    return a->start == b->start && a->end == b->end && a->drain_before == b->drain_before &&
           a->node_count == b->node_count && text_compare(a->required, b->required) == 0 &&
           text_compare(a->problem, b->problem) == 0 && selectors_equal(&a->selector, &b->selector);
}

bool window_admits(const struct window *window, const char *namespace)
{
    for (size_t i = 0; i < window->facts.namespace_count; i++) {
        if (strcmp(window->facts.namespaces[i], namespace) == 0)
            return true;
    }
    return false;
}
