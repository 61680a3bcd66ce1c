/* A comparison in words and rounded numbers, which the terminal and the page lay out each in its
 * own way. All of it lives in the given arena, and none of it is escaped. */
#pragma once

#include "report/replay/figures.h"

/* One figure, for each policy. */
struct sheet_row {
    const char *label;
    const char **cells; /* NULL in a heading. */
};

struct sheet {
    struct list inputs;   /* Sentences on what was replayed, and what was left out. */
    struct list rows;     /* Each a `struct sheet_row`. */
    struct list findings; /* Sentences on how the first policy differs from the others. */
};

/* Returns the sheet, whose lists last until `arena` is destroyed. */
const struct sheet *sheet_make(struct arena *arena, const struct comparison *comparison);

/* Returns milliseconds in a unit that suits them: "45 s", "12 min", "3.5 h". NAN gives "-". */
const char *sheet_duration(struct arena *arena, double duration);

/* Returns a count with commas between its thousands. */
const char *sheet_count(struct arena *arena, int64_t count);

/* Returns the name of a size class with its unit: "1 GPU", "2-8 GPUs". */
const char *sheet_size(struct arena *arena, const struct size_class *size);
