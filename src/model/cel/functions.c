/* The functions, methods and operators. Adding one takes a row in the table at the end. */
#include <ctype.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/error.h"
#include "base/number.h"
#include "model/cel/tree.h"
#include "model/quantity.h"
#include "model/semver.h"

/* The orders for which a comparison holds. */
enum {
    BELOW = 1 << 0,
    EQUAL = 1 << 1,
    ABOVE = 1 << 2,
};

static struct value value_int(int64_t number)
{
    return (struct value){.type = VALUE_INT, .number = number};
}

static struct value misfit(struct run *run, const char *name, const struct value *operands,
                           size_t count)
{
    return run_fail(run, "%s does not apply to %s%s%s", name, value_describe(operands[0]),
                    count > 1 ? " and " : "", count > 1 ? value_describe(operands[1]) : "");
}

/* The texts of versions and quantities are known to be sound. */
static struct semver version_of(struct value value)
{
    struct semver version;

    semver_parse(value.text, &version);
    return version;
}

static struct quantity quantity_of(struct value value)
{
    struct quantity quantity = {0};
    struct error err;

    quantity_parse(value.text, &quantity, &err);
    return quantity;
}

static int order_versions(struct semver a, struct semver b)
{
    return semver_compare(&a, &b);
}

static int order_quantities(struct quantity a, struct quantity b)
{
    return a.units != b.units ? compare64(a.units, b.units) : compare64(a.nanos, b.nanos);
}

static bool is_measure(struct value value)
{
    return value.type == VALUE_VERSION || value.type == VALUE_QUANTITY;
}

static bool is_plain(struct value value)
{
    return value.type == VALUE_BOOL || value.type == VALUE_INT || value.type == VALUE_STRING;
}

/* Orders two measures or plain values of one type. */
static int order_of(struct value a, struct value b)
{
    if (a.type == VALUE_VERSION)
        return order_versions(version_of(a), version_of(b));
    if (a.type == VALUE_QUANTITY)
        return order_quantities(quantity_of(a), quantity_of(b));
    if (a.type == VALUE_STRING)
        return compare64(strcmp(a.text, b.text), 0);
    return compare64(a.number, b.number);
}

static bool is_in_order(const struct value *operands, int orders)
{
    return orders & 1 << (order_of(operands[0], operands[1]) + 1);
}

static struct value equal(struct run *run, const struct value *operands, int wanted)
{
    struct value a = operands[0];
    struct value b = operands[1];

    if (!b.optional && a.type == b.type && (is_plain(a) || is_measure(a)))
        return value_bool(is_in_order(operands, EQUAL) == wanted);
    if (!b.optional && is_plain(a) && is_plain(b))
        return value_bool(!wanted);
    return misfit(run, wanted ? "==" : "!=", operands, 2);
}

static struct value relate(struct run *run, const struct value *operands, int orders)
{
    if (!is_plain(operands[0]))
        return misfit(run, "< or >", operands, 2);
    return value_bool(is_in_order(operands, orders));
}

/* With no `orders`, it returns the order itself. */
static struct value measure(struct run *run, const struct value *operands, int orders)
{
    if (!is_measure(operands[0]))
        return misfit(run, "a comparison of versions or quantities", operands, 2);
    if (orders == 0)
        return value_int(order_of(operands[0], operands[1]));
    return value_bool(is_in_order(operands, orders));
}

static bool has_domain(const struct traits *traits, const char *domain)
{
    size_t length = strlen(domain);

    for (size_t i = 0; i < traits->count; i++) {
        if (strncmp(traits->items[i].key, domain, length) == 0 &&
            traits->items[i].key[length] == '/')
            return true;
    }
    return false;
}

static struct value is_in(struct run *run, const struct value *operands, int variant)
{
    struct value whole = operands[1];
    struct value found = value_bool(false);

