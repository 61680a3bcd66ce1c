#include "sim/cells.h"

#include "base/alloc.h"
#include "base/timestamp.h"
#include "support/unit.h"

#define NOON (INT64_C(1768478400) * SECOND) /* 2026-01-15T12:00:00Z */

struct example {
    const char *text;
    enum verdict verdict;
    int64_t want;
    double unit;
    struct notation notation;
};

typedef enum verdict cell_reader(const char *text, const struct notation *notation, double unit,
                                 int64_t *value);

static void check(cell_reader *read, const struct example *examples, size_t count)
{
    for (const struct example *one = examples; one < examples + count; one++) {
        int64_t got = 0;
        enum verdict verdict = read(one->text, &one->notation, one->unit, &got);

        if (verdict != one->verdict || (verdict == CELL_READ && got != one->want))
            fail_msg("\"%s\": verdict %d, value %lld", one->text, verdict, (long long)got);
    }
}

static void test_durations(void **state)
{
    static const struct example examples[] = {
        {"90", .want = 90 * SECOND, .unit = SECOND},
        {"1.5", .want = 90 * SECOND, .unit = MINUTE},
        {"1.2E+03", .want = 20 * MINUTE, .unit = SECOND},
        {"1-02:03:04", .want = DAY + 2 * HOUR + 3 * MINUTE + 4 * SECOND},
        {"2-12", .want = 60 * HOUR},
        {"0-01:30", .want = 90 * MINUTE},
        {"48:00:00", .want = 2 * DAY},
        {"02:03.500", .want = 123500},
        {"2h30m", .want = 150 * MINUTE},
        {"0", .want = 0},
        {"90", .verdict = CELL_NEEDS_UNIT},
        {"UNLIMITED", .verdict = CELL_ABSENT},
        {"Partition_Limit", .verdict = CELL_ABSENT},
        {"-1", .verdict = CELL_ABSENT},
        {"-5", CELL_UNREADABLE, .unit = SECOND},
        {"0x10", CELL_UNREADABLE, .unit = SECOND},
        {"1e300", CELL_UNREADABLE, .unit = SECOND},
        {"1:2:3:4", CELL_UNREADABLE, .unit = SECOND},
        {"1-2-3", CELL_UNREADABLE, .unit = SECOND},
        {"12:", CELL_UNREADABLE, .unit = SECOND},
        {"about 5", CELL_UNREADABLE, .unit = SECOND},
    };

    (void)state;
    check(cell_duration, examples, ARRAY_LEN(examples));
}

static void test_numbers_of_other_countries(void **state)
{
    static const struct example examples[] = {
        {"1,234.5", .want = 1234500, .unit = SECOND},
        {"1.234,5", .want = 1234500, .unit = SECOND},
        {"1\xC2\xA0"
         "234,5",
         .want = 1234500, .unit = SECOND},
        {"12,5", .want = 12500, .unit = SECOND},
        {"1.234", .want = 1234, .unit = SECOND},
        {"1200.125", .want = 1200125, .unit = SECOND, .notation.separator = ';'},
        {"0.125", .want = 125, .unit = SECOND, .notation.separator = ';'},
        {"1.234", CELL_NEEDS_DECIMAL, .unit = SECOND, .notation.separator = ';'},
        {"1,234", CELL_NEEDS_DECIMAL, .unit = SECOND},
        {"1,234", .want = 1234, .unit = SECOND, .notation.decimal = ','},
        {"1,234", .want = 1234000, .unit = SECOND, .notation.decimal = '.'},
        {"12,5", CELL_UNREADABLE, .unit = SECOND, .notation.decimal = '.'},
    };

    (void)state;
    check(cell_duration, examples, ARRAY_LEN(examples));
}

static void test_times(void **state)
{
    static const struct example examples[] = {
        {"1768478400", .want = NOON},
        {"1768478400000", .want = NOON, .unit = 1},
        {"1768478400000", .verdict = CELL_NEEDS_UNIT},
        {"2026-01-15T12:00:00", .want = NOON},
        {"2026-01-15 12:00:00.25Z", .want = NOON + 250},
        {"2026-01-15 14:00:00+02:00", .want = NOON},
        {"2026/01/15 12:00", .want = NOON},
        {"15.01.2026 12:00:00", .want = NOON},
        {"15 Jan 2026 12:00:00", .want = NOON},
        {"2026-01-15", .want = NOON - 12 * HOUR},
        {"1/15/2026 1:00:00 PM", .want = NOON + HOUR, .notation.date_order = DATES_MONTH_FIRST},
        {"1/15/2026 12:30 AM", .want = NOON - 690 * MINUTE},
        {"02/01/2026 12:00", .verdict = CELL_NEEDS_DATE_ORDER},
        {"02/01/2026 12:00", .want = NOON - 13 * DAY, .notation.date_order = DATES_DAY_FIRST},
        {"02/01/2026 12:00", .want = NOON + 17 * DAY, .notation.date_order = DATES_MONTH_FIRST},
        {"02/01/26 12:00", .verdict = CELL_UNREADABLE},
        {"2026-02-30T12:00:00", .verdict = CELL_UNREADABLE},
        {"2026-01-15T12:00:00 CET", .verdict = CELL_UNREADABLE},
        {"Unknown", .verdict = CELL_ABSENT},
    };

    (void)state;
    check(cell_time, examples, ARRAY_LEN(examples));
}

static void test_slurm_resources(void **state)
{
    static const struct example examples[] = {
        {"billing=8,cpu=8,gres/gpu=16,mem=1T,node=2", .want = 16},
        {"gres/gpu:a100=4,gres/gpu=4", .want = 4},
        {"gres/gpu:a100=4,gres/gpu:h100=2", .want = 6},
        {"gres/gpumem=80G,gres/gpu=1,gres/gpuutil=90", .want = 1},
        {"cpu=8,node=1", .want = 0},
        {"billing=8+", .verdict = CELL_UNREADABLE},
        {"gres/gpu=1+", .verdict = CELL_UNREADABLE},
        {"", .verdict = CELL_ABSENT},
    };

    (void)state;
    for (const struct example *one = examples; one < examples + ARRAY_LEN(examples); one++) {
        double gpus = 0;
        enum verdict verdict = cell_resources(one->text, &gpus);

        if (verdict != one->verdict || (verdict == CELL_READ && gpus != (double)one->want))
            fail_msg("\"%s\": verdict %d, %g GPUs", one->text, verdict, gpus);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_durations),
        cmocka_unit_test(test_numbers_of_other_countries),
        cmocka_unit_test(test_times),
        cmocka_unit_test(test_slurm_resources),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
