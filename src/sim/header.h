/* A trace's header: finds it under any title, and with it the separator and the format. */
#pragma once

#include "sim/columns.h"
#include "sim/table.h"

/* The two columns of an SWF log that count processors. */
enum {
    SWF_ALLOCATED = 4,
    SWF_REQUESTED = 7,
};

struct header {
    struct row names;
    struct column_use fields[FIELD_COUNT]; /* A field that is not needed has no column. */
    bool is_swf;
};

/* Finds the header among the first lines, and leaves `table` at the row after it. An SWF log, which
 * has none, is given one. Fails if a needed field has no column, or two. Free `names`
 * either way. */
int header_find(struct header *header, struct table *table,
                const struct mapping mappings[FIELD_COUNT], struct error *err);

/* Returns which column is taken for which field. */
const char *header_describe(const struct header *header, struct arena *arena);