    (void)variant;
    if (operands[0].type == VALUE_STRING && whole.type == VALUE_DOMAINS)
        return value_bool(has_domain(whole.traits, operands[0].text));
    if (operands[0].type == VALUE_STRING && whole.type == VALUE_DOMAIN)
        return value_bool(value_look_up(run, whole, operands[0]).type != VALUE_ABSENT);
    if (whole.type != VALUE_LIST)
        return misfit(run, "in", operands, 2);
    run->cost += whole.number;
    for (int64_t i = 0; i < whole.number && found.type == VALUE_BOOL && !found.number; i++)
        found = equal(run, (struct value[]){operands[0], whole.items[i]}, true);
    return found;
}

static struct value negate(struct run *run, const struct value *operands, int variant)
{
    (void)variant;
    if (operands[0].type == VALUE_BOOL)
        return value_bool(!operands[0].number);
    if (operands[0].number == INT64_MIN)
        return run_fail(run, "a number overflows");
    return value_int(-operands[0].number);
}

static struct value calculate(struct run *run, const struct value *operands, int sign)
{
    int64_t a = operands[0].number;
    int64_t b = operands[1].number;
    int64_t result = 0;
    bool fails = b == 0 || (a == INT64_MIN && b == -1);

    if (sign == '+')
        fails = __builtin_add_overflow(a, b, &result);
    else if (sign == '-')
        fails = __builtin_sub_overflow(a, b, &result);
    else if (sign == '*')
        fails = __builtin_mul_overflow(a, b, &result);
    else if (!fails)
        result = sign == '/' ? a / b : a % b;
    return fails ? run_fail(run, "a number overflows, or is divided by zero") : value_int(result);
}

static struct value add(struct run *run, const struct value *operands, int sign)
{
    if (operands[0].type == VALUE_INT)
        return calculate(run, operands, sign);
    if (operands[0].type != VALUE_STRING)
        return misfit(run, "+", operands, 2);
    return (struct value){
        .type = VALUE_STRING,
        .text = arena_printf(run_arena(run), "%s%s", operands[0].text, operands[1].text),
    };
}

/* A string's size is in code points. */
static struct value size_of(struct run *run, const struct value *operands, int variant)
{
    int64_t size = 0;

    (void)variant;
    if (operands[0].type == VALUE_LIST)
        return value_int(operands[0].number);
    if (operands[0].type != VALUE_STRING)
        return misfit(run, "size", operands, 1);
    for (const char *at = operands[0].text; *at; at++)
        size += (*at & 0xc0) != 0x80;
    return value_int(size);
}

/* `anchor` is as in a pattern: '^', '$', or 0 for anywhere. */
static struct value has_part(struct run *run, const struct value *operands, int anchor)
{
    const char *whole = operands[0].text;
    const char *part = operands[1].text;
    size_t length = strlen(part);

    (void)run;
    if (strlen(whole) < length)
        return value_bool(false);
    if (anchor == 0)
        return value_bool(strstr(whole, part));
    return value_bool(
        !memcmp(anchor == '^' ? whole : whole + strlen(whole) - length, part, length));
}

static struct value change_case(struct run *run, const struct value *operands, int upper)
{
    char *text = arena_strdup(run_arena(run), operands[0].text);

    for (char *at = text; *at; at++)
        *at = (char)(upper ? toupper((unsigned char)*at) : tolower((unsigned char)*at));
    return (struct value){.type = VALUE_STRING, .text = text};
}

static struct value can_be(struct run *run, const struct value *operands, int type)
{
    struct semver version;
    struct quantity quantity;
    struct error err;

    (void)run;
    if (type == VALUE_VERSION)
        return value_bool(semver_parse(operands[0].text, &version));
    return value_bool(quantity_parse(operands[0].text, &quantity, &err) == 0);
}

static struct value make_measure(struct run *run, const struct value *operands, int type)
{
    struct value made = {.type = (enum value_type)type, .text = operands[0].text};

    if (can_be(run, operands, type).number)
        return made;
    return run_fail(run, "\"%.100s\" is not %s", made.text, value_describe(made));
}

static struct value version_number(struct run *run, const struct value *operands, int index)
{
    (void)run;
    return value_int(version_of(operands[0]).numbers[index]);
}

