/* How a gang's record is stored: as one entry of one of a fixed number of ConfigMaps.
 *
 *     muster-records-3:  3f9a...c1: {"version":2,"gang":"KEY","admitted":4,"started":1768478400000}
 *
 * The entry's name is a hash of the gang's key, and its first digit chooses the ConfigMap. A field
 * that is absent is zero and one that is unknown is passed over, so only a change of meaning needs
 * a new version.
 *
 * Version 2 has entries for figures too, and a gang's part in evictions. A record of version 1 says
 * nothing of that, so it is read as that of a gang which has had none, and is held to nothing that
 * it started as. It is written as version 2 when it next changes. */
#pragma once

#include <stddef.h>

#include "engine/engine.h"

struct arena;
struct buffer;
struct error;

#define RECORD_SHARDS 16

struct record_entry {
    const char *key;
    bool is_figure;
    struct gang_record record;
    struct figure figure;
};

/* Returns the name of the entry for the gang with this key. */
const char *record_entry_name(struct arena *arena, const char *key);

/* Returns the name of the entry for the figure with this key. */
const char *figure_entry_name(struct arena *arena, const char *key);

/* Returns the shard that holds the entry with a name from record_entry_name(). */
size_t record_entry_shard(const char *name);

/* Returns the name of a shard's ConfigMap. */
const char *record_shard_name(struct arena *arena, size_t shard);

/* Appends the text of an entry. */
void record_write(struct buffer *out, const char *key, const struct gang_record *record);

/* Likewise for a figure. */
void figure_write(struct buffer *out, const char *key, const struct figure *figure);

/* Reads the text of an entry, with its strings in `arena`. Fails if it is damaged, or too new. */
int record_parse(struct arena *arena, const char *text, struct record_entry *parsed,
                 struct error *err);

/* Gives an entry to an engine that has not had a round yet. */
void record_restore(struct engine *engine, const struct record_entry *entry);
