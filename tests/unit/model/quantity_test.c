#include "support/unit.h"

#include "base/alloc.h"
#include "base/error.h"
#include "model/quantity.h"
#include "support/stock.h"

static struct quantity parsed(const char *text)
{
    struct quantity quantity;
    struct error err;

    if (quantity_parse(text, &quantity, &err) < 0)
        fail_msg("%s", err.message);
    return quantity;
}

static void test_spellings(void **state)
{
    static const struct {
        const char *text, *resource;
        int64_t want;
    } cases[] = {
        {"0", "memory", 0},
        {"-0", "memory", 0},
        {"+8", "memory", 8},
        {" 8\n", "memory", 8},
        {"007", "memory", 7},
        {"5.", "memory", 5},
        {".5", "cpu", 500},
        {"250m", "cpu", 250},
        {"1500u", "cpu", 2},
        {"1n", "cpu", 1},
        {"1e-999999999999999999999", "cpu", 1},
        {"0e999999999999999999999", "cpu", 0},
        {"1k", "memory", 1000},
        {"1Ki", "memory", 1024},
        {"1.5Gi", "memory", 1610612736},
        {"1.6Gi", "memory", 1717986919},
        {"0.001Ki", "memory", 2},
        {"1.6e9", "memory", 1600000000},
        {"12E+3", "memory", 12000},
        {"1E", "memory", 1000000000000000000},
        {"1610612736001m", "memory", 1610612737},
        {"9007199254740993", "memory", 9007199254740993},
        {"7Ei", "memory", INT64_C(7) << 60},
        {"8Ei", "memory", INT64_MAX},
        {"1e19", "memory", INT64_MAX},
        {"1e16", "cpu", INT64_MAX},
        {"99999999999999999999999999999999999999999999999999999999999999Ei", "cpu", INT64_MAX},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        int64_t got = quantity_amount(parsed(cases[i].text), cases[i].resource);

        if (got != cases[i].want)
            fail_msg("%s: got %lld", cases[i].text, (long long)got);
    }
}

static void test_errors_quote_the_text(void **state)
{
    static const char *const cases[] = {
        "",   ".",   "Gi",    "1K", "1GB",  "1gi", "1 Gi", "1,5", "1.2.3",
        "1e", "1e+", "1e1.5", "1_", "0x10", "--1", "-1",   "-1n", "eight",
    };
    struct quantity quantity;
    struct error err;

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        if (quantity_parse(cases[i], &quantity, &err) == 0)
            fail_msg("\"%s\" was read", cases[i]);
        expect_part(cases[i], err.message, cases[i]);
    }
}

static void test_a_sum_is_rounded_once(void **state)
{
    struct quantity half = parsed("500u");

    (void)state;
    assert_int_equal(quantity_amount(quantity_add(half, half), "cpu"), 1);
    assert_int_equal(quantity_amount(quantity_add(parsed("0.6"), parsed("0.7")), "memory"), 2);
    assert_int_equal(quantity_amount(quantity_max(parsed("1.2"), parsed("1100m")), "cpu"), 1200);
    assert_int_equal(quantity_amount(quantity_add(parsed("5Ei"), parsed("5Ei")), "x"), INT64_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_spellings),
        cmocka_unit_test(test_errors_quote_the_text),
        cmocka_unit_test(test_a_sum_is_rounded_once),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
