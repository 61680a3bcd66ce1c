#include "support/unit.h"

#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "engine/engine.h"
#include "live/record_format.h"

/* Records outlive releases, so their text and their place are pinned. */
static void test_stored_form_is_stable(void **state)
{
    struct arena *arena = arena_create();
    struct gang_record record = {
        .admitted = 4, .succeeded = 1, .failures = 2, .queued = 10, .started = 20, .retry_at = 30};
    const char *name = record_entry_name(arena, "abc");
    struct buffer text = {0};

    (void)state;
    assert_string_equal(name, "ba7816bf8f01cfea414140de5dae2223");
    assert_string_equal(record_shard_name(arena, record_entry_shard(name)), "muster-records-b");
    record_write(&text, "abc", &record);
    assert_string_equal(buffer_finish(&text, arena),
                        "{\"version\":1,\"gang\":\"abc\",\"admitted\":4,\"succeeded\":1,"
                        "\"failures\":2,\"queued\":10,\"started\":20,\"retryAt\":30}");
    arena_destroy(arena);
}

static void test_a_record_comes_back_as_it_was(void **state)
{
    static const char key[] = "ns/\"odd\"\n";
    struct arena *arena = arena_create();
    struct gang_record record = {
        .admitted = 16384, .started = 1768478400123, .limit = 7200000, .ended = true};
    struct gang_record got = {.succeeded = 9, .retry_at = 9};
    struct buffer text = {0};
    const char *got_key = NULL;
    struct error err;

    (void)state;
    record_write(&text, key, &record);
    assert_int_equal(record_parse(arena, buffer_finish(&text, arena), &got_key, &got, &err), 0);
    assert_string_equal(got_key, key);
    assert_int_equal(got.admitted, record.admitted);
    assert_int_equal(got.started, record.started);
    assert_int_equal(got.limit, record.limit);
    assert_true(got.ended);
    assert_int_equal(got.succeeded, 0);
    assert_int_equal(got.retry_at, 0);
    arena_destroy(arena);
}

static void test_what_cannot_be_trusted_is_refused(void **state)
{
    static const struct {
        const char *name, *text, *want; /* `want` is in the error; NULL if it is read. */
    } cases[] = {
        {"an unknown field", "{\"version\":1,\"gang\":\"g\",\"held\":[1]}", NULL},
        {"cut short", "{\"version\":1,\"ga", ""},
        {"no object", "7", "no version"},
        {"newer", "{\"version\":2}", "version 2, from a newer Muster"},
        {"no key", "{\"version\":1}", "names no gang"},
        {"negative", "{\"version\":1,\"gang\":\"g\",\"failures\":-1}", "failures"},
        {"text for a number", "{\"version\":1,\"gang\":\"g\",\"started\":\"now\"}", "started"},
        {"too large", "{\"version\":1,\"gang\":\"g\",\"succeeded\":4294967296}", "succeeded"},
    };
    struct arena *arena = arena_create();

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct gang_record record;
        struct error err = {{0}};
        const char *key = NULL;
        bool read = record_parse(arena, cases[i].text, &key, &record, &err) == 0;

        if (cases[i].want ? read || !strstr(err.message, cases[i].want) : !read)
            fail_msg("%s: got \"%s\"", cases[i].name, read ? "a record" : err.message);
    }
    arena_destroy(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_stored_form_is_stable),
        cmocka_unit_test(test_a_record_comes_back_as_it_was),
        cmocka_unit_test(test_what_cannot_be_trusted_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
