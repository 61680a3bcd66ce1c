#include "ab/steps.h"

#define PCRE2_CODE_UNIT_WIDTH 8

#include <math.h>
#include <pcre2.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/pasted.h"
#include "base/timestamp.h"

#define TIME "(?<time>\\d*\\.?\\d+(?:e-?\\d+)?)(?![:.,hm-]?\\d)"
#define UNIT "(?<unit>[mu]?s|min)"

/* "step_time", but not that of evaluation or of the optimizer alone, nor a limit or a sum. */
#define STEP_TIME                                                                                  \
    "(?<!val.|validation.|test.|optimizer.|max.|total.)(?:step|iter(?:ation)?)[ _]?tim(?:e|ing)"

/* "time" after a step's number, if no word makes it another's, as in "data time". */
#define BARE_TIME                                                                                  \
    "\\b(?:step|iter\\w*)\\W*\\d+(?!.*step.?tim).*?\\b(?:batch |(?<![a-z]{3}[ /-]))(?:time|took)"

/* "step_time: 0.52", "time per iteration (ms): 523", "train_step_timing in s=0.52", "step 7 took
 * 523 ms" and "523ms/step". Not tqdm's "it/s": the bars that load data and weights have it too. */
static const char usual[] =
    "(?i)(?:" STEP_TIME "|time per (?:step|iter\\w*)|" BARE_TIME ")"
    "(?:(?: in)?[ _(]+" UNIT "\\b)?[^\\w.-]+" TIME " ?" UNIT "?|" TIME " ?" UNIT "/step";

/* "step: 10", "iteration   10/500" and "global_step=10", where the number is no time. */
static const char numbered[] = "(?i)(?<!per |/)\\b(?:global_)?(?:step|iter|iteration)[ :=\"'[]+"
                               "(\\d+)(?!\\.?\\d| ?[mu]?s\\b)";

enum {
    MATCH_STEPS_MAX = 100000, /* A pattern that backtracks more on one line does not match it. */
    WORD_SIZE = 64,
    SAMPLE_MAX = 200,
    RISING_STEPS_MIN = 10, /* So many are in rising order by chance once in 3.6 million times. */
};

struct step_pattern {
    const char *text;
    enum step_unit unit;
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *limits;
    uint32_t group_count;
    bool names_time;
};

struct reader {
    struct arena *arena;
    const struct step_pattern *pattern;
    const struct step_pattern *numbered;
    char number[WORD_SIZE]; /* Of the latest step, if its line gave one. */
    struct buffer times;    /* Doubles. */
    int64_t stamp;          /* Of the latest line that had one, or 0. */
    int64_t marked;         /* That of the latest line that marked a step, or 0. */
    struct buffer sample;
    int sample_likeness;
};

static void free_pattern(void *data)
{
    struct step_pattern *pattern = data;

    pcre2_match_context_free(pattern->limits);
    pcre2_match_data_free(pattern->match);
    pcre2_code_free(pattern->code);
}

const struct step_pattern *step_pattern_compile(struct arena *arena, const char *text,
                                                enum step_unit unit, struct error *err)
{
    struct step_pattern *pattern = arena_alloc(arena, 1, sizeof(*pattern));
    PCRE2_UCHAR problem[120];
    PCRE2_SIZE offset = 0;
    int code = 0;

    pattern->text = text ? text : usual;
    pattern->unit = unit;
    pattern->code = pcre2_compile((PCRE2_SPTR)pattern->text, PCRE2_ZERO_TERMINATED, PCRE2_DUPNAMES,
                                  &code, &offset, NULL);
    if (!pattern->code) {
        pcre2_get_error_message(code, problem, sizeof(problem));
        error_set(err, "\"%.200s\" is not a pattern: %s, at character %zu", pattern->text,
                  (const char *)problem, offset + 1);
        return NULL;
    }
    pattern->match = must_have(pcre2_match_data_create_from_pattern(pattern->code, NULL));
    pattern->limits = must_have(pcre2_match_context_create(NULL));
    pcre2_set_match_limit(pattern->limits, MATCH_STEPS_MAX);
    pcre2_pattern_info(pattern->code, PCRE2_INFO_CAPTURECOUNT, &pattern->group_count);
    pattern->names_time = pcre2_substring_number_from_name(pattern->code, (PCRE2_SPTR) "time") !=
                          PCRE2_ERROR_NOSUBSTRING;
    arena_defer(arena, free_pattern, pattern);
    return pattern;
}

const char *step_pattern_text(const struct step_pattern *pattern)
{
    return pattern->text;
}

/* Copies the latest match's group of that name, or with NULL its first. Returns whether it has
 * one. */
static bool copy_group(const struct step_pattern *pattern, const char *name, char *word)
{
    PCRE2_SIZE size = WORD_SIZE;

    if (!name)
        return pcre2_substring_copy_bynumber(pattern->match, 1, (PCRE2_UCHAR *)word, &size) == 0;
    return pcre2_substring_copy_byname(pattern->match, (PCRE2_SPTR)name, (PCRE2_UCHAR *)word,
                                       &size) == 0;
}

