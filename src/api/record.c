#include "api/record.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"

/* What the names, labels and references of a usual object take beside its record. */
enum {
    USUAL_EXTRAS = 432
};

/* The ties to one name. It goes with the last of them. */
struct bundle {
    struct tie *first;
    struct map *map;
    char *key;
};

static void destroy_derived(void *record)
{
    arena_destroy(((struct record *)record)->derived);
}

struct record *record_create(const struct kind *kind)
{
    struct arena *arena = arena_create_for(kind->type->size + USUAL_EXTRAS);
    struct record *record = arena_alloc(arena, 1, kind->type->size);

    *record = (struct record){.kind = kind, .arena = arena, .uid = "", .version = ""};
    arena_defer(arena, destroy_derived, record);
    return record;
}

void record_write_key(struct buffer *out, const char *namespace, const char *name)
{
    if (namespace) {
        buffer_add(out, namespace);
        buffer_add(out, "/");
    }
    buffer_add(out, name);
}

static void *find(const struct map *map, const char *namespace, const char *name)
{
    struct buffer key = {0};

    if (!map->head)
        return NULL;
    record_write_key(&key, namespace, name);

    void *found = map_get(map, buffer_text(&key));

    buffer_free(&key);
    return found;
}

void *record_find(const struct store *store, enum kind_id kind, const char *namespace,
                  const char *name)
{
    return find(&store->tables[kind].records, namespace, name);
}

static void touch_dependents(struct store *store, const struct record *record)
{
    const struct tie *tie = tie_first(store, record->kind->id, record->namespace, record->name);

    for (; tie; tie = tie->next)
        record_touch(store, tie->record);
}

void record_touch(struct store *store, struct record *record)
{
    if (record->stale || record->retired)
        return;
    record->stale = true;
    list_add(&store->stale, record);
    touch_dependents(store, record);
}

void record_touch_all(struct store *store, enum kind_id kind)
{
    const struct map *records = &store->tables[kind].records;

    for (struct map_entry *entry = map_first(records); entry; entry = map_next(entry))
        record_touch(store, map_value(entry));
}

void record_retire(struct store *store, struct record *record)
{
    record->retired = true;
    list_add(&store->retired, record);
    touch_dependents(store, record);
}

struct arena *record_renew(struct store *store, struct record *record)
{
    if (record->derived)
        list_add(&store->old_arenas, record->derived);
    record->derived = arena_create();
    return record->derived;
}

struct object_ref record_ref(const struct record *record)
{
    return (struct object_ref){
        .kind = record->kind,
        .namespace = record->namespace,
        .name = record->name,
        .uid = record->uid,
        .version = record->version,
        .served = record->served,
    };
}

bool uids_agree(const char *a, const char *b)
{
    return !*a || !*b || strcmp(a, b) == 0;
}

static void untie(void *data)
{
    struct tie *tie = data;
    struct bundle *bundle = tie->bundle;

    if (tie->next)
        tie->next->previous = tie->previous;
    if (tie->previous)
        tie->previous->next = tie->next;
    else
        bundle->first = tie->next;
    if (bundle->first)
        return;
    map_remove(bundle->map, bundle->key);
    free(bundle->key);
    free(bundle);
}

void tie_add(const struct reading *reading, enum kind_id kind, const char *name)
{
    struct record *record = reading->record;
    struct map *map = &reading->store->tables[kind].dependents;
    struct buffer key = {0};

    record_write_key(&key, kinds[kind].namespaced ? record->namespace : NULL, name);

    struct bundle *bundle = map_get(map, buffer_text(&key));
    struct tie *tie = arena_alloc(record->arena, 1, sizeof(*tie));

    if (!bundle) {
        bundle = xcalloc(1, sizeof(*bundle));
        *bundle = (struct bundle){.map = map, .key = xstrdup(buffer_text(&key))};
        map_put(map, bundle->key, bundle);
    }
    *tie = (struct tie){.record = record, .next = bundle->first, .bundle = bundle};
    if (tie->next)
        tie->next->previous = tie;
    bundle->first = tie;
    arena_defer(record->arena, untie, tie);
    buffer_free(&key);
}

const struct tie *tie_first(const struct store *store, enum kind_id kind, const char *namespace,
                            const char *name)
{
    const struct bundle *bundle = find(&store->tables[kind].dependents, namespace, name);

    return bundle ? bundle->first : NULL;
}
