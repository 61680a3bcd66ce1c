#include "sim/cells.h"

#include <ctype.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/advice.h"
#include "base/alloc.h"
#include "base/error.h"
#include "base/timestamp.h"

#define DIGITS "0123456789"
#define NARROW_NO_BREAK_SPACE "\xE2\x80\xAF"
#define LONGEST_DURATION (10 * 365 * DAY)
#define LATEST_TIME (130 * 365 * DAY) /* About the year 2100. */

static bool is_absent(const char *text)
{
    static const char *const words[] = {
        "",         "-",    "-1",   "-1.0",    "n/a",
        "na",       "nan",  "inf",  "invalid", "unlimited",
        "infinite", "null", "none", "unknown", "partition_limit",
    };

    for (size_t i = 0; !isdigit((unsigned char)text[0]) && i < ARRAY_LEN(words); i++) {
        if (strcasecmp(text, words[i]) == 0)
            return true;
    }
    return false;
}

/* Returns the length of the mark between thousands that `text` begins with, or 0. */
static size_t group_mark(const char *text, char decimal)
{
    const char *const marks[] = {decimal == ',' ? "." : ",", " ", "'", NO_BREAK_SPACE,
                                 NARROW_NO_BREAK_SPACE};

    for (size_t i = 0; i < ARRAY_LEN(marks); i++) {
        size_t length = strlen(marks[i]);

        if (strncmp(text, marks[i], length) == 0 && strspn(text + length, DIGITS) == 3)
            return length;
    }
    return 0;
}

static bool read_number(const char *text, char decimal, double *number)
{
    char plain[64];
    size_t length = 0;
    char *end;
    size_t leading = strspn(text, DIGITS);
    bool may_group = leading >= 1 && leading <= 3 && text[0] != '0';

    for (; *text && length + 1 < sizeof(plain); text++) {
        if (may_group && !isdigit((unsigned char)*text))
            text += group_mark(text, decimal);
        may_group &= *text != decimal;
        if (*text != decimal && !strchr(DIGITS "eE+-", *text))
            return false;
        plain[length++] = *text == decimal ? '.' : *text;
    }
    plain[length] = '\0';
    *number = strtod(plain, &end);
    return !*text && end > plain && !*end && *number >= 0 && isfinite(*number);
}

enum verdict cell_number(const char *text, const struct notation *notation, double *number)
{
    double other = 0;

    if (is_absent(text))
        return CELL_ABSENT;
    if (notation->decimal)
        return read_number(text, notation->decimal, number) ? CELL_READ : CELL_UNREADABLE;

    bool with_point = read_number(text, '.', number);
    bool in_doubt = notation->separator == ';' || strchr(text, ',');

    if (!in_doubt || !read_number(text, ',', &other))
        return with_point ? CELL_READ : CELL_UNREADABLE;
    if (with_point && other != *number)
        return CELL_NEEDS_DECIMAL;
    *number = other;
    return CELL_READ;
}

/* Reads what sacct prints: [DAYS-]HH:MM:SS, MM:SS and DAYS-HH[:MM], with any fraction. */
static bool read_clock(const char *text, double *duration)
{
    static const double units[] = {HOUR, MINUTE, SECOND};
    bool has_days = text[strspn(text, DIGITS)] == '-';
    double parts[1 + ARRAY_LEN(units)];
    size_t count = 0;

    for (char *end;; text = end + 1) {
        if (count == ARRAY_LEN(units) + has_days || !isdigit((unsigned char)*text))
            return false;
        parts[count++] = strtod(text, &end);
        if (end > text + strspn(text, DIGITS ".") || (*end && *end != ':' && count > has_days))
            return false;
        if (!*end)
            break;
    }
    *duration = has_days ? parts[0] * DAY : 0;
    for (size_t i = has_days; i < count; i++)
        *duration += parts[i] * units[has_days ? i - 1 : i + ARRAY_LEN(units) - count];
    return count > 1;
}

enum verdict cell_duration(const char *text, const struct notation *notation, double unit,
                           int64_t *duration)
{
    struct error ignored;
    double value = 0;
    enum verdict verdict = cell_number(text, notation, &value);

    if (verdict == CELL_READ && unit == 0 && value > 0)
        return CELL_NEEDS_UNIT;
    if (verdict == CELL_READ)
        value *= unit;
    else if (verdict != CELL_UNREADABLE)
        return verdict;
    else if (duration_parse(text, duration, &ignored) == 0)
        value = (double)*duration;
    else if (!read_clock(text, &value))
        return CELL_UNREADABLE;
    if (value > (double)LONGEST_DURATION)
        return CELL_UNREADABLE;
    *duration = llround(value);
    return CELL_READ;
}

