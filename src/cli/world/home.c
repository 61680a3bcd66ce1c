#include "cli/world/home.h"

#include <string.h>

#include "api/config.h"
#include "api/kinds.h"
#include "api/take_over.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/json.h"
#include "base/list.h"
#include "base/timestamp.h"
#include "cli/world/remote.h"
#include "engine/engine.h"
#include "live/live.h"
#include "live/stored/record_format.h"

#define CONFIG_MAP "muster-config"
#define CONFIG_KEY "config.yaml"

/* A Lease that was not renewed for this long is dead, even if two clocks differ somewhat. */
#define LEASE_SILENCE (2 * MINUTE)

struct home home_make(struct arena *arena, struct list *warnings)
{
    static const char *const own_name[] = {"muster"};

    return (struct home){
        .arena = arena,
        .warnings = warnings,
        .profile = {own_name, 1, TAKE_OVER_ALL, TAKE_OVER_ALL, NULL},
    };
}

const char *const *home_names(struct arena *arena)
{
    struct list names = {0};

    list_add(&names, arena_strdup(arena, CONFIG_MAP));
    list_add(&names, arena_strdup(arena, PROFILE_CONFIG_MAP));
    list_add(&names, arena_strdup(arena, DECREES_CONFIG_MAP));
    for (size_t shard = 0; shard < RECORD_SHARDS; shard++)
        list_add(&names, (void *)record_shard_name(arena, shard));
    list_add(&names, NULL);

    const char *const *copy = arena_copy(arena, names.items, names.count, sizeof(char *));

    list_free(&names);
    return copy;
}

static void read_profile(struct home *home, const struct json *data)
{
    struct error err;

    if (profile_read(home->arena, data, &home->profile, &err) < 0)
        list_add(home->warnings,
                 arena_printf(home->arena, "cannot read the ConfigMap " PROFILE_CONFIG_MAP ": %s",
                              err.message));
}

static void read_decrees(struct home *home, const struct json *data)
{
    home->decrees = decree_book_read(home->arena, data);
    for (size_t i = 0; i < home->decrees.fault_count; i++)
        list_add(home->warnings,
                 arena_printf(home->arena, "cannot read %s", home->decrees.faults[i]));
}

void home_add(struct home *home, const struct json *config_map)
{
    const char *name = json_string(json_at(config_map, "metadata.name"));
    const struct json *data = json_get(config_map, "data");
    struct buffer text = {0};
    struct error err;

    if (!name || json_type(data) != JSON_OBJECT)
        return;
    json_print(&text, data);
    data = json_parse(home->arena, buffer_text(&text), text.length, &err);
    buffer_free(&text);
    map_put(&home->data, name, (void *)data);
    if (strcmp(name, PROFILE_CONFIG_MAP) == 0)
        read_profile(home, data);
    else if (strcmp(name, DECREES_CONFIG_MAP) == 0)
        read_decrees(home, data);
}

void home_free(struct home *home)
{
    map_clear(&home->data, NULL);
}

int home_read_config(const struct home *home, struct config *config, struct error *err)
{
    const char *name = home->profile.config ? PROFILE_CONFIG_MAP : CONFIG_MAP;
    const char *text = json_string(json_get(map_get(&home->data, name), CONFIG_KEY));

    if (!text)
        return 0;
    return config_parse(home->arena, arena_printf(home->arena, "the ConfigMap %s", name), text,
                        strlen(text), config, err);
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

void home_restore(const struct home *home, struct engine *engine)
{
    for (size_t shard = 0; shard < RECORD_SHARDS; shard++) {
        const char *name = record_shard_name(home->arena, shard);
        const struct json *entry = json_first(map_get(&home->data, name));
        struct error err;

        for (; entry; entry = json_next(entry)) {
            if (restore_entry(home->arena, engine, entry, &err) < 0)
                list_add(home->warnings,
                         arena_printf(home->arena, "cannot read the record %s in %s: %s",
                                      json_key(entry), name, err.message));
        }
    }
}

static bool is_held(const struct json *lease, int64_t now)
{
    const char *holder = json_string(json_at(lease, "spec.holderIdentity"));
    const char *renewal = json_string(json_at(lease, "spec.renewTime"));
    int64_t renewed = 0;
    struct error err;

    return holder && *holder && renewal && timestamp_parse(renewal, &renewed, &err) == 0 &&
           now - renewed < LEASE_SILENCE;
}

void home_check_leader(const struct home *home, struct remote *remote, int64_t now)
{
    struct request request =
        remote_request(&kinds[KIND_LEASE], REQUEST_GET, remote_home(remote), LIVE_LEASE_NAME);
    struct error err;
    const struct json *lease = remote_call(remote, home->arena, &request, &err);

    if (lease ? !is_held(lease, now) : remote_status(remote) == STATUS_NOT_FOUND)
        list_add(home->warnings,
                 arena_printf(home->arena,
                              "no Muster leads in the namespace %s, so nothing is being scheduled "
                              "(if it runs in another, give --muster-namespace)",
                              remote_home(remote)));
}
