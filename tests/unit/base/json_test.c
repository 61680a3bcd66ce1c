#include "support/unit.h"

#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/json.h"
#include "support/stock.h"

static const struct json *parsed(struct arena *arena, const char *text)
{
    struct error err;

    return json_parse(arena, text, strlen(text), &err);
}

static void test_lookups_chain_through_what_is_absent(void **state)
{
    struct arena *arena = arena_create();
    const struct json *root =
        parsed(arena, "{\"ab\": 1, \"a\": {\"b\": \"x\", \"n\": null}, \"list\": [1, 2]}");

    (void)state;
    assert_string_equal(json_string(json_at(root, "a.b")), "x");
    assert_null(json_at(root, "a.n"));
    assert_null(json_at(root, "A.b"));
    assert_null(json_at(root, "list.b.c"));
    assert_int_equal(json_count(json_get(root, "list")), 2);
    assert_int_equal(json_count(NULL), 0);
    arena_destroy(arena);
}

static void test_numbers_are_exact_or_refused(void **state)
{
    static const struct {
        const char *json, *want;
    } cases[] = {
        {"8", "8"},
        {"0.1", "0.1"},
        {"9007199254740991", "9007199254740991"},
        {"1e18", "1e+18"},
        {"9007199254740993", "refused"},
        {"1e999", "refused"},
    };
    struct arena *arena = arena_create();

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        const char *got = json_scalar_text(arena, parsed(arena, cases[i].json));

        expect_text(cases[i].json, got ? got : "refused", cases[i].want);
    }
    arena_destroy(arena);
}

static void test_only_one_whole_value_is_taken(void **state)
{
    struct arena *arena = arena_create();
    struct error err;

    (void)state;
    assert_non_null(parsed(arena, " {} \n"));
    assert_null(parsed(arena, ""));
    assert_null(parsed(arena, "{} {}"));
    assert_null(json_parse(arena, "[1,\n2,\nx]", 9, &err));
    assert_string_equal(err.message, "line 3: not valid JSON");
    arena_destroy(arena);
}

static void test_a_repeated_key_is_found_among_many(void **state)
{
    struct arena *arena = arena_create();
    struct buffer text = {0};

    (void)state;
    for (int i = 0; i < 100; i++)
        buffer_printf(&text, "%s\"k%d\": 0", i ? "," : "{", i);
    assert_null(json_find_duplicate(parsed(arena, arena_printf(arena, "%s}", text.bytes))));
    buffer_add(&text, ", \"k70\": 1}");
    assert_string_equal(json_key(json_find_duplicate(parsed(arena, text.bytes))), "k70");
    buffer_free(&text);
    arena_destroy(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_lookups_chain_through_what_is_absent),
        cmocka_unit_test(test_numbers_are_exact_or_refused),
        cmocka_unit_test(test_only_one_whole_value_is_taken),
        cmocka_unit_test(test_a_repeated_key_is_found_among_many),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
