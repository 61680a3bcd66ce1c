#include "sim/table.h"

#include <csv.h>
#include <ctype.h>
#include <string.h>

#include "base/number.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* A quote that is still open after so many lines is taken as a character of its cell. */
enum {
    RECORD_LINES_MAX = 16
};

struct line {
    const char *text;
    size_t length;
};

struct table table_open(const char *text, size_t length)
{
    size_t mark = strlen(BYTE_ORDER_MARK);
    bool marked = length >= mark && memcmp(text, BYTE_ORDER_MARK, mark) == 0;

    return (struct table){
        .at = marked ? text + mark : text, .end = text + length, .separator = ','};
}

static struct line take_line(struct table *table)
{
    struct line line = {.text = table->at};

    while (table->at < table->end && *table->at != '\n' && *table->at != '\r')
        table->at++;
    line.length = table->at - line.text;
    if (table->at < table->end && *table->at == '\r')
        table->at++;
    if (table->at < table->end && *table->at == '\n')
        table->at++;
    table->lines++;
    return line;
}

/* The cells lie end to end in the row's text, each with its terminator. */
static void add_cell(struct row *row, const char *text, size_t length)
{
    length = length ? strnlen(text, length) : 0;
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    for (; length > 0 && isspace((unsigned char)*text); length--)
        text++;
    if (length > 0)
        buffer_add_bytes(&row->text, text, length);
    buffer_add_bytes(&row->text, "", 1);
}

static void split_at(struct row *row, struct line line, char separator)
{
    const char *end = line.text + line.length;

    for (const char *next; (next = memchr(line.text, separator, end - line.text));) {
        add_cell(row, line.text, next - line.text);
        line.text = next + 1;
    }
    add_cell(row, line.text, end - line.text);
}

/* Cuts the line wherever `guide` has a run of characters that are not blank. */
static void split_like(struct row *row, struct line line, struct line guide)
{
    for (size_t from = 0, to = 0; from < guide.length && from < line.length; from = ++to) {
        while (to < guide.length && !isblank((unsigned char)guide.text[to]))
            to++;
        if (to > from)
            add_cell(row, line.text + from, min64((int64_t)to, (int64_t)line.length) - from);
    }
}

static void on_cell(void *text, size_t length, void *row)
{
    add_cell(row, text, length);
}

static int is_space(unsigned char character)
{
    return character == ' ';
}

/* Reads one record that may go on over several lines. Fails if its quotes are not CSV's. */
static bool split_quoted(struct table *table, struct row *row, struct line line)
{
    struct csv_parser parser;
    size_t quotes = 0;
    bool valid = true;

    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_delim(&parser, (unsigned char)table->separator);
    csv_set_space_func(&parser, is_space);
    for (int lines = 1;; lines++) {
        for (size_t i = 0; i < line.length; i++)
            quotes += line.text[i] == '"';
        valid = csv_parse(&parser, line.text, line.length, on_cell, NULL, row) == line.length;
        if (!valid || quotes % 2 == 0 || lines == RECORD_LINES_MAX)
            break;
        csv_parse(&parser, "\n", 1, on_cell, NULL, row);
        line = take_line(table);
    }
    valid = valid && csv_fini(&parser, on_cell, NULL, row) == 0;
    csv_free(&parser);
    return valid;
}

/* sacct quotes nothing, so a quote that breaks CSV's rules is a character of a job's name. */
static void split_separated(struct table *table, struct row *row, struct line line)
{
    struct table ahead = *table;

    if (memchr(line.text, '"', line.length) && split_quoted(&ahead, row, line)) {
        *table = ahead;
        return;
    }
    buffer_clear(&row->text);
    split_at(row, line, table->separator);
}

static void split(struct table *table, struct row *row, struct line line)
{
    if (table->separator != ' ')
        split_separated(table, row, line);
    else if (!table->rule)
        split_like(row, line, line);
    else if (memchr(line.text, '\t', line.length))
        split_at(row, line, '\t');
    else
        split_like(row, line, (struct line){table->rule, table->rule_length});
}

bool table_next(struct table *table, struct row *row)
{
    while (table->at < table->end) {
        buffer_clear(&row->text);
        row->cells.count = 0;
        row->line = table->lines + 1;
        split(table, row, take_line(table));
        for (size_t at = 0; at < row->text.length; at += strlen(row->text.bytes + at) + 1)
            list_add(&row->cells, row->text.bytes + at);
        if (row->text.length > row->cells.count)
            return true;
    }
    return false;
}

void table_take_rule(struct table *table)
{
    struct table ahead = *table;
    struct line line = take_line(&ahead);
    size_t dashes = 0;

    for (size_t i = 0; i < line.length; i++) {
        if (line.text[i] == '-')
            dashes++;
        else if (!isblank((unsigned char)line.text[i]) && line.text[i] != table->separator)
            return;
    }
    if (dashes == 0)
        return;
    *table = ahead;
    table->rule = line.text;
    table->rule_length = line.length;
}

const char *row_cell(const struct row *row, int index)
{
    return index >= 0 && (size_t)index < row->cells.count ? row->cells.items[index] : "";
}

void row_free(struct row *row)
{
    list_free(&row->cells);
    buffer_free(&row->text);
}
