#include "base/timestamp.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/error.h"

#define DIGITS "0123456789"
#define LONGEST_DURATION (36500 * DAY)

/* Reads ".123456", if it is there, and returns the text after it. */
static const char *read_fraction(const char *text, int64_t *milliseconds)
{
    *milliseconds = 0;
    if (text[0] != '.' || !isdigit((unsigned char)text[1]))
        return text;
    text++;
    for (int64_t weight = 100; isdigit((unsigned char)*text); text++, weight /= 10)
        *milliseconds += (*text - '0') * weight;
    return text;
}

static bool read_time(const char *text, int64_t *time)
{
    struct tm parts = {0};
    struct tm zone = {0};
    int64_t fraction;
    const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &parts);

    if (!rest || strspn(text, DIGITS) != 4)
        return false;
    rest = strptime(read_fraction(rest, &fraction), "%z", &zone);
    if (!rest || *rest)
        return false;

    int day = parts.tm_mday;

    *time = (timegm(&parts) - zone.tm_gmtoff) * SECOND + fraction;
    return parts.tm_mday == day; /* timegm() would turn February 30 into a day of March. */
}

int timestamp_parse(const char *text, int64_t *time, struct error *err)
{
    if (!read_time(text, time))
        return error_set(err, "\"%.80s\" is not a time such as 2026-01-15T12:00:00Z", text);
    return 0;
}

static void write_seconds(struct buffer *out, int64_t time)
{
    time_t seconds = time / SECOND;
    struct tm parts = {0};
    char text[64];

    gmtime_r(&seconds, &parts);
    buffer_add_bytes(out, text, strftime(text, sizeof(text), "%Y-%m-%dT%H:%M:%S", &parts));
}

void timestamp_write(struct buffer *out, int64_t time)
{
    write_seconds(out, time);
    buffer_add(out, "Z");
}

void timestamp_write_micro(struct buffer *out, int64_t time)
{
    write_seconds(out, time);
    buffer_printf(out, ".%03d000Z", (int)(time % SECOND));
}

/* Adds one number with its unit to `total`, and returns the text after it, or NULL. */
static const char *read_part(const char *text, double *total)
{
    static const struct {
        const char *name;
        double milliseconds;
    } units[] = {
        {"ns", 1e-6}, {"us", 1e-3},  {"\xc2\xb5s", 1e-3}, {"\xce\xbcs", 1e-3},
        {"ms", 1},    {"s", SECOND}, {"m", MINUTE},       {"h", HOUR},
    };
    char *unit;
    double value = strtod(text, &unit);

    if (unit == text || unit != text + strspn(text, DIGITS "."))
        return NULL;
    for (size_t i = 0; i < ARRAY_LEN(units); i++) {
        size_t length = strlen(units[i].name);

        if (strncmp(unit, units[i].name, length) == 0) {
            *total += value * units[i].milliseconds;
            return unit + length;
        }
    }
    return NULL;
}

static bool read_duration(const char *text, double *total)
{
    size_t digits = strspn(text, DIGITS);

    if (strcmp(text, "0") == 0 || (digits > 0 && strcmp(text + digits, "d") == 0)) {
        *total = strtod(text, NULL) * DAY;
        return true;
    }
    do
        text = read_part(text, total);
    while (text && *text);
    return text != NULL;
}

int duration_parse(const char *text, int64_t *duration, struct error *err)
{
    double total = 0;

    if (!read_duration(text + (text[0] == '+'), &total))
        return error_set(err, "\"%.80s\" is not a duration such as 90s, 2h30m or 3d", text);
    if (total > (double)LONGEST_DURATION)
        return error_set(err, "\"%.80s\" is longer than a hundred years", text);
    *duration = llround(total);
    return 0;
}

void duration_write(struct buffer *out, int64_t duration)
{
    static const struct {
        const char *name;
        int64_t length;
    } units[] = {{"h", HOUR}, {"m", MINUTE}, {"s", SECOND}, {"ms", 1}};

    if (duration <= 0)
        buffer_add(out, "0s");
    for (size_t i = 0; i < ARRAY_LEN(units); i++) {
        if (duration >= units[i].length) {
            buffer_printf(out, "%" PRId64 "%s", duration / units[i].length, units[i].name);
            duration %= units[i].length;
        }
    }
}
