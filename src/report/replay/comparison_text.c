#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/escape.h"
#include "base/number.h"
#include "report/replay/comparison.h"
#include "report/replay/sheet.h"

enum {
    LABEL_WIDTH = 28,
    CELL_WIDTH = 9,
};

static void write_sentences(struct buffer *out, const struct list *sentences)
{
    for (size_t i = 0; i < sentences->count; i++) {
        escape_terminal(out, sentences->items[i]);
        buffer_add(out, "\n");
    }
}

static void write_cell(struct buffer *out, const struct figures *column, const char *text)
{
    buffer_printf(out, " %*s", (int)max64(CELL_WIDTH, (int64_t)strlen(column->schedule->policy)),
                  text);
}

void comparison_write_text(struct buffer *out, const struct comparison *comparison)
{
    struct arena *arena = arena_create();
    const struct sheet *sheet = sheet_make(arena, comparison);

    write_sentences(out, &sheet->inputs);
    buffer_printf(out, "\n  %*s", LABEL_WIDTH, "");
    for (size_t p = 0; p < comparison->policy_count; p++)
        write_cell(out, &comparison->policies[p], comparison->policies[p].schedule->policy);
    for (size_t i = 0; i < sheet->rows.count; i++) {
        const struct sheet_row *row = sheet->rows.items[i];

        buffer_add(out, "\n");
        if (row->cells)
            buffer_printf(out, "  %-*s", LABEL_WIDTH, row->label);
        else
            escape_terminal(out, row->label);
        for (size_t p = 0; row->cells && p < comparison->policy_count; p++)
            write_cell(out, &comparison->policies[p], row->cells[p]);
    }
    buffer_add(out, sheet->findings.count ? "\n\n" : "\n");
    write_sentences(out, &sheet->findings);
    arena_destroy(arena);
}
