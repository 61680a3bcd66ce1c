#include "support/unit.h"

#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "engine/engine.h"
#include "live/stored/record_format.h"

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
                        "{\"version\":2,\"gang\":\"abc\",\"admitted\":4,\"succeeded\":1,"
                        "\"failures\":2,\"queued\":10,\"started\":20,\"retryAt\":30}");
    arena_destroy(arena);
}

static struct record_entry parsed(struct arena *arena, const char *text)
{
    struct record_entry entry;
    struct error err;

    if (record_parse(arena, text, &entry, &err) < 0)
        fail_msg("%s: %s", text, err.message);
    return entry;
}

static const char *written(struct arena *arena, const struct record_entry *entry)
{
    struct buffer text = {0};

    if (entry->is_figure)
        figure_write(&text, entry->key, &entry->figure);
    else
        record_write(&text, entry->key, &entry->record);
    return buffer_finish(&text, arena);
}

static void test_an_entry_comes_back_as_it_was(void **state)
{
    static const char gang[] =
        "{\"version\":2,\"gang\":\"ns/\\\"odd\\\"\",\"admitted\":16384,\"started\":1768478400123,"
        "\"limit\":7200000,\"ended\":true,\"granted\":1,\"claimed\":2,\"asked\":3,\"evicted\":4,"
        "\"stopping\":\"Reclaim\",\"reclaimed\":true,\"ownsRoom\":true,"
        "\"preemptible\":true,\"movable\":true,\"queue\":\"team\"}";
    static const char figure[] =
        "{\"version\":2,\"figure\":\"use/a\",\"value\":\"9223372036854775807\",\"time\":5}";
    struct arena *arena = arena_create();
    struct record_entry entry = parsed(arena, gang);

    (void)state;
    assert_string_equal(entry.key, "ns/\"odd\"");
    assert_int_equal(entry.record.asked, 3);
    assert_int_equal(entry.record.cause, CAUSE_RECLAIM);
    assert_string_equal(written(arena, &entry), gang);
    entry = parsed(arena, figure);
    assert_int_equal(entry.figure.value, INT64_MAX);
    assert_string_equal(written(arena, &entry), figure);
    assert_string_not_equal(figure_entry_name(arena, "a"), record_entry_name(arena, "a"));
    arena_destroy(arena);
}

#define FIELDS_OF_VERSION_1                                                                        \
    "\"gang\":\"g\",\"admitted\":4,\"succeeded\":1,\"failures\":2,\"queued\":10,\"started\":20,"   \
    "\"retryAt\":30,\"limit\":40,\"ended\":true}"

static void test_version_1_becomes_version_2_and_loses_nothing(void **state)
{
    struct arena *arena = arena_create();
    struct record_entry entry = parsed(arena, "{\"version\":1," FIELDS_OF_VERSION_1);

    (void)state;
    assert_string_equal(written(arena, &entry), "{\"version\":2," FIELDS_OF_VERSION_1);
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
        {"newer", "{\"version\":3}", "version 3, from a newer Muster"},
        {"no key", "{\"version\":1}", "names no gang"},
        {"negative", "{\"version\":1,\"gang\":\"g\",\"failures\":-1}", "failures"},
        {"text for a number", "{\"version\":1,\"gang\":\"g\",\"started\":\"now\"}", "started"},
        {"a figure without a value", "{\"version\":2,\"figure\":\"f\"}", "value"},
        {"too large", "{\"version\":1,\"gang\":\"g\",\"succeeded\":4294967296}", "succeeded"},
    };
    struct arena *arena = arena_create();

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct record_entry entry;
        struct error err = {{0}};
        bool read = record_parse(arena, cases[i].text, &entry, &err) == 0;

        if (cases[i].want ? read || !strstr(err.message, cases[i].want) : !read)
            fail_msg("%s: got \"%s\"", cases[i].name, read ? "a record" : err.message);
    }
    arena_destroy(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_stored_form_is_stable),
        cmocka_unit_test(test_an_entry_comes_back_as_it_was),
        cmocka_unit_test(test_version_1_becomes_version_2_and_loses_nothing),
        cmocka_unit_test(test_what_cannot_be_trusted_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
