#include "engine/explain/exclusions.h"

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/text.h"
#include "model/topology.h"

/* The first few distinct causes are named, and the rest counted together. */
enum {
    CAUSES_MAX = 4
};

/* The first of these that is set. With none, the node is outside the pinned domain. */
struct cause_count {
    const struct node_choice *choice;
    const struct taint *taint;
    const char *ending;
    bool avoided;
    int nodes;
};

bool exclusions_within_pin(const struct topology *topology, const struct layout *layout,
                           int position)
{
    return layout->pin_level == NO_LEVEL ||
           text_compare(topology_domain(topology, layout->pin_level, position)->name,
                        layout->pin_domain) == 0;
}

static struct cause_count cause_on(const struct node *node, const struct node_rules *rules)
{
    for (size_t i = 0; i < rules->choice_count; i++) {
        if (!node_meets_choice(node, &rules->choices[i]))
            return (struct cause_count){.choice = &rules->choices[i]};
    }

    const struct taint *taint = node_untolerated_taint(node, rules);

    if (taint)
        return (struct cause_count){.taint = taint};
    return (struct cause_count){.ending = node->facts.ending, .avoided = !node->facts.ending};
}

static bool is_same_cause(const struct cause_count *a, const struct cause_count *b)
{
    if (a->taint && b->taint)
        return a->taint->key == b->taint->key && a->taint->value == b->taint->value;
    return a->choice == b->choice && a->taint == b->taint && a->ending == b->ending &&
           a->avoided == b->avoided;
}

static void write_cause(struct buffer *out, const struct cause_count *cause,
                        const struct topology *topology, const struct layout *layout)
{
    if (cause->choice) {
        buffer_printf(out, "its %s", cause->choice->what);
        if (cause->choice->term_count == 1) {
            buffer_add(out, " ");
            selector_write(out, &cause->choice->terms[0]);
        }
    } else if (cause->taint) {
        buffer_printf(out, "the taint %s%s%s", cause->taint->key, cause->taint->value[0] ? "=" : "",
                      cause->taint->value);
    } else if (cause->ending) {
        buffer_printf(out, "the end that the taint %s announces", cause->ending);
    } else if (cause->avoided) {
        buffer_add(out, "a kubelet that keeps refusing pods");
    } else {
        buffer_printf(out, "its pin to %s %s", topology->levels[layout->pin_level].name,
                      layout->pin_domain);
    }
}

bool exclusions_write_cause(struct buffer *out, const struct topology *topology,
                            const struct layout *layout, const struct shape *shape, int position)
{
    const struct node *node = topology->nodes[position];
    struct cause_count cause = {0};

    if (exclusions_within_pin(topology, layout, position)) {
        if (node_admits(node, shape->rules))
            return false;
        cause = cause_on(node, shape->rules);
    }
    write_cause(out, &cause, topology, layout);
    return true;
}

void exclusions_write(struct buffer *out, const struct topology *topology,
                      const struct layout *layout, const struct shape *shape, struct arena *arena)
{
    struct cause_count *causes = arena_alloc(arena, CAUSES_MAX + 1, sizeof(*causes));
    size_t count = 0;

    for (int position = 0; position < topology->node_count; position++) {
        const struct node *node = topology->nodes[position];
        bool is_within_pin = exclusions_within_pin(topology, layout, position);

        if (is_within_pin && node_admits(node, shape->rules))
            continue;

        struct cause_count cause =
            is_within_pin ? cause_on(node, shape->rules) : (struct cause_count){0};
        size_t i = 0;

        while (i < count && !is_same_cause(&causes[i], &cause))
            i++;
        if (i == count && count < CAUSES_MAX)
            causes[count++] = cause;
        causes[i].nodes++;
    }
    for (size_t i = 0; i < count; i++) {
        buffer_printf(out, "%s%d node%s by ", i ? ", " : "; ruled out: ", causes[i].nodes,
                      plural(causes[i].nodes));
        write_cause(out, &causes[i], topology, layout);
    }
    if (causes[CAUSES_MAX].nodes)
        buffer_printf(out, ", and %d more", causes[CAUSES_MAX].nodes);
}
