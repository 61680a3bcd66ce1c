/* Times and amounts in the few words that a table has room for. All text lives in `arena`. */
#pragma once

#include <stdint.h>

struct amounts;
struct arena;
struct json_writer;

/* Returns a duration in at most two units, as kubectl shows an age: "45s", "12m", "3h5m", "2d". */
const char *phrase_duration(struct arena *arena, int64_t duration);

/* Returns "in 3h5m", or "now" for a time that has come. */
const char *phrase_until(struct arena *arena, int64_t time, int64_t now);

/* Returns "2026-01-15T12:00:00Z (in 3h5m)", or "(3h5m ago)". */
const char *phrase_time(struct arena *arena, int64_t time, int64_t now);

/* Returns an amount as people write it, rounded to "1.6Ti" if it would be long; or NULL for a
 * negative one, which stands for none. */
const char *phrase_amount(struct arena *arena, const char *resource, int64_t value);

/* Returns what a pod asks for: "8 cpu, 64Gi memory, 2 nvidia.com/gpu". */
const char *phrase_requests(struct arena *arena, const struct amounts *requests);

/* Writes a time in RFC 3339, or null for 0 and TIME_NEVER. */
void phrase_write_time(struct json_writer *json, const char *key, int64_t time);

/* Writes an amount in whole units, so cores of CPU and bytes of memory; null for a negative one. */
void phrase_write_amount(struct json_writer *json, const char *key, const char *resource,
                         int64_t value);
