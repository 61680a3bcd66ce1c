/* Times, durations and the escaping writers. */
#include <string.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/timestamp.h"
#include "support/unit.h"

struct reading {
    const char *text;
    int64_t want; /* -1 for an error. */
};

static void check_readings(int (*parse)(const char *, int64_t *, struct error *),
                           const struct reading *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct error err = {{0}};
        int64_t got = 0;

        if (parse(cases[i].text, &got, &err) < 0) {
            assert_non_null(strstr(err.message, cases[i].text));
            got = -1;
        }
        if (got != cases[i].want)
            fail_msg("\"%s\": got %lld", cases[i].text, (long long)got);
    }
}

static void test_durations_are_read_as_go_reads_them(void **state)
{
    static const struct reading cases[] = {
        {"90s", 90 * SECOND},
        {"2h30m", 150 * MINUTE},
        {"1.5h", 90 * MINUTE},
        {"3d", 3 * DAY},
        {"0", 0},
        {"250ms", 250},
        {".5s", 500},
        {"+1m", MINUTE},
        {"", -1},
        {"90", -1},
        {"-1s", -1},
        {"1e3s", -1},
        {"1d12h", -1},
        {"1 h", -1},
        {"0x10s", -1},
        {"99999999d", -1},
        {"infs", -1},
    };

    (void)state;
    check_readings(duration_parse, cases, ARRAY_LEN(cases));
}

static void test_times_are_rfc_3339(void **state)
{
    static const struct reading cases[] = {
        {"1970-01-02T00:00:00Z", DAY},      {"1970-01-02T02:00:00.123456+02:00", DAY + 123},
        {"1970-01-01T23:30:00-00:30", DAY}, {"1970-02-30T00:00:00Z", -1},
        {"1970-01-02T00:00:00", -1},        {"1970-01-02", -1},
        {"70-01-02T00:00:00Z", -1},
    };

    (void)state;
    check_readings(timestamp_parse, cases, ARRAY_LEN(cases));
}

static void test_times_and_durations_are_written(void **state)
{
    struct buffer out = {0};

    (void)state;
    timestamp_write(&out, DAY + 1500);
    timestamp_write_micro(&out, 1500);
    duration_write(&out, 26 * HOUR + 5 * SECOND);
    assert_string_equal(buffer_text(&out), "1970-01-02T00:00:01Z1970-01-01T00:00:01.500000Z26h5s");
    buffer_free(&out);
}

static void test_text_stays_text(void **state)
{
    static const struct {
        void (*escape)(struct buffer *, const char *);
        const char *text;
        const char *want;
    } cases[] = {
        {escape_json, "a\"b\\c\n\x01\xc3\xa9", "\"a\\\"b\\\\c\\n\\u0001\xc3\xa9\""},
        {escape_json, "cut\xe2\x82", "\"cut\xef\xbf\xbd\xef\xbf\xbd\""},
        {escape_json, "\xed\xa0\x80", "\"\xef\xbf\xbd\xef\xbf\xbd\xef\xbf\xbd\""},
        {escape_metric_label, "a\"} 1\n", "\"a\\\"} 1\\n\""},
        {escape_terminal, "\x1b[2J\xc2\x9b\"", "\\u001b[2J\\u009b\""},
        {escape_terminal, "\xe2\x80\xae-\xe2\x80\xac", "\\u202e-\\u202c"},
        {escape_html, "<a b='\"'>&\x1b", "&#60;a b=&#39;&#34;&#39;&#62;&#38;\\u001b"},
        {escape_csv, "a b-1", "a b-1"},
        {escape_csv, "a,\"b\"\n", "\"a,\"\"b\"\"\\u000a\""},
        {escape_csv, " =1+1", "' =1+1"},
        {escape_url, "../a b?c=\xff", "..%2Fa%20b%3Fc%3D%FF"},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct buffer out = {0};

        cases[i].escape(&out, cases[i].text);
        assert_string_equal(buffer_text(&out), cases[i].want);
        buffer_free(&out);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_durations_are_read_as_go_reads_them),
        cmocka_unit_test(test_times_are_rfc_3339),
        cmocka_unit_test(test_times_and_durations_are_written),
        cmocka_unit_test(test_text_stays_text),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