static struct value as_integer(struct run *run, const struct value *operands, int only_asks)
{
    struct quantity quantity = quantity_of(operands[0]);
    bool is_whole = quantity.nanos == 0 && quantity.units < INT64_MAX;

    if (only_asks)
        return value_bool(is_whole);
    return is_whole ? value_int(quantity.units)
                    : run_fail(run, "\"%.100s\" is not an integer", operands[0].text);
}

static struct value has_value(struct run *run, const struct value *operands, int variant)
{
    (void)run;
    (void)variant;
    return value_bool(operands[0].type != VALUE_ABSENT);
}

static struct value unwrap(struct run *run, const struct value *operands, int has_default)
{
    struct value value = operands[0];

    if (value.type == VALUE_ABSENT)
        return has_default ? operands[1] : run_fail(run, "an optional has no value");
    value.optional = false;
    return value;
}

static const struct function functions[] = {
    {"==", "**", equal, true, false},
    {"!=", "**", equal, false, false},
    {"<", "*=", relate, BELOW, false},
    {"<=", "*=", relate, BELOW | EQUAL, false},
    {">", "*=", relate, ABOVE, false},
    {">=", "*=", relate, ABOVE | EQUAL, false},
    {"in", "**", is_in, 0, false},
    {"!", "b", negate, 0, false},
    {"-", "i", negate, 0, false},
    {"+", "*=", add, '+', false},
    {"-", "ii", calculate, '-', false},
    {"*", "ii", calculate, '*', false},
    {"/", "ii", calculate, '/', false},
    {"%", "ii", calculate, '%', false},
    {"size", "*", size_of, 0, false},
    {"quantity", "s", make_measure, VALUE_QUANTITY, false},
    {"semver", "s", make_measure, VALUE_VERSION, false},
    {"isQuantity", "s", can_be, VALUE_QUANTITY, false},
    {"isSemver", "s", can_be, VALUE_VERSION, false},
    {"size", "*", size_of, 0, true},
    {"startsWith", "ss", has_part, '^', true},
    {"endsWith", "ss", has_part, '$', true},
    {"contains", "ss", has_part, 0, true},
    {"lowerAscii", "s", change_case, false, true},
    {"upperAscii", "s", change_case, true, true},
    {"compareTo", "*=", measure, 0, true},
    {"isLessThan", "*=", measure, BELOW, true},
    {"isGreaterThan", "*=", measure, ABOVE, true},
    {"major", "v", version_number, 0, true},
    {"minor", "v", version_number, 1, true},
    {"patch", "v", version_number, 2, true},
    {"isInteger", "q", as_integer, true, true},
    {"asInteger", "q", as_integer, false, true},
    {"hasValue", "o", has_value, 0, true},
    {"value", "o", unwrap, false, true},
    {"orValue", "o*", unwrap, true, true},
};

const struct function *function_find(const char *name, bool is_method, size_t operand_count)
{
    for (size_t i = 0; i < ARRAY_LEN(functions); i++) {
        if (functions[i].is_method == is_method && strcmp(functions[i].name, name) == 0 &&
            strlen(functions[i].operands) == operand_count)
            return &functions[i];
    }
    return NULL;
}

static bool suits(char letter, struct value operand, struct value first)
{
    static const char letters[VALUE_DOMAIN + 1] = {
        [VALUE_BOOL] = 'b',    [VALUE_INT] = 'i',      [VALUE_STRING] = 's',
        [VALUE_VERSION] = 'v', [VALUE_QUANTITY] = 'q',
    };

    if (operand.optional)
        return letter == 'o';
    return letter == '*' || letter == letters[operand.type] ||
           (letter == '=' && operand.type == first.type);
}

struct value function_call(struct run *run, const struct function *function,
                           const struct value *operands)
{
    size_t count = strlen(function->operands);

    for (size_t i = 0; i < count; i++) {
        if (!suits(function->operands[i], operands[i], operands[0]))
            return misfit(run, function->name, operands, count);
    }
    return function->call(run, operands, function->variant);
}