/* Returns NAN for a unit that is not known. */
static double in_seconds(double number, const char *unit)
{
    static const struct {
        const char *prefix;
        double seconds;
    } units[] = {
        {"ms", 1e-3},    {"milli", 1e-3}, {"us", 1e-6}, {"µs", 1e-6},
        {"micro", 1e-6}, {"ns", 1e-9},    {"min", 60},  {"s", 1},
    };
    const char *per = strchr(unit, '/');

    if (per && (strcasecmp(per, "/s") == 0 || strcasecmp(per, "/sec") == 0))
        return 1 / number;
    for (size_t i = 0; i < ARRAY_LEN(units); i++) {
        if (strncasecmp(unit, units[i].prefix, strlen(units[i].prefix)) == 0)
            return number * units[i].seconds;
    }
    return NAN;
}

static double captured_time(const struct step_pattern *pattern)
{
    char word[WORD_SIZE];
    char *end = NULL;

    if (!copy_group(pattern, pattern->names_time ? "time" : NULL, word))
        return NAN;

    double number = strtod(word, &end);

    if (*end)
        return NAN;
    if (copy_group(pattern, "unit", word) && *word)
        return in_seconds(number, word);
    return in_seconds(number, pattern->unit == STEP_MILLISECONDS ? "ms" : "s");
}

static double time_since_mark(struct reader *reader)
{
    int64_t before = reader->marked;

    reader->marked = reader->stamp;
    return before ? (double)(reader->stamp - before) / SECOND : NAN;
}

/* Returns the line after its timestamp, which it notes. */
static const char *skip_stamp(struct reader *reader, const char *line)
{
    size_t length = strcspn(line, " ");
    struct error none;

    if (length == 0 || length > WORD_SIZE || line[length - 1] != 'Z' ||
        timestamp_parse(arena_strndup(reader->arena, line, length), &reader->stamp, &none) < 0)
        return line;
    return line + length + (line[length] == ' ');
}

static void offer_sample(struct reader *reader, const char *line)
{
    int likeness = (line[strspn(line, " ")] != '\0') + (strpbrk(line, "0123456789") != NULL) +
                   (strcasestr(line, "step") || strcasestr(line, "iter") || strstr(line, "it/s"));

    if (likeness == 0 || likeness < reader->sample_likeness)
        return;
    reader->sample_likeness = likeness;
    buffer_clear(&reader->sample);
    buffer_add_bytes(&reader->sample, line, strnlen(line, SAMPLE_MAX));
}

static bool matches(const struct step_pattern *pattern, const char *line)
{
    return pcre2_match(pattern->code, (PCRE2_SPTR)line, PCRE2_ZERO_TERMINATED, 0, 0, pattern->match,
                       pattern->limits) >= 0;
}

/* Where each rank of a pod logs a step, only the first line counts. Notes the step's number. */
static bool repeats_step(struct reader *reader, const char *line)
{
    char number[WORD_SIZE] = "";
    bool repeats = matches(reader->numbered, line) && copy_group(reader->numbered, NULL, number) &&
                   strcmp(number, reader->number) == 0;

    memcpy(reader->number, number, sizeof(number));
    return repeats;
}

static void read_line(struct reader *reader, const char *line)
{
    const struct step_pattern *pattern = reader->pattern;
    double seconds = NAN;

    if (matches(pattern, line)) {
        if (repeats_step(reader, line))
            return;
        seconds = pattern->group_count ? captured_time(pattern) : time_since_mark(reader);
    }
    if (isnormal(seconds) && seconds > 0)
        buffer_add_bytes(&reader->times, &seconds, sizeof(seconds));
    else
        offer_sample(reader, line);
}

struct steps steps_read(struct arena *arena, const struct step_pattern *pattern, const char *log,
                        size_t length)
{
    struct error none;
    struct reader reader = {
        .arena = arena_create(),
        .pattern = pattern,
        .numbered = must_have((void *)step_pattern_compile(arena, numbered, STEP_SECONDS, &none)),
    };

    while (length > 0 && log[length - 1] != '\n' && log[length - 1] != '\r')
        length--;

    struct pasted lines = {.next = log, .end = log + length};

    for (const char *line; (line = pasted_line(&lines, reader.arena)); arena_reset(reader.arena))
        read_line(&reader, skip_stamp(&reader, line));

    struct steps steps = {
        .seconds = arena_copy(arena, reader.times.bytes, reader.times.length, 1),
        .count = reader.times.length / sizeof(double),
        .likeness = reader.sample_likeness,
        .sample = reader.sample.length ? arena_strdup(arena, buffer_text(&reader.sample)) : NULL,
    };

    buffer_free(&reader.times);
    buffer_free(&reader.sample);
    arena_destroy(reader.arena);
    return steps;
}

bool steps_only_rise(const struct steps *steps)
{
    for (size_t i = 1; i < steps->count; i++) {
        if (steps->seconds[i] <= steps->seconds[i - 1])
            return false;
    }
    return steps->count >= RISING_STEPS_MIN;
}
