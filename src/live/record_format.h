/* How a gang's record is stored: as one entry of one of a fixed number of ConfigMaps.
 *
 *     muster-records-3:  3f9a...c1: {"version":1,"gang":"KEY","admitted":4,"started":1768478400000}
 *
 * The entry's name is a hash of the gang's key, and its first digit chooses the ConfigMap. A field
 * that is absent is zero and one that is unknown is passed over, so only a change of meaning needs
 * a new version. */
#pragma once

#include <stddef.h>

struct arena;
struct buffer;
struct error;
struct gang_record;

#define RECORD_SHARDS 16

/* Returns the name of the entry for the gang with this key. */
const char *record_entry_name(struct arena *arena, const char *key);

/* Returns the shard that holds the entry with a name from record_entry_name(). */
size_t record_entry_shard(const char *name);

/* Returns the name of a shard's ConfigMap. */
const char *record_shard_name(struct arena *arena, size_t shard);

/* Appends the text of an entry. */
void record_write(struct buffer *out, const char *key, const struct gang_record *record);

/* Reads the text of an entry, with `*key` in `arena`. Fails if it is damaged, or too new. */
int record_parse(struct arena *arena, const char *text, const char **key,
                 struct gang_record *record, struct error *err);
