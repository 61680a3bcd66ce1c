#include "sim/columns.h"

#include <ctype.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/error.h"
#include "base/timestamp.h"
#include "sim/table.h"

static const char *const field_names[FIELD_COUNT] = {
    [FIELD_ID] = "id",
    [FIELD_NAME] = "name",
    [FIELD_SUBMIT] = "submit",
    [FIELD_START] = "start",
    [FIELD_END] = "end",
    [FIELD_DURATION] = "duration",
    [FIELD_LIMIT] = "limit",
    [FIELD_GPUS] = "gpus",
    [FIELD_RESOURCES] = "tres",
    [FIELD_NODES] = "nodes",
    [FIELD_CHECKPOINT] = "checkpoint",
    [FIELD_QUEUE] = "queue",
    [FIELD_PRIORITY] = "priority",
    [FIELD_MOVABLE] = "movable",
};

/* Names are separated by spaces. A field takes the first of its rows that a column matches, and two
 * columns that match one row are ambiguous. A field with no row is read only if it is asked for. */
static const struct known {
    enum field field;
    const char *names;
    double unit;
} known_columns[] = {
    {FIELD_ID, "id jobid jobnumber", 0},
    {FIELD_ID, "jobidraw", 0},
    {FIELD_NAME, "name jobname", 0},
    {FIELD_SUBMIT,
     "submit submittime submitted submittedat submission submissiontime "
     "submittedtime arrival arrivaltime",
     0},
    {FIELD_START, "start starttime started startedat", 0},
    {FIELD_END, "end endtime ended endedat finish finishtime finished finishedat", 0},
    {FIELD_DURATION, "duration runtime elapsed elapsedtime", SECOND},
    {FIELD_DURATION, "elapsedraw", SECOND},
    {FIELD_LIMIT, "limit walltimelimit requestedtime", SECOND},
    {FIELD_LIMIT, "timelimitraw timelimitr", MINUTE}, /* sacct cuts names to ten letters. */
    {FIELD_LIMIT, "timelimit", 0},                    /* Minutes to Slurm, seconds to others. */
    {FIELD_GPUS, "gpus gpu numgpu numgpus gpunum ngpus gpucount numchips", 0},
    {FIELD_RESOURCES, "alloctres tres", 0},
    {FIELD_RESOURCES, "reqtres", 0},
    {FIELD_NODES, "nodes nnodes numnodes nodenum nodecount", 0},
    {FIELD_NODES, "allocnodes", 0},
    {FIELD_NODES, "reqnodes", 0},
};

static const struct {
    const char *names; /* The first is the one to show. */
    double milliseconds;
} units[] = {
    {"ns", 1e-6},
    {"us microseconds", 1e-3},
    {"ms milliseconds", 1},
    {"s sec secs seconds", SECOND},
    {"min m mins minutes", MINUTE},
    {"h hr hrs hours", HOUR},
    {"d days", DAY},
};

const char *field_name(enum field field)
{
    return field_names[field];
}

static bool is_time(enum field field)
{
    return field >= FIELD_SUBMIT && field <= FIELD_CHECKPOINT;
}

bool field_is_duration(enum field field)
{
    return field >= FIELD_DURATION && field <= FIELD_CHECKPOINT;
}

static const char *skip_punctuation(const char *text)
{
    while (ispunct((unsigned char)*text) || isspace((unsigned char)*text))
        text++;
    return text;
}

/* Returns what follows the first `length` bytes of `name` in `text`, if it begins with them when
 * case and punctuation are set aside; else NULL. */
static const char *after_name(const char *text, const char *name, size_t length)
{
    const char *end = name + length;

    for (; (name = skip_punctuation(name)) < end; name++, text++) {
        text = skip_punctuation(text);
        if (tolower((unsigned char)*text) != tolower((unsigned char)*name))
            return NULL;
    }
    return skip_punctuation(text);
}

/* Returns the first word of `*words` and its length, and moves on to the next; or NULL. */
static const char *take_word(const char **words, size_t *length)
{
    const char *word = *words;

    *length = strcspn(word, " ");
    *words += *length + (word[*length] != '\0');
    return *length ? word : NULL;
}

