/* A table for a terminal, whose columns line up. Cells are escaped as they are added.
 *
 *     struct grid grid = {0};
 *
 *     grid_add(&grid, INK_BOLD, "NAME");
 *     grid_end_row(&grid);
 *     ...
 *     grid_finish(&grid, out);
 */
#pragma once

#include <stdbool.h>

#include "base/list.h"

struct buffer;

enum ink {
    INK_PLAIN,
    INK_BOLD,
    INK_FAINT,
    INK_GOOD,
    INK_WARY,
    INK_BAD,
};

/* Zeroed, it is empty, has no colour and is not indented. */
struct grid {
    bool has_colour;
    int indent;
    struct list cells; /* NULL ends a row. */
};

/* Appends escaped text, in `ink` if there is colour. */
void ink_write(struct buffer *out, bool has_colour, enum ink ink, const char *text);

/* Adds a cell to the row. NULL or empty text shows as a dash, so that columns can be counted. */
void grid_add(struct grid *grid, enum ink ink, const char *text);

/* Ends the row. */
void grid_end_row(struct grid *grid);

/* Adds a whole row of headings, given with NULL last. */
void grid_add_headings(struct grid *grid, const char *const *headings);

/* Appends the table, and leaves the grid empty. */
void grid_finish(struct grid *grid, struct buffer *out);
