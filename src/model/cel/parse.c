/* Parses by recursive descent. After a fault the lexer gives only TOKEN_END, so every rule runs to
 * its end without checks, and the tree is thrown away. */
#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/error.h"
#include "base/fields.h"
#include "model/cel/lexer.h"
#include "model/cel/tree.h"

enum {
    DEPTH_MAX = 64
};

struct parser {
    struct lexer lexer;
    int depth;
    const char *names[CEL_NAMES_MAX];
    int name_count;
};

static struct cel *parse_expression(struct parser *parser);

static struct cel *make(struct parser *parser, enum operation operation, struct cel *first,
                        struct cel *second)
{
    struct cel *node = arena_alloc(parser->lexer.arena, 1, sizeof(*node));

    node->operation = operation;
    node->first = first;
    if (first)
        first->next = second;
    return node;
}

static struct cel *make_constant(struct parser *parser, struct value value)
{
    struct cel *node = make(parser, OP_CONSTANT, NULL, NULL);

    node->constant = value;
    return node;
}

static void complain(struct parser *parser, const char *wanted)
{
    struct lexer *lexer = &parser->lexer;

    if (lexer->kind == TOKEN_END)
        lexer_fail(lexer, "it ends where %s should be", wanted);
    else
        lexer_fail(lexer, "\"%.40s\" stands where %s should be", lexer->text, wanted);
}

static void expect(struct parser *parser, const char *sign)
{
    if (!lexer_accept(&parser->lexer, sign))
        complain(parser, arena_printf(parser->lexer.arena, "\"%s\"", sign));
}

static const char *expect_name(struct parser *parser)
{
    const char *name = parser->lexer.text;

    if (parser->lexer.kind != TOKEN_NAME)
        complain(parser, "a name");
    lexer_next(&parser->lexer);
    return name;
}

/* Parses expressions up to and with `close`, and returns the first of their chain, or NULL. */
static struct cel *parse_items(struct parser *parser, const char *close)
{
    struct cel *first = NULL;

    for (struct cel **last = &first; !lexer_is(&parser->lexer, close); last = &(*last)->next) {
        *last = parse_expression(parser);
        if (!lexer_accept(&parser->lexer, ","))
            break;
    }
    expect(parser, close);
    return first;
}

static struct cel *make_call(struct parser *parser, const char *name, bool is_method,
                             struct cel *first, struct cel *rest)
{
    struct cel *node = make(parser, OP_CALL, first, rest);
    size_t count = 0;

    for (const struct cel *operand = first; operand; operand = operand->next)
        count++;
    node->function = function_find(name, is_method, count);
    if (!node->function) {
        lexer_fail(&parser->lexer, "Muster has no %s %.40s() with %zu argument%s",
                   is_method ? "method" : "function", name, count - is_method,
                   count - is_method == 1 ? "" : "s");
    }
    return node;
}

/* Parses an expression in which `name` stands for `value`, or for each of its items. */
static struct cel *parse_scope(struct parser *parser, enum operation operation, const char *name,
                               struct cel *value)
{
    int slot = parser->name_count;

    if (slot == CEL_NAMES_MAX) {
        lexer_fail(&parser->lexer, "more than %d names are bound", CEL_NAMES_MAX);
        return value;
    }
    expect(parser, ",");
    parser->names[parser->name_count++] = name;

    struct cel *node = make(parser, operation, value, parse_expression(parser));

    parser->name_count--;
    node->slot = slot;
    expect(parser, ")");
    return node;
}

static struct cel *parse_bind(struct parser *parser)
{
    expect(parser, ".");
    expect(parser, "bind");
    expect(parser, "(");

    const char *name = expect_name(parser);

    expect(parser, ",");
    return parse_scope(parser, OP_BIND, name, parse_expression(parser));
}

static struct cel *parse_function(struct parser *parser, const char *name)
{
    struct cel *first = parse_items(parser, ")");

