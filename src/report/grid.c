#include "report/grid.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/escape.h"

enum {
    GAP = 2,
    COLUMNS_MAX = 32,
};

struct cell {
    struct buffer text;
    int width;
};

void ink_write(struct buffer *out, bool has_colour, enum ink ink, const char *text)
{
    static const char *const codes[] = {
        [INK_BOLD] = "1", [INK_FAINT] = "2", [INK_GOOD] = "32", [INK_WARY] = "33", [INK_BAD] = "31",
    };
    bool is_inked = has_colour && ink != INK_PLAIN;

    if (is_inked)
        buffer_printf(out, "\033[%sm", codes[ink]);
    escape_terminal(out, text);
    if (is_inked)
        buffer_add(out, "\033[0m");
}

/* Each character counts as one column. */
static int width_of(const char *text)
{
    struct buffer plain = {0};
    int width = 0;

    escape_terminal(&plain, text);
    for (size_t i = 0; i < plain.length; i++)
        width += (plain.bytes[i] & 0xC0) != 0x80;
    buffer_free(&plain);
    return width;
}

void grid_add(struct grid *grid, enum ink ink, const char *text)
{
    struct cell *cell = xcalloc(1, sizeof(*cell));
    const char *shown = text && *text ? text : "-";

    ink_write(&cell->text, grid->has_colour, ink, shown);
    cell->width = width_of(shown);
    list_add(&grid->cells, cell);
}

void grid_end_row(struct grid *grid)
{
    list_add(&grid->cells, NULL);
}

void grid_add_headings(struct grid *grid, const char *const *headings)
{
    for (; *headings; headings++)
        grid_add(grid, INK_FAINT, *headings);
    grid_end_row(grid);
}

static void measure(const struct grid *grid, int *widths)
{
    for (size_t i = 0, column = 0; i < grid->cells.count; i++) {
        const struct cell *cell = grid->cells.items[i];

        if (cell && column < COLUMNS_MAX && cell->width > widths[column])
            widths[column] = cell->width;
        column = cell ? column + 1 : 0;
    }
}

void grid_finish(struct grid *grid, struct buffer *out)
{
    int widths[COLUMNS_MAX] = {0};
    int padding = grid->indent;

    measure(grid, widths);
    for (size_t i = 0, column = 0; i < grid->cells.count; i++) {
        struct cell *cell = grid->cells.items[i];

        if (!cell) {
            buffer_add(out, "\n");
            padding = grid->indent;
            column = 0;
            continue;
        }
        buffer_printf(out, "%*s%s", padding, "", buffer_text(&cell->text));
        padding = GAP + (column < COLUMNS_MAX ? widths[column++] - cell->width : 0);
        buffer_free(&cell->text);
        free(cell);
    }
    list_free(&grid->cells);
}
