/* Which column of a trace says what, and in which unit: by known names, or as the user maps them.
 * Names are compared without regard to case and punctuation. */
#pragma once

#include <stdbool.h>

struct arena;
struct buffer;
struct error;
struct row;

enum field {
    FIELD_ID,
    FIELD_NAME,
    FIELD_SUBMIT,
    FIELD_START,
    FIELD_END,
    FIELD_DURATION,
    FIELD_LIMIT,
    FIELD_CHECKPOINT, /* The interval. */
    FIELD_GPUS,
    FIELD_RESOURCES, /* Slurm's list of them. */
    FIELD_NODES,
    FIELD_QUEUE,
    FIELD_PRIORITY,
    FIELD_MOVABLE,
    FIELD_COUNT,
};

/* The user's choice of a column for a field. */
struct mapping {
    const char *column; /* NULL leaves the choice to the known names. */
    double unit;        /* In milliseconds, or 0 to go by the name. */
};

struct column_use {
    int index;   /* -1 if the field has no column. */
    double unit; /* In milliseconds, or 0 if it is not known. */
    int rival;   /* Another column with as good a claim, or -1. */
};

/* Returns the name that users know a field by. */
const char *field_name(enum field field);

/* Returns whether a field holds a length of time. */
bool field_is_duration(enum field field);

/* Reads "FIELD=COLUMN" or "FIELD=COLUMN:UNIT" into its place among `mappings`. */
int mapping_parse(struct arena *arena, const char *text, struct mapping mappings[FIELD_COUNT],
                  struct error *err);

/* Returns the index of the column called `name`, or -1. One that is spelled alike comes first. */
int column_find(const struct row *names, const char *name);

/* Returns the column for a field. */
struct column_use column_choose(const struct row *names, enum field field,
                                const struct mapping *mapping);

/* Appends the use of a column as a mapping would say it, leaving out what goes without saying. */
void column_describe(struct buffer *out, const struct row *names, enum field field,
                     const struct column_use *use);
