#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "model/cel/cel.h"
#include "model/devices/device.h"
#include "model/semver.h"
#include "support/unit.h"

/* Returns "true", "false", "refused: WHY" or "failed: WHY". `a` stands for the attributes. */
static const char *outcome(struct arena *arena, const char *expression, bool binds)
{
    static const struct trait attributes[] = {
        {"gpu.example.com/model", "Big H9", 0, TRAIT_STRING},
        {"gpu.example.com/index", "3", 3, TRAIT_INT},
        {"gpu.example.com/fast", "true", 1, TRAIT_BOOL},
        {"gpu.example.com/firmware", "9.10.1", 0, TRAIT_VERSION},
        {"example.org/root", "pci0", 0, TRAIT_STRING},
    };
    static const struct trait memory = {"gpu.example.com/memory", "80Gi", 0, TRAIT_QUANTITY};
    static const struct device device = {
        .driver = "gpu.example.com",
        .attributes = {attributes, ARRAY_LEN(attributes)},
        .capacity = {&memory, 1},
    };
    struct error err;

    if (binds) {
        expression =
            arena_printf(arena,
                         "cel.bind(a, device.attributes['gpu.example.com'], cel.bind(memory, "
                         "device.capacity['gpu.example.com'].memory, %s))",
                         expression);
    }

    const struct cel *cel = cel_compile(arena, expression, &err);
    int answer = cel ? cel_selects(cel, &device, &err) : -1;

    if (answer < 0)
        return arena_printf(arena, "%s: %s", cel ? "failed" : "refused", err.message);
    return answer ? "true" : "false";
}

static void check(const char *expression, bool binds, const char *want)
{
    struct arena *arena = arena_create();
    const char *got = outcome(arena, expression, binds);

    if (strcmp(got, want) != 0)
        fail_msg("%.200s: got \"%s\", want \"%s\"", expression, got, want);
    arena_destroy(arena);
}

static void test_expressions_have_their_values(void **state)
{
    static const char *const cases[][2] = {
        {"device.driver == \"gpu.example.com\" && a.fast // A comment.\n", "true"},
        {"device.attributes['example.org']['root'] != 'pci0'", "false"},
        {"a.index > 2 && a.index <= 3 && 'a' < 'b'", "true"},
        {"1 + a.index * 2 - -1 == 0x8 && 7 / 2 == 3 && 7 % 2 == 1", "true"},
        {"true || false && false", "true"},
        {"a.fast ? a.index == 4 : true", "false"},
        {"a.index == '3'", "false"},
        {"a.index in [1, 3,] && !(a.model in ['x'])", "true"},
        {"'model' in a && 'example.org' in device.attributes", "true"},
        {"'example' in device.attributes || 'speed' in a", "false"},
        {"has(a.model) && !has(a.speed) && !has(device.attributes['other'].model)", "true"},
        {"a.?speed.orValue(5) == 5 && a[?'index'].value() == 3 && !a.?speed.hasValue()", "true"},
        {"a.model.startsWith('Big') && a.model.endsWith('H9') && a.model.contains('g H')", "true"},
        {"a.model.startsWith('H9') || a.model.endsWith('Big')", "false"},
        {"a.model.lowerAscii().matches(r'^big h\\d$') && !a.model.matches('^H')", "true"},
        {"size('é\\n') == 2 && [1].size() == 1 && '''a'b''' == \"a'\" + 'b'", "true"},
        {"['H8', 'H9'].exists(m, a.model.endsWith(m)) && ![3, 4].all(i, i == a.index)", "true"},
        {"memory.compareTo(quantity('81920Mi')) == 0 && memory == quantity('80Gi')", "true"},
        {"memory.isGreaterThan(quantity('80G')) && memory.asInteger() == 85899345920", "true"},
        {"a.firmware.isGreaterThan(semver('9.9.0')) && a.firmware.minor() == 10", "true"},
        {"isSemver('1.2') || isQuantity('lots') || quantity('1m').isInteger()", "false"},
        {"a.speed > 1 && false", "false"},
        {"a.speed > 1 || true", "true"},
        {"a.speed > 1 || false", "failed: it has no gpu.example.com/speed"},
        {"a.model > 1", "failed: > does not apply to a string and an int"},
        {"memory >= quantity('1')", "failed: < or > does not apply to a quantity and a quantity"},
        {"a.firmware == '9.10.1'", "failed: == does not apply to a version and a string"},
        {"memory.isLessThan(quantity('1 GB'))", "failed: \"1 GB\" is not a quantity"},
        {"a.index / 0 == 1", "failed: a number overflows, or is divided by zero"},
        {"a.model", "failed: there is a string where a bool should be"},
        {"[1][1] == 1", "failed: a list has no such item"},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++)
        check(cases[i][0], true, cases[i][1]);
}

