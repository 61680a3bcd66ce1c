/* Text as rows of cells: separated values with CSV's quotes, words, or sacct's aligned columns.
 * Blank lines are passed over, and any kind of line end will do. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/buffer.h"
#include "base/list.h"

/* A place in the text, and how rows are split there. Copy it to come back later. */
struct table {
    const char *at;
    const char *end;
    int lines;        /* How many lie before `at`. */
    char separator;   /* A space stands for any run of blanks. */
    const char *rule; /* The dashes under the header, which mark the columns; or NULL. */
    size_t rule_length;
};

/* A zeroed row is empty. Its cells have no blanks around them, and last until it is next read. */
struct row {
    int line;
    struct list cells;
    struct buffer text;
};

/* Returns the start of `length` bytes, which it borrows, after any byte-order mark. */
struct table table_open(const char *text, size_t length);

/* Reads the next row that has something in it. Returns false at the end. */
bool table_next(struct table *table, struct row *row);

/* Passes over the next line if it is all dashes. Where words were the cells, the dashes' columns
 * are from then on, but in rows that have tabs. */
void table_take_rule(struct table *table);

/* Returns a cell, or "" if the row has none at `index`. */
const char *row_cell(const struct row *row, int index);

/* Frees the cells, and leaves the row empty. */
void row_free(struct row *row);
