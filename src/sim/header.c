#include "sim/header.h"

#include <string.h>

#include "base/error.h"

#define SWF_HEADER                                                                                 \
    "id submit wait runtime allocated cpu-time memory processors limit memory-limit status user "  \
    "group program queue partition preceding think-time"

enum {
    HEADER_ROW_MAX = 100, /* How far down the header may be. */
    HEADER_CELLS_MAX = 1000,
    SWF_CELLS = 18,
};

static bool has(const struct header *header, enum field field)
{
    return header->fields[field].index >= 0;
}

/* Of several ways to tell a job's run time or its size, the user's is taken, else the most
 * direct. */
static void drop_needless(struct header *header, const struct mapping *mappings)
{
    enum field size = has(header, FIELD_GPUS)        ? FIELD_GPUS
                      : has(header, FIELD_RESOURCES) ? FIELD_RESOURCES
                                                     : FIELD_NODES;

    for (enum field field = FIELD_NODES; field >= FIELD_GPUS; field--)
        size = mappings[field].column ? field : size;
    for (enum field field = FIELD_GPUS; field <= FIELD_NODES; field++) {
        if (field != size && !mappings[field].column)
            header->fields[field].index = -1;
    }
    if (mappings[FIELD_END].column && !mappings[FIELD_DURATION].column)
        header->fields[FIELD_DURATION].index = -1;
}

static const char *missing_field(const struct header *header)
{
    if (!has(header, FIELD_SUBMIT))
        return field_name(FIELD_SUBMIT);
    if (!has(header, FIELD_DURATION) && !(has(header, FIELD_START) && has(header, FIELD_END)))
        return field_name(FIELD_DURATION);
    if (!has(header, FIELD_GPUS) && !has(header, FIELD_RESOURCES) && !has(header, FIELD_NODES))
        return field_name(FIELD_GPUS);
    return NULL;
}

static int refuse_header(const struct header *header, struct error *err)
{
    struct buffer names = {0};

    for (int i = 0; i < (int)header->names.cells.count; i++)
        buffer_printf(&names, "%s%.40s", i ? ", " : "", row_cell(&header->names, i));
    error_set(err, "%s; the columns are %s", err->message, buffer_text(&names));
    buffer_free(&names);
    return -1;
}

static int assign(struct header *header, const struct mapping *mappings, struct error *err)
{
    const struct row *names = &header->names;

    for (enum field field = 0; field < FIELD_COUNT; field++) {
        header->fields[field] = column_choose(names, field, &mappings[field]);
        if (mappings[field].column && !has(header, field)) {
            error_set(err, "--column names \"%s\", which is not there", mappings[field].column);
            return refuse_header(header, err);
        }
    }
    drop_needless(header, mappings);
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        const struct column_use *use = &header->fields[field];
        const char *first = row_cell(names, use->index);

        if (has(header, field) && use->rival >= 0)
            return error_set(err,
                             "both \"%s\" and \"%s\" could be the %s column; choose, as in "
                             "--column '%s=%s'",
                             first, row_cell(names, use->rival), field_name(field),
                             field_name(field), first);
    }
    if (!missing_field(header))
        return 0;
    error_set(err, "no column is known to be \"%s\"; name it with --column %s=COLUMN",
              missing_field(header), missing_field(header));
    return refuse_header(header, err);
}

/* Returns how much a row looks like a header. A comment may list the columns too, and
 * counts less. */
static int score(struct header *header, const struct mapping *mappings)
{
    int found = 0;

    if (header->names.cells.count > HEADER_CELLS_MAX)
        return 0;
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        header->fields[field] = column_choose(&header->names, field, &mappings[field]);
        found += has(header, field);
    }
    if (found == 0)
        return 0;
    return (missing_field(header) ? 0 : 4 * FIELD_COUNT) +
           (row_cell(&header->names, 0)[0] == '#' ? 0 : 2 * FIELD_COUNT) + found;
}

/* Moves `table` to the likeliest header with the likeliest separator. Returns false if none is. */
static bool seek_header(struct header *header, struct table *table, const struct mapping *mappings)
{
    const struct table top = *table;
    int best = 0;

    for (const char *separator = "\t,;| "; *separator; separator++) {
        struct table here = top;

        here.separator = *separator;
        for (int i = 0; i < HEADER_ROW_MAX; i++) {
            struct table before = here;
            int points = table_next(&here, &header->names) ? score(header, mappings) : 0;

            if (points > best) {
                best = points;
                *table = before;
            }
        }
    }
    return best > 0;
}

static bool is_swf(struct table table, struct row *row)
{
    table.separator = ' ';
    while (table_next(&table, row) && row_cell(row, 0)[0] == ';')
        continue;
    for (int i = 0; i < (int)row->cells.count; i++) {
        if (row_cell(row, i)[strspn(row_cell(row, i), "0123456789.-")])
            return false;
    }
    return row->cells.count == SWF_CELLS;
}

int header_find(struct header *header, struct table *table,
                const struct mapping mappings[FIELD_COUNT], struct error *err)
{
    header->is_swf = is_swf(*table, &header->names);
    if (header->is_swf) {
        struct table names = table_open(SWF_HEADER, strlen(SWF_HEADER));
        struct mapping chosen[FIELD_COUNT];

        memcpy(chosen, mappings, sizeof(chosen));
        table->separator = names.separator = ' ';
        table_next(&names, &header->names);
        if (!chosen[FIELD_GPUS].column && !chosen[FIELD_NODES].column)
            chosen[FIELD_GPUS].column = row_cell(&header->names, SWF_REQUESTED);
        return assign(header, chosen, err);
    }
    if (!seek_header(header, table, mappings))
        return error_set(err, "no header was found; the plain trace begins with "
                              "id,submit,duration,gpus,limit, and --column maps other names");
    table_next(table, &header->names);
    table_take_rule(table);
    return assign(header, mappings, err) < 0 ? error_wrap(err, "line %d", header->names.line) : 0;
}

const char *header_describe(const struct header *header, struct arena *arena)
{
    struct buffer out = {0};

    for (enum field field = 0; field < FIELD_COUNT; field++) {
        if (!has(header, field))
            continue;
        buffer_add(&out, out.length ? ", " : "");
        column_describe(&out, &header->names, field, &header->fields[field]);
    }
    return buffer_finish(&out, arena);
}