/* Returns the text after the date, or NULL. */
static const char *read_day(const char *text, enum date_order order, struct tm *parts)
{
    const char *const formats[] = {
        "%Y-%m-%d", "%Y/%m/%d",  "%d.%m.%Y", "%d %b %Y",
        "%d-%b-%Y", "%b %d, %Y", "%b %d %Y", order == DATES_MONTH_FIRST ? "%m/%d/%Y" : "%d/%m/%Y",
    };

    for (size_t i = 0; i < ARRAY_LEN(formats); i++) {
        const char *rest = strptime(text, formats[i], parts);

        if (rest && parts->tm_year >= 70)
            return rest;
    }
    return NULL;
}

/* Returns the text after the time of day, which may be left out. */
static const char *read_hour(const char *text, struct tm *parts)
{
    static const char *const formats[] = {"%I:%M:%S %p", "%I:%M %p", "%H:%M:%S", "%H:%M"};

    for (size_t i = 0; *text && strchr("T ,", *text) && i < ARRAY_LEN(formats); i++) {
        const char *rest = strptime(text + 1, formats[i], parts);

        if (rest)
            return rest;
    }
    return text;
}

static bool read_date(const char *text, enum date_order order, int64_t *time)
{
    struct tm parts = {0};
    struct tm zone = {0};
    double fraction = 0;
    const char *rest = read_day(text, order, &parts);

    if (!rest)
        return false;
    rest = read_hour(rest, &parts);
    if (*rest == '.') {
        double weight = SECOND;

        while (isdigit((unsigned char)*++rest))
            fraction += (*rest - '0') * (weight /= 10);
    }
    if (*rest && strcmp(rest, " UTC") != 0 && (!(rest = strptime(rest, "%z", &zone)) || *rest))
        return false;

    int day = parts.tm_mday;

    *time = (timegm(&parts) - zone.tm_gmtoff) * SECOND + llround(fraction);
    return parts.tm_mday == day && *time >= 0 && *time <= LATEST_TIME;
}

enum verdict cell_time(const char *text, const struct notation *notation, double unit,
                       int64_t *time)
{
    double value = 0;
    int64_t other = 0;
    enum verdict verdict = cell_number(text, notation, &value);

    if (verdict == CELL_READ) {
        value *= unit > 0 ? unit : SECOND;
        if (value > (double)LATEST_TIME)
            return CELL_NEEDS_UNIT;
        *time = llround(value);
    }
    if (verdict != CELL_UNREADABLE)
        return verdict;

    enum date_order order = notation->date_order ? notation->date_order : cell_date_order(text);

    if (!read_date(text, order, time))
        return CELL_UNREADABLE;
    if (!order && strchr(text, '/') && read_date(text, DATES_MONTH_FIRST, &other) && other != *time)
        return CELL_NEEDS_DATE_ORDER;
    return CELL_READ;
}

enum date_order cell_date_order(const char *text)
{
    int64_t time;

    if (!strchr(text, '/'))
        return DATES_UNSAID;

    bool day_first = read_date(text, DATES_DAY_FIRST, &time);

    if (day_first == read_date(text, DATES_MONTH_FIRST, &time))
        return DATES_UNSAID;
    return day_first ? DATES_DAY_FIRST : DATES_MONTH_FIRST;
}

/* Slurm lists the total as "gres/gpu=8", and may list each model too, as "gres/gpu:a100=8". */
enum verdict cell_resources(const char *text, double *gpus)
{
    double by_model = 0;

    if (is_absent(text))
        return CELL_ABSENT;
    for (const char *item = text; (item = strcasestr(item, "gres/gpu"));) {
        item += strlen("gres/gpu");

        const char *equals = item + strcspn(item, "=,");
        char *end;

        if (*equals != '=' || (*item != '=' && *item != ':'))
            continue;
        *gpus = (double)strtol(equals + 1, &end, 10);
        if (!isdigit((unsigned char)equals[1]) || (*end && *end != ','))
            return CELL_UNREADABLE;
        if (*item == '=')
            return CELL_READ;
        by_model += *gpus;
    }
    *gpus = by_model;
    /* In aligned columns, sacct ends with a plus what it has cut short. */
    return text[strlen(text) - 1] == '+' || !strchr(text, '=') ? CELL_UNREADABLE : CELL_READ;
}