    if (strcmp(name, "has") != 0)
        return make_call(parser, name, false, first, first ? first->next : NULL);
    if (!first || first->next || first->operation != OP_INDEX) {
        lexer_fail(&parser->lexer, "has() takes one field");
        return make(parser, OP_HAS, NULL, NULL);
    }
    first->operation = OP_HAS;
    return first;
}

static struct cel *parse_name(struct parser *parser)
{
    const char *name = expect_name(parser);

    if (lexer_accept(&parser->lexer, "("))
        return parse_function(parser, name);
    for (int slot = parser->name_count - 1; slot >= 0; slot--) {
        if (strcmp(name, parser->names[slot]) == 0) {
            struct cel *node = make(parser, OP_NAME, NULL, NULL);

            node->slot = slot;
            return node;
        }
    }
    if (strcmp(name, "cel") == 0)
        return parse_bind(parser);
    if (strcmp(name, "true") == 0 || strcmp(name, "false") == 0)
        return make_constant(parser, value_bool(*name == 't'));
    if (strcmp(name, "device") != 0)
        lexer_fail(&parser->lexer, "the name %.40s is not known", name);
    return make_constant(parser, (struct value){.type = VALUE_DEVICE});
}

static struct cel *parse_primary(struct parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    struct value literal = {
        .type = lexer->kind == TOKEN_NUMBER ? VALUE_INT : VALUE_STRING,
        .number = lexer->number,
        .text = lexer->text,
    };

    if (lexer->kind == TOKEN_NAME)
        return parse_name(parser);
    if (lexer_accept(lexer, "[")) {
        struct cel *list = make(parser, OP_LIST, NULL, NULL);

        list->first = parse_items(parser, "]");
        return list;
    }
    if (lexer_accept(lexer, "(")) {
        struct cel *inner = parse_expression(parser);

        expect(parser, ")");
        return inner;
    }
    if (lexer->kind != TOKEN_NUMBER && lexer->kind != TOKEN_STRING)
        complain(parser, "a value");
    lexer_next(lexer);
    return make_constant(parser, literal);
}

static void free_pattern(void *pattern)
{
    pcre2_code_free(pattern);
}

static struct cel *parse_matches(struct parser *parser, struct cel *receiver)
{
    struct lexer *lexer = &parser->lexer;
    struct cel *node = make(parser, OP_MATCHES, receiver, NULL);
    PCRE2_SIZE offset = 0;
    int code = 0;

    if (lexer->kind != TOKEN_STRING) {
        complain(parser, "a pattern in quotes");
        return node;
    }
    node->pattern = pcre2_compile((PCRE2_SPTR)lexer->text, PCRE2_ZERO_TERMINATED,
                                  PCRE2_DOLLAR_ENDONLY | PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C, &code,
                                  &offset, NULL);
    if (node->pattern)
        arena_defer(lexer->arena, free_pattern, node->pattern);
    else
        lexer_fail(lexer, "the pattern is not a regular expression");
    lexer_next(lexer);
    expect(parser, ")");
    return node;
}

static struct cel *parse_method(struct parser *parser, struct cel *receiver, const char *name)
{
    /* Their first argument would be reported as a name that is not known. */
    static const char *const other_macros[] = {"exists_one", "existsOne", "filter", "map", NULL};

    if (strcmp(name, "all") == 0 || strcmp(name, "exists") == 0)
        return parse_scope(parser, *name == 'a' ? OP_ALL : OP_EXISTS, expect_name(parser),
                           receiver);
    if (word_index(name, other_macros) >= 0)
        lexer_fail(&parser->lexer, "Muster has no macro %s()", name);
    if (strcmp(name, "matches") == 0)
        return parse_matches(parser, receiver);
    return make_call(parser, name, true, receiver, parse_items(parser, ")"));
}

static struct cel *parse_member(struct parser *parser, struct cel *owner)
{
    static const char *const device_fields[] = {"driver", "attributes", "capacity",
                                                "allowMultipleAllocations", NULL};
    bool is_optional = lexer_accept(&parser->lexer, "?");
    const char *name = expect_name(parser);

