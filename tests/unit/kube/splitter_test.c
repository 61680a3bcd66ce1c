#include <string.h>

#include "base/alloc.h"
#include "base/error.h"
#include "base/json.h"
#include "base/json_scan.h"
#include "base/number.h"
#include "kube/splitter.h"
#include "support/unit.h"

#define METADATA "\"metadata\":{\"resourceVersion\":\"7\"}"

static void print_value(void *out, const struct json *value)
{
    json_print(out, value);
    buffer_add(out, ";");
}

static void test_pages(void **state)
{
    static const struct {
        const char *text, *items;
        bool whole;
    } cases[] = {
        {"{" METADATA ",\"items\":[{\"a\":\"]}\"}, {}]}", "{\"a\":\"]}\"};{};", true},
        {"{\"items\":[{}]," METADATA "}\n", "{};", true},
        {"{" METADATA ",\"items\":null}", "", true},
        {"{" METADATA ",\"items\":[{\"a\":oops},{}]}", "null;{};", true},
        {"{" METADATA ",\"items\":[{},{\"a\":", "{};", false},
        {"{\"kind\":\"Status\",\"metadata\":{}}", "", false},
        {"<html>", "", false},
        {"", "", false},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct buffer out = {0};
        struct splitter splitter = {.take = print_value, .context = &out};
        struct error err;
        bool whole = splitter_read_page(&splitter, cases[i].text, strlen(cases[i].text), &err);

        if (whole != cases[i].whole || strcmp(buffer_text(&out), cases[i].items) != 0)
            fail_msg("%s: got %s", cases[i].text, buffer_text(&out));
        splitter_clear(&splitter);
        buffer_free(&out);
    }
}

static void test_a_stream_in_pieces_of_any_size(void **state)
{
    static const char text[] = "{\"a\":\"\\n\"}\r\n\nbroken\n[1]\n{\"unfinished\"";
    int64_t length = (int64_t)strlen(text);

    (void)state;
    for (int64_t size = 1; size <= length; size++) {
        struct buffer out = {0};
        struct splitter splitter = {.take = print_value, .context = &out};

        for (int64_t at = 0; at < length; at += size)
            splitter_feed(&splitter, text + at, (size_t)min64(size, length - at));
        assert_string_equal(buffer_text(&out), "{\"a\":\"\\n\"};null;[1];");
        splitter_clear(&splitter);
        buffer_free(&out);
    }
}

static void test_an_endless_line_is_not_kept(void **state)
{
    struct buffer out = {0};
    struct splitter splitter = {.take = print_value, .context = &out};
    char piece[4096];

    (void)state;
    memset(piece, ' ', sizeof(piece));
    for (size_t fed = 0; fed < 3 * OBJECT_SIZE_MAX; fed += sizeof(piece))
        splitter_feed(&splitter, piece, sizeof(piece));
    assert_true(splitter.line.length <= OBJECT_SIZE_MAX);
    splitter_feed(&splitter, "1\n2\n", 4);
    assert_string_equal(buffer_text(&out), "null;2;");
    splitter_clear(&splitter);
    buffer_free(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_pages),
        cmocka_unit_test(test_a_stream_in_pieces_of_any_size),
        cmocka_unit_test(test_an_endless_line_is_not_kept),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
