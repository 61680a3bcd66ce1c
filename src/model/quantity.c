#include "model/quantity.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/number.h"
#include "model/shape.h"

enum {
    TEXT_MAX = 64,
    BINARY_DIGITS = 19, /* Those of 1024 to the sixth. */
    EXPONENT_MAX = 1000,
    NANO_DIGITS = 9,
    NANOS = 1000000000,
};

/* digits * 10^exponent, with the least significant digit first. */
struct decimal {
    unsigned char digits[TEXT_MAX + BINARY_DIGITS];
    int count;
    int exponent;
};

/* Reads "12", "1.5", ".5" or "5.", and returns what follows, or NULL. */
static const char *read_mantissa(const char *text, struct decimal *number)
{
    const char *end = text + strspn(text, "0123456789");

    if (*end == '.') {
        size_t fraction = strspn(end + 1, "0123456789");

        number->exponent = -(int)fraction;
        end += 1 + fraction;
    }
    for (const char *at = end; at > text; at--) {
        if (at[-1] != '.')
            number->digits[number->count++] = (unsigned char)(at[-1] - '0');
    }
    return number->count ? end : NULL;
}

static void multiply_by_1024(struct decimal *number)
{
    unsigned carry = 0;

    for (int i = 0; i < number->count || carry; i++) {
        carry += number->digits[i] * 1024U;
        number->digits[i] = (unsigned char)(carry % 10);
        carry /= 10;
        if (i == number->count)
            number->count++;
    }
}

static bool apply_exponent(const char *text, const char *end, struct decimal *number)
{
    char *stop = NULL;

    if (!isdigit((unsigned char)text[*text == '+' || *text == '-']))
        return false;
    number->exponent += (int)max64(-EXPONENT_MAX, min64(strtol(text, &stop, 10), EXPONENT_MAX));
    return stop == end;
}

static bool apply_suffix(const char *suffix, const char *end, struct decimal *number)
{
    static const char binary[] = "KMGTPE";
    static const char metric[] = "num_kMGTPE"; /* From 10^-9, in steps of 10^3. */

    if (suffix == end)
        return true;

    const char *power = strchr(binary, *suffix);
    const char *step = strchr(metric, *suffix);

    if (end - suffix == 2 && suffix[1] == 'i' && power) {
        for (const char *done = binary; done <= power; done++)
            multiply_by_1024(number);
        return true;
    }
    if (end - suffix == 1 && step && *step != '_') {
        number->exponent += 3 * (int)(step - metric) - NANO_DIGITS;
        return true;
    }
    return (*suffix == 'e' || *suffix == 'E') && apply_exponent(suffix + 1, end, number);
}

/* Returns the digit that stands for 10^power. */
static int digit_at(const struct decimal *number, int power)
{
    int index = power - number->exponent;

    return index >= 0 && index < number->count ? number->digits[index] : 0;
}

static struct quantity round_up(const struct decimal *number)
{
    struct quantity quantity = {0};
    bool remainder = false;

    for (int power = number->exponent + number->count - 1; power >= 0; power--)
        quantity.units =
            add_saturating(multiply_saturating(quantity.units, 10), digit_at(number, power));
    if (number->exponent >= 0)
        return quantity;
    for (int power = -1; power >= -NANO_DIGITS; power--)
        quantity.nanos = quantity.nanos * 10 + digit_at(number, power);
    for (int power = number->exponent; power < -NANO_DIGITS; power++)
        remainder = remainder || digit_at(number, power);
    return quantity_add(quantity, (struct quantity){.nanos = remainder});
}

int quantity_parse(const char *text, struct quantity *quantity, struct error *err)
{
    const char *start = text + strspn(text, " \t\r\n");
    const char *end = start + strlen(start);
    struct decimal number = {0};

    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    if (end - start > TEXT_MAX)
        return error_set(err, "\"%.20s...\" is too long for a quantity", text);

    const char *suffix = read_mantissa(start + (*start == '+' || *start == '-'), &number);

    if (!suffix || !apply_suffix(suffix, end, &number))
        return error_set(err, "\"%s\" is not a quantity, such as 8, 250m, 1.5G or 64Gi", text);
    *quantity = round_up(&number);
    if (*start == '-' && (quantity->units || quantity->nanos))
        return error_set(err, "\"%s\" is negative", text);
    return 0;
}

struct quantity quantity_add(struct quantity a, struct quantity b)
{
    int32_t nanos = a.nanos + b.nanos;

    return (struct quantity){
        .units = add_saturating(add_saturating(a.units, b.units), nanos / NANOS),
        .nanos = nanos % NANOS,
    };
}

struct quantity quantity_max(struct quantity a, struct quantity b)
{
    return a.units > b.units || (a.units == b.units && a.nanos > b.nanos) ? a : b;
}

int64_t quantity_amount(struct quantity quantity, const char *resource)
{
    int64_t per_unit = strcmp(resource, RESOURCE_CPU) == 0 ? 1000 : 1;
    int64_t step = NANOS / per_unit;

    return add_saturating(multiply_saturating(quantity.units, per_unit),
                          (quantity.nanos + step - 1) / step);
}

struct quantity quantity_of_amount(int64_t value, const char *resource)
{
    if (strcmp(resource, RESOURCE_CPU) != 0 || value == INT64_MAX)
        return (struct quantity){.units = value};
    return (struct quantity){value / 1000, (int32_t)(value % 1000) * 1000000};
}