/* Returns the milliseconds of the unit that `text` names, or 0. */
static double find_unit(const char *text)
{
    size_t length;

    for (size_t i = 0; i < ARRAY_LEN(units); i++) {
        for (const char *names = units[i].names, *name; (name = take_word(&names, &length));) {
            const char *rest = after_name(text, name, length);

            if (rest && !*rest)
                return units[i].milliseconds;
        }
    }
    return 0;
}

/* Returns whether `text` is a known name, perhaps with a unit after it, as in "duration_s". */
static bool is_known(const char *text, const struct known *known, double *unit)
{
    size_t length;

    for (const char *names = known->names, *name; (name = take_word(&names, &length));) {
        const char *rest = after_name(text, name, length);

        if (!rest)
            continue;
        *unit = *rest ? find_unit(rest) : known->unit;
        if (!*rest || (is_time(known->field) && *unit > 0))
            return true;
    }
    return false;
}

int mapping_parse(struct arena *arena, const char *text, struct mapping mappings[FIELD_COUNT],
                  struct error *err)
{
    const char *column = strchr(text, '=');
    enum field field = 0;

    if (!column || !column[1])
        return error_set(err, "\"%s\" is not FIELD=COLUMN or FIELD=COLUMN:UNIT", text);
    while (field < FIELD_COUNT &&
           strcasecmp(arena_strndup(arena, text, column - text), field_names[field]) != 0)
        field++;
    if (field == FIELD_COUNT)
        return error_set(err,
                         "\"%s\": the fields are id, name, submit, start, end, duration, "
                         "limit, gpus, tres, nodes, queue, priority, checkpoint and movable",
                         text);
    column++;

    const char *unit = is_time(field) ? strrchr(column, ':') : NULL;

    mappings[field] = (struct mapping){
        .column = arena_strndup(arena, column, unit ? (size_t)(unit - column) : strlen(column)),
        .unit = unit ? find_unit(unit + 1) : 0,
    };
    if (unit && mappings[field].unit == 0)
        return error_set(err, "\"%s\": the units are ns, us, ms, s, min, h and d", text);
    return 0;
}

int column_find(const struct row *names, const char *name)
{
    int alike = -1;

    for (int i = (int)names->cells.count - 1; i >= 0; i--) {
        const char *rest = after_name(row_cell(names, i), name, strlen(name));

        if (rest && !*rest && (alike < 0 || strcmp(row_cell(names, alike), name) != 0))
            alike = i;
    }
    return alike;
}

/* Goes by the known names, among all columns or, unless it is -1, `only` that one. */
static struct column_use choose_known(const struct row *names, enum field field, int only)
{
    struct column_use use = {.index = -1, .rival = -1};
    double unit;

    for (size_t k = 0; k < ARRAY_LEN(known_columns) && use.index < 0; k++) {
        const struct known *known = &known_columns[k];

        for (int i = 0; known->field == field && i < (int)names->cells.count; i++) {
            if ((only >= 0 && i != only) || !is_known(row_cell(names, i), known, &unit))
                continue;
            if (use.index >= 0)
                use.rival = i;
            else
                use = (struct column_use){.index = i, .unit = unit, .rival = -1};
        }
    }
    return use;
}

struct column_use column_choose(const struct row *names, enum field field,
                                const struct mapping *mapping)
{
    int index = mapping->column ? column_find(names, mapping->column) : -1;
    struct column_use use = choose_known(names, field, index);

    if (mapping->column && (index < 0 || use.index < 0))
        use = (struct column_use){
            .index = index, .unit = field_is_duration(field) ? SECOND : 0, .rival = -1};
    if (mapping->unit > 0)
        use.unit = mapping->unit;
    return use;
}

void column_describe(struct buffer *out, const struct row *names, enum field field,
                     const struct column_use *use)
{
    const char *column = row_cell(names, use->index);

    buffer_add(out, field_name(field));
    if (strcasecmp(column, field_name(field)) != 0)
        buffer_printf(out, "=%s", column);
    for (size_t i = 0; i < ARRAY_LEN(units) && use->unit != SECOND; i++) {
        if (use->unit == units[i].milliseconds)
            buffer_printf(out, ":%.*s", (int)strcspn(units[i].names, " "), units[i].names);
    }
}
