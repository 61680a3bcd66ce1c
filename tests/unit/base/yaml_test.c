#include "support/unit.h"

#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/json.h"
#include "base/yaml.h"
#include "support/stock.h"

/* Returns the document as JSON, or the error. */
static const char *converted(struct arena *arena, const char *yaml)
{
    struct buffer out = {0};
    struct error err;
    const struct json *root = yaml_parse(arena, yaml, strlen(yaml), &err);

    if (root)
        json_print(&out, root);
    else
        buffer_add(&out, err.message);
    return buffer_finish(&out, arena);
}

static void test_trees(void **state)
{
    static const struct {
        const char *yaml, *want;
    } cases[] = {
        {"", "null"},
        {"---\n# nothing\n---\na: 1\n---\n", "{\"a\":1}"},
        {"[yes, No, on, OFF, y, true, ~, null, '', \"no\"]",
         "[true,false,true,false,true,true,null,null,\"\",\"no\"]"},
        {"[010, 0o10, 0x1f, 0b11, 1_000, -5, +5, 1e3, .5, 09]", "[8,8,31,3,1000,-5,5,1000,0.5,9]"},
        {"[1Gi, 250m, 1.2.3, 12:30, 2026-01-15, -x, +, ., 1e]",
         "[\"1Gi\",\"250m\",\"1.2.3\",\"12:30\",\"2026-01-15\",\"-x\",\"+\",\".\",\"1e\"]"},
        {"[!!str 5, !!int '5']", "[\"5\",5]"},
        {"{7: a, yes: b}", "{\"7\":\"a\",\"yes\":\"b\"}"},
        {"a: |\n  5\n", "{\"a\":\"5\\n\"}"},
        {"\xEF\xBB\xBF"
         "a: 1\r\nb: 2\r\n",
         "{\"a\":1,\"b\":2}"},
        {"a: [\n1,\n2]\n", "{\"a\":[1,2]}"},
        {"[&a {x: 1}, *a, &a 2, *a]", "[{\"x\":1},{\"x\":1},2,2]"},
        {"[&a {x: 1, z: 1}, {<<: *a, x: 2}]", "[{\"x\":1,\"z\":1},{\"x\":2,\"z\":1}]"},
        {"{<<: [{x: 1}, {x: 2, z: 3}]}", "{\"x\":1,\"z\":3}"},
        {"{'<<': 1}", "{\"<<\":1}"},
    };
    struct arena *arena = arena_create();

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++)
        expect_text(cases[i].yaml, converted(arena, cases[i].yaml), cases[i].want);
    arena_destroy(arena);
}

static void test_errors(void **state)
{
    static const struct {
        const char *yaml, *want;
    } cases[] = {
        {"a: 1\nb: 2\na: 3\n", "line 3: the key \"a\" is given twice"},
        {"a:\n  - x\n y: 1\n", "line 3: not valid YAML"},
        {"a:\n\tb: 1\n", "line 2: not valid YAML: found character that cannot start any token; "
                         "indent with spaces"},
        {"a: \"open\nb: 1\n", "begins on line 1"},
        {"a: 1\nb: caf\xE9 noir\n", "line 2: not text in UTF-8"},
        {"```yaml\na: 1\n```\n", "line 1: this is a Markdown code fence"},
        {"a:\n\xC2\xA0\xC2\xA0z: 1\n", "line 2: this line has a no-break space"},
        {"a:\xC2\xA0z\nb: 1\n", "line 1: this line has a no-break space"},
        {"a: *missing", "line 1: the alias *missing"},
        {"a: &loop [*loop]", "line 1: the alias *loop"},
        {"a: {<<: 5}", "<< takes a mapping"},
        {"? [a]\n: 1", "line 1: a key must be text"},
        {"a: 1\n---\nb: 2\n", "line 3: a second document"},
        {"a: 1\nb: {{ .Values.b }}\n", "line 2: this looks like an unrendered template"},
        {"{{- if .Values.on }}\na: 1\n{{- end }}\n", "line 1: this looks like an unrendered"},
        {"a:\n{% for x in y %}\n  - 1\n", "line 2: this looks like an unrendered template"},
    };
    struct arena *arena = arena_create();

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++)
        expect_part(cases[i].yaml, converted(arena, cases[i].yaml), cases[i].want);
    arena_destroy(arena);
}

static void repeat(struct buffer *out, const char *text, int times)
{
    for (int i = 0; i < times; i++)
        buffer_add(out, text);
}

static void test_limits(void **state)
{
    struct arena *arena = arena_create();
    struct buffer text = {0};

    (void)state;
    buffer_add(&text, "a0: &a0 [x, x, x, x, x, x, x, x]\n");
    for (int i = 1; i < 20; i++)
        buffer_printf(&text, "a%d: &a%d [*a%d, *a%d, *a%d]\n", i, i, i - 1, i - 1, i - 1);
    expect_part("bomb", converted(arena, buffer_finish(&text, arena)), "aliases stand for more");

    repeat(&text, "[", 30000);
    expect_part("brackets", converted(arena, buffer_finish(&text, arena)), "nested more than 100");

    buffer_add(&text, "a0: &a0 []\n");
    for (int i = 1; i < 200; i++)
        buffer_printf(&text, "a%d: &a%d [*a%d]\n", i, i, i - 1);
    expect_part("deep aliases", converted(arena, buffer_finish(&text, arena)), "nested more than");

    buffer_add(&text, "[&a ");
    repeat(&text, "0123456789", 10000);
    repeat(&text, ", *a", 100);
    buffer_add(&text, "]");
    expect_part("long aliases", converted(arena, buffer_finish(&text, arena)), "larger than 8 MiB");
    arena_destroy(arena);
}

static void test_scalars_keep_their_spelling_and_line(void **state)
{
    static const char yaml[] = "rack: 010\n\nbig: 9007199254740993\n";
    struct arena *arena = arena_create();
    struct error err;
    const struct json *root = yaml_parse(arena, yaml, strlen(yaml), &err);
    int64_t number = 0;

    (void)state;
    assert_string_equal(json_scalar_text(arena, json_get(root, "rack")), "010");
    assert_string_equal(json_scalar_text(arena, json_get(root, "big")), "9007199254740993");
    assert_false(json_int(json_get(root, "big"), &number));
    assert_int_equal(json_line(json_get(root, "big")), 3);
    arena_destroy(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_trees),
        cmocka_unit_test(test_errors),
        cmocka_unit_test(test_limits),
        cmocka_unit_test(test_scalars_keep_their_spelling_and_line),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