    if (!is_optional && lexer_accept(&parser->lexer, "("))
        return parse_method(parser, owner, name);
    if (owner->constant.type == VALUE_DEVICE && word_index(name, device_fields) < 0)
        lexer_fail(&parser->lexer, "a device has no field %.40s", name);
    return make(parser, is_optional ? OP_OPTIONAL_INDEX : OP_INDEX, owner,
                make_constant(parser, (struct value){.type = VALUE_STRING, .text = name}));
}

static struct cel *parse_index(struct parser *parser, struct cel *owner)
{
    enum operation operation = lexer_accept(&parser->lexer, "?") ? OP_OPTIONAL_INDEX : OP_INDEX;
    struct cel *node = make(parser, operation, owner, parse_expression(parser));

    expect(parser, "]");
    return node;
}

static struct cel *parse_postfix(struct parser *parser)
{
    struct cel *node = parse_primary(parser);

    for (;;) {
        if (lexer_accept(&parser->lexer, "."))
            node = parse_member(parser, node);
        else if (lexer_accept(&parser->lexer, "["))
            node = parse_index(parser, node);
        else
            return node;
    }
}

static void descend(struct parser *parser)
{
    if (++parser->depth > DEPTH_MAX)
        lexer_fail(&parser->lexer, "it nests more than %d deep", DEPTH_MAX);
}

static struct cel *parse_unary(struct parser *parser)
{
    const char *sign = parser->lexer.text;

    if (!lexer_accept(&parser->lexer, "!") && !lexer_accept(&parser->lexer, "-"))
        return parse_postfix(parser);
    descend(parser);

    struct cel *node = make_call(parser, sign, false, parse_unary(parser), NULL);

    parser->depth--;
    return node;
}

/* From the loosest to the tightest. */
static const char *const operators[][8] = {
    {"||"}, {"&&"}, {"==", "!=", "<", "<=", ">", ">=", "in"}, {"+", "-"}, {"*", "/", "%"},
};

static const char *accept_operator(struct parser *parser, size_t tier)
{
    const char *const *sign = operators[tier];

    while (*sign && !lexer_accept(&parser->lexer, *sign))
        sign++;
    return *sign;
}

static struct cel *parse_binary(struct parser *parser, size_t tier)
{
    if (tier == ARRAY_LEN(operators))
        return parse_unary(parser);

    struct cel *left = parse_binary(parser, tier + 1);

    for (const char *sign; (sign = accept_operator(parser, tier));) {
        struct cel *right = parse_binary(parser, tier + 1);

        if (*sign == '|' || *sign == '&')
            left = make(parser, *sign == '|' ? OP_OR : OP_AND, left, right);
        else
            left = make_call(parser, sign, false, left, right);
    }
    return left;
}

static struct cel *parse_expression(struct parser *parser)
{
    descend(parser);

    struct cel *node = parse_binary(parser, 0);

    if (lexer_accept(&parser->lexer, "?")) {
        struct cel *if_true = parse_binary(parser, 0);

        expect(parser, ":");
        if_true->next = parse_expression(parser);
        node = make(parser, OP_CHOICE, node, if_true);
    }
    parser->depth--;
    return node;
}

const struct cel *cel_compile(struct arena *arena, const char *text, struct error *err)
{
    struct parser parser = {.lexer = {.arena = arena, .source = text, .rest = text, .err = err}};

    if (strlen(text) > CEL_LENGTH_MAX) {
        error_set(err, "it is longer than %d bytes", CEL_LENGTH_MAX);
        return NULL;
    }
    parser.lexer.text = "";
    lexer_next(&parser.lexer);

    const struct cel *root = parse_expression(&parser);

    if (parser.lexer.kind != TOKEN_END)
        complain(&parser, "an operator");
    return parser.lexer.failed ? NULL : root;
}
