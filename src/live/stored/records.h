/* The records: what must outlast the process, kept as live/stored/record_format.h describes.
 *
 * A term reads them once, and gives them to its engine. Changes are gathered for a moment and sent
 * as one patch for each ConfigMap, on the precondition of its version, so a write that arrives late
 * cannot undo a newer one. Entries that Muster cannot read are reported and left as they are. */
#pragma once

#include <stdbool.h>

#include "kube/io.h"

struct figure;
struct gang_record;
struct records;
struct term;

/* Begins to read the records, and wakes the term when its engine has them all. */
struct records *records_create(struct term *term);

/* Drops what is not saved yet. */
void records_destroy(struct records *records);

/* Returns whether the engine has been given every record. Until then it must not run. */
bool records_are_loaded(const struct records *records);

/* Returns why the records cannot be read, or NULL. */
const char *records_problem(const struct records *records);

/* Carries out ACTION_SAVE. */
void records_save(struct records *records, const char *key, const struct gang_record *record);

/* Carries out ACTION_SAVE_FIGURE. */
void records_save_figure(struct records *records, const char *key, const struct figure *figure);

/* Saves every change so far without delay, and then calls `done`; or calls it anyway after a few
 * seconds. A later call extends what an earlier one waits for, but not for how long, and replaces
 * its `done` unless that is NULL. */
void records_flush(struct records *records, io_tick *done, void *context);
