/* What one cell of a trace says: a number, a duration, a time or Slurm's list of resources.
 * A cell that could mean two things is never guessed at. */
#pragma once

#include <stdint.h>

enum date_order {
    DATES_UNSAID,
    DATES_DAY_FIRST,
    DATES_MONTH_FIRST,
};

/* How a file writes what differs between countries. */
struct notation {
    enum date_order date_order; /* Of 01/02/2026. */
    char decimal;               /* '.' or ',', or 0 if the user has not said. */
    char separator;             /* Of cells. Where it is ';', a point may mark thousands. */
};

enum verdict {
    CELL_READ,
    CELL_ABSENT, /* Empty, -1, None, UNLIMITED and the like. */
    CELL_UNREADABLE,
    CELL_NEEDS_DATE_ORDER,
    CELL_NEEDS_DECIMAL,
    CELL_NEEDS_UNIT,
};

/* Reads a number that is not negative. */
enum verdict cell_number(const char *text, const struct notation *notation, double *number);

/* Reads a duration as Slurm ("1-02:03:04") or Go ("2h30m") writes it, or a number of `unit`
 * milliseconds. With a `unit` of 0 a bare number needs one. */
enum verdict cell_duration(const char *text, const struct notation *notation, double unit,
                           int64_t *duration);

/* Reads a date with its time, in UTC unless it has a zone, or a number of `unit` milliseconds.
 * With a `unit` of 0 the number is seconds, unless it is too large for that. */
enum verdict cell_time(const char *text, const struct notation *notation, double unit,
                       int64_t *time);

/* Reads how many GPUs "cpu=64,gres/gpu=8,node=1" lists, which may be none. */
enum verdict cell_resources(const char *text, double *gpus);

/* Returns the order that a date such as 31/01/2026 must be in, if it allows only one. */
enum date_order cell_date_order(const char *text);