static void test_what_is_not_supported_is_refused(void **state)
{
    static const char *const cases[][2] = {
        {"", "refused: at column 1, it ends where a value should be"},
        {"device.driver ===", "refused: at column 17, \"=\" stands where a value should be"},
        {"true true", "refused: at column 6, \"true\" stands where an operator should be"},
        {"device.name", "refused: at column 12, a device has no field name"},
        {"node", "refused: at column 5, the name node is not known"},
        {"'a'.split('')", "refused: at column 14, Muster has no method split() with 1 argument"},
        {"[1].exists_one(x, true)", "refused: at column 16, Muster has no macro exists_one()"},
        {"1.5 > 1", "refused: at column 1, only whole numbers without a suffix are supported"},
        {"'open", "refused: at column 1, the string is not closed"},
        {"'\\x41' == 'A'", "refused: at column 1, the escape \\x is not supported"},
        {"''.matches('(')", "refused: at column 12, the pattern is not a regular expression"},
        {"has(1)", "refused: at column 7, has() takes one field"},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++)
        check(cases[i][0], false, cases[i][1]);
}

static void check_repeated(const char *part, int count, const char *end, const char *want)
{
    struct buffer text = {0};

    for (int i = 0; i < count; i++)
        buffer_add(&text, part);
    buffer_add(&text, end);
    check(buffer_text(&text), false, want);
    buffer_free(&text);
}

static void test_limits_hold(void **state)
{
    (void)state;
    check_repeated("(", 5000, "", "refused: at column 65, it nests more than 64 deep");
    check_repeated(" ", CEL_LENGTH_MAX, "true", "refused: it is longer than 10240 bytes");
    check_repeated("false||", 1400, "true", "true");
    check_repeated("[1,2,3,4,5,6].all(i, ", 8, "true)))))))) || true",
                   "failed: it costs more than 5000 steps");
    check("'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!'.matches('^(a+)+$')", false,
          "failed: the pattern takes too many steps, or its text is not UTF-8");
}

static void test_versions_are_ordered(void **state)
{
    static const char *const rising[] = {
        "1.0.0-2",   "1.0.0-10", "1.0.0-a",  "1.0.0-a.1",
        "1.0.0-a.b", "1.0.0-ab", "1.0.0+01", "1.10.0",
    };
    static const char *const bad[] = {"1.0", "v1.0.0", "1.00.0", "1.0.0-", "1.0.0-01", "1.0.0+"};
    struct semver a;
    struct semver b;

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(rising); i++) {
        for (size_t j = 0; j < ARRAY_LEN(rising); j++) {
            assert_true(semver_parse(rising[i], &a) && semver_parse(rising[j], &b));
            assert_int_equal(semver_compare(&a, &b), (i > j) - (i < j));
        }
    }
    for (size_t i = 0; i < ARRAY_LEN(bad); i++)
        assert_false(semver_parse(bad[i], &a));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_expressions_have_their_values),
        cmocka_unit_test(test_what_is_not_supported_is_refused),
        cmocka_unit_test(test_limits_hold),
        cmocka_unit_test(test_versions_are_ordered),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
