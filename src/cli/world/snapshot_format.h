/* A snapshot: one JSON List, an item a line, which kubectl's and jq's users can read.
 *
 *     {"apiVersion":"v1","kind":"List","items":[
 *     {"apiVersion":"muster.dev/v1alpha1","kind":"Snapshot","version":1,"time":"2026-01-15T12:00:00Z"},
 *     ... Muster's own ConfigMaps, and then the objects, as a survey passes them ...
 *     ]}
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct buffer;
struct error;
struct json;
struct kind;
struct surveyor;

/* Appends the beginning of a snapshot that is taken at `time`. */
void snapshot_begin(struct buffer *out, int64_t time);

/* Appends an object, less what cli/world/scrub.h leaves out. */
void snapshot_add(struct buffer *out, const struct kind *kind, const char *version,
                  const struct json *object);

/* Appends the end. */
void snapshot_end(struct buffer *out);

/* Returns 1 and sets `*time` if `length` bytes are a snapshot, and 0 if they are something else.
 * Fails if they are one that cannot be read. */
int snapshot_recognize(const char *text, size_t length, int64_t *time, struct error *err);

/* Passes on the objects of a snapshot as the survey did, and warns of kinds that it does
 * not know. */
int snapshot_replay(const char *text, size_t length, const struct surveyor *surveyor,
                    struct error *err);
