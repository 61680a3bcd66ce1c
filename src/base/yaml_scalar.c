#include "base/yaml_scalar.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/json.h"

static bool is_one_of(const char *text, const char *const *words)
{
    for (; *words; words++) {
        if (text[0] == (*words)[0] && strcmp(text, *words) == 0)
            return true;
    }
    return false;
}

static const char *without_underscores(struct arena *arena, const char *text)
{
    if (!strchr(text, '_'))
        return text;

    char *digits = arena_alloc(arena, strlen(text) + 1, 1);

    for (size_t length = 0; *text; text++) {
        if (*text != '_')
            digits[length++] = *text;
    }
    return digits;
}

/* Reads "12", "0x1f", "0o17", "017" or "0b11". */
static bool read_unsigned(const char *digits, double *number)
{
    int base = 0;
    char *end = NULL;

    if (digits[0] == '0' && (digits[1] == 'o' || digits[1] == 'b')) {
        base = digits[1] == 'o' ? 8 : 2;
        digits += 2;
    }
    if (!isdigit((unsigned char)digits[0]))
        return false;
    errno = 0;
    *number = (double)strtoull(digits, &end, base);
    return errno == 0 && !*end;
}

static bool read_decimal(const char *digits, double *number)
{
    char *end = NULL;

    if (strspn(digits, "0123456789.eE+-") != strlen(digits) || strchr("+-", digits[0]))
        return false;
    *number = strtod(digits, &end);
    return !*end && isfinite(*number);
}

static bool read_number(struct arena *arena, const char *text, double *number)
{
    if (!isdigit((unsigned char)text[0]) && !strchr("+-.", text[0]))
        return false;

    const char *digits = without_underscores(arena, text + (text[0] == '+' || text[0] == '-'));

    if (!read_unsigned(digits, number) && !read_decimal(digits, number))
        return false;
    if (text[0] == '-')
        *number = -*number;
    return true;
}

struct json *yaml_scalar_resolve(struct arena *arena, const char *text, int line)
{
    static const char *const nulls[] = {"", "~", "null", "Null", "NULL", NULL};
    static const char *const truths[] = {"true", "True", "TRUE", "yes", "Yes", "YES",
                                         "on",   "On",   "ON",   "y",   "Y",   NULL};
    static const char *const lies[] = {"false", "False", "FALSE", "no", "No", "NO",
                                       "off",   "Off",   "OFF",   "n",  "N",  NULL};
    double number = 0;

    if (is_one_of(text, nulls))
        return json_make(arena, JSON_NULL, NULL, line);
    if (is_one_of(text, truths))
        return json_make_bool(arena, true, text, line);
    if (is_one_of(text, lies))
        return json_make_bool(arena, false, text, line);
    if (read_number(arena, text, &number))
        return json_make_number(arena, number, text, line);
    return json_make(arena, JSON_STRING, text, line);
}
