/* Runs a tree on one device. */
#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/error.h"
#include "model/cel/tree.h"

enum {
    BYTES_PER_COST = 64,
    MATCH_COST = 100,
    MATCH_STEPS_MAX = 5000,
};

static struct value evaluate(struct run *run, const struct cel *node);

struct arena *run_arena(struct run *run)
{
    if (!run->arena)
        run->arena = arena_create();
    return run->arena;
}

struct value run_fail(struct run *run, const char *format, ...)
{
    va_list args;

    va_start(args, format);

    const char *message = arena_vprintf(run_arena(run), format, args);

    va_end(args);
    return (struct value){.type = VALUE_ERROR, .text = message};
}

/* Returns `value` if it has this type or is an error, and else an error. */
static struct value need(struct run *run, struct value value, enum value_type type)
{
    if (value.type == VALUE_ERROR || (value.type == type && !value.optional))
        return value;
    return run_fail(run, "there is %s where %s should be", value_describe(value),
                    value_describe((struct value){.type = type}));
}

static struct value evaluate_as(struct run *run, const struct cel *node, enum value_type type)
{
    return need(run, evaluate(run, node), type);
}

static bool is_truth(struct value value, bool truth)
{
    return value.type == VALUE_BOOL && value.number == truth;
}

/* `decisive` is the value with which one side decides alone, even if the other is an error. */
static struct value evaluate_logic(struct run *run, const struct cel *node, bool decisive)
{
    struct value left = evaluate_as(run, node->first, VALUE_BOOL);

    if (is_truth(left, decisive))
        return left;

    struct value right = evaluate_as(run, node->first->next, VALUE_BOOL);

    return left.type == VALUE_ERROR && !is_truth(right, decisive) ? left : right;
}

static struct value evaluate_each(struct run *run, const struct cel *node, bool decisive)
{
    struct value list = evaluate_as(run, node->first, VALUE_LIST);
    struct value result = value_bool(!decisive);

    if (list.type == VALUE_ERROR)
        return list;
    for (int64_t i = 0; i < list.number && !is_truth(result, decisive); i++) {
        run->names[node->slot] = list.items[i];

        struct value one = evaluate_as(run, node->first->next, VALUE_BOOL);

        if (!is_truth(one, !decisive))
            result = one;
    }
    return result;
}

static struct value evaluate_choice(struct run *run, const struct cel *node)
{
    struct value condition = evaluate_as(run, node->first, VALUE_BOOL);
    const struct cel *if_true = node->first->next;

    if (condition.type == VALUE_ERROR)
        return condition;
    return evaluate(run, condition.number ? if_true : if_true->next);
}

static struct value evaluate_list(struct run *run, const struct cel *node)
{
    size_t count = 0;

    for (const struct cel *item = node->first; item; item = item->next)
        count++;

    struct value *items = arena_alloc(run_arena(run), count, sizeof(*items));
    struct value list = {.type = VALUE_LIST, .items = items};

    for (const struct cel *item = node->first; item; item = item->next) {
        items[list.number] = evaluate(run, item);
        if (items[list.number].type == VALUE_ERROR)
            return items[list.number];
        list.number++;
    }
    return list;
}

static struct value evaluate_index(struct run *run, const struct cel *node)
{
    struct value container = evaluate(run, node->first);
    struct value key = evaluate(run, node->first->next);

    if (container.type == VALUE_ERROR || key.type == VALUE_ERROR)
        return container.type == VALUE_ERROR ? container : key;

    struct value found = value_look_up(run, container, key);

    if (found.type == VALUE_ERROR)
        return found;
    if (node->operation == OP_HAS)
        return value_bool(found.type != VALUE_ABSENT);
    if (node->operation == OP_OPTIONAL_INDEX || container.optional) {
        found.optional = true;
        return found;
    }
    if (found.type != VALUE_ABSENT)
        return found;
    if (container.type == VALUE_DOMAIN)
        return run_fail(run, "it has no %.100s/%.100s", container.text, key.text);
    return run_fail(run, "%s has no such item", value_describe(container));
}

static struct value evaluate_matches(struct run *run, const struct cel *node)
{
    struct value subject = evaluate_as(run, node->first, VALUE_STRING);

    if (subject.type == VALUE_ERROR)
        return subject;

    pcre2_match_data *data = must_have(pcre2_match_data_create(1, NULL));
    pcre2_match_context *limits = must_have(pcre2_match_context_create(NULL));

    pcre2_set_match_limit(limits, MATCH_STEPS_MAX);

    int rc = pcre2_match(node->pattern, (PCRE2_SPTR)subject.text, PCRE2_ZERO_TERMINATED, 0, 0, data,
                         limits);

    pcre2_match_context_free(limits);
    pcre2_match_data_free(data);
    run->cost += MATCH_COST;
    if (rc < 0 && rc != PCRE2_ERROR_NOMATCH)
        return run_fail(run, "the pattern takes too many steps, or its text is not UTF-8");
    return value_bool(rc >= 0);
}

static struct value evaluate_call(struct run *run, const struct cel *node)
{
    struct value operands[2] = {0};
    size_t count = 0;

    for (const struct cel *operand = node->first; operand; operand = operand->next) {
        operands[count] = evaluate(run, operand);
        if (operands[count].type == VALUE_ERROR)
            return operands[count];
        count++;
    }
    return function_call(run, node->function, operands);
}

static struct value dispatch(struct run *run, const struct cel *node)
{
    switch (node->operation) {
    case OP_CONSTANT:
        return node->constant;
    case OP_NAME:
        return run->names[node->slot];
    case OP_LIST:
        return evaluate_list(run, node);
    case OP_INDEX:
    case OP_OPTIONAL_INDEX:
    case OP_HAS:
        return evaluate_index(run, node);
    case OP_AND:
    case OP_OR:
        return evaluate_logic(run, node, node->operation == OP_OR);
    case OP_CHOICE:
        return evaluate_choice(run, node);
    case OP_BIND:
        run->names[node->slot] = evaluate(run, node->first);
        return evaluate(run, node->first->next);
    case OP_ALL:
    case OP_EXISTS:
        return evaluate_each(run, node, node->operation == OP_EXISTS);
    case OP_MATCHES:
        return evaluate_matches(run, node);
    default:
        return evaluate_call(run, node);
    }
}

static struct value evaluate(struct run *run, const struct cel *node)
{
    if (++run->cost > CEL_COST_MAX)
        return (struct value){.type = VALUE_ERROR, .text = ""};

    struct value value = dispatch(run, node);

    if (value.type == VALUE_STRING)
        run->cost += (int64_t)strlen(value.text) / BYTES_PER_COST;
    return value;
}

int cel_selects(const struct cel *cel, const struct device *device, struct error *err)
{
    struct run run = {.device = device};
    struct value result = evaluate_as(&run, cel, VALUE_BOOL);
    int rc = (int)result.number;

    if (run.cost > CEL_COST_MAX)
        rc = error_set(err, "it costs more than %d steps", CEL_COST_MAX);
    else if (result.type == VALUE_ERROR)
        rc = error_set(err, "%s", result.text);
    arena_destroy(run.arena);
    return rc;
}
