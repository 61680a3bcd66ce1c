#include "cli/home.h"

#include <string.h>

#include "api/config.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/json.h"
#include "base/list.h"
#include "engine/engine.h"
#include "live/record_format.h"

#define CONFIG_MAP "muster-config"
#define CONFIG_KEY "config.yaml"

const char *const *home_names(struct arena *arena)
{
    struct list names = {0};

    list_add(&names, arena_strdup(arena, CONFIG_MAP));
    for (size_t shard = 0; shard < RECORD_SHARDS; shard++)
        list_add(&names, (void *)record_shard_name(arena, shard));
    list_add(&names, NULL);

    const char *const *copy = arena_copy(arena, names.items, names.count, sizeof(char *));

    list_free(&names);
    return copy;
}

void home_add(struct home *home, const struct json *config_map)
{
    const char *name = json_string(json_at(config_map, "metadata.name"));
    const struct json *data = json_get(config_map, "data");
    struct buffer text = {0};
    struct error err;

    if (!name || !data)
        return;
    json_print(&text, data);
    map_put(&home->data, name,
            (void *)json_parse(home->arena, buffer_text(&text), text.length, &err));
    buffer_free(&text);
}

void home_free(struct home *home)
{
    map_clear(&home->data, NULL);
}

int home_read_config(const struct home *home, struct config *config, struct error *err)
{
    const char *text = json_string(json_get(map_get(&home->data, CONFIG_MAP), CONFIG_KEY));

    if (!text)
        return 0;
    return config_parse(home->arena, "ConfigMap " CONFIG_MAP, text, strlen(text), config, err);
}

static int restore_entry(struct arena *arena, struct engine *engine, const struct json *entry,
                         struct error *err)
{
    const char *text = json_string(entry);
    struct record_entry parsed;

    if (record_parse(arena, text ? text : "", &parsed, err) < 0)
        return -1;
    record_restore(engine, &parsed);
    return 0;
}

void home_restore(const struct home *home, struct engine *engine, struct list *warnings)
{
    for (size_t shard = 0; shard < RECORD_SHARDS; shard++) {
        const char *name = record_shard_name(home->arena, shard);
        const struct json *entry = json_first(map_get(&home->data, name));
        struct error err;

        for (; entry; entry = json_next(entry)) {
            if (restore_entry(home->arena, engine, entry, &err) < 0)
                list_add(warnings, arena_printf(home->arena, "cannot read the record %s in %s: %s",
                                                json_key(entry), name, err.message));
        }
    }
}
