/* Times and durations, both as int64_t milliseconds; a time counts from the Unix epoch.
 * Nothing here reads a clock. */
#pragma once

#include <stdint.h>

struct buffer;
struct error;

#define SECOND INT64_C(1000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

/* A time that does not come, or a duration that does not end. */
#define TIME_NEVER INT64_MAX

/* Returns the earlier of two times, or the shorter of two durations, where 0 stands for none. */
static inline int64_t time_earlier(int64_t a, int64_t b)
{
    return a && (!b || a < b) ? a : b;
}

/* Reads an RFC 3339 time, with any offset and fraction. The error quotes `text`. */
int timestamp_parse(const char *text, int64_t *time, struct error *err);

/* Appends a time as Kubernetes writes it: "2026-01-15T12:00:00Z". */
void timestamp_write(struct buffer *out, int64_t time);

/* Appends a time with six fractional digits, as a Lease needs it. */
void timestamp_write_micro(struct buffer *out, int64_t time);

/* Reads a duration as Go does ("90s", "2h30m", "1.5h", "0"), or whole days ("3d"). One that is
 * negative, or longer than a hundred years, is an error, which quotes `text`. */
int duration_parse(const char *text, int64_t *duration, struct error *err);

/* Appends a duration as duration_parse() reads it, without zero parts: "2h30m", "250ms". */
void duration_write(struct buffer *out, int64_t duration);
