#include "api/config.h"

#include <limits.h>
#include <string.h>

#include "api/gangs/notes.h"
#include "api/nodes/levels.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/fields.h"
#include "base/json.h"
#include "base/timestamp.h"
#include "base/yaml.h"
#include "model/gang.h"

/* The most bytes in a config file, which is what a ConfigMap holds. */
enum {
    CONFIG_SIZE_MAX = 1 << 20
};

struct key {
    const char *name;          /* NULL ends a section. */
    const struct key *section; /* NULL for a key that has a value. */
};

/* Keys of `gangs` that stand for an annotation of the Namespaces that lack it. */
static const struct label namespace_keys[] = {
    {"access", "gangs"},
    {"maxSize", "max-gang-size"},
    {"maxPriority", "max-priority"},
    {"nonPreemptible", "non-preemptible"},
    {"queues", "queues"},
    {"maxTimeLimit", "max-time-limit"},
    {"defaultTimeLimit", "default-time-limit"},
};

static const struct key level_keys[] = {{.name = "name"}, {.name = "label"}, {0}};
static const struct key topology_keys[] = {{.name = "levels"}, {0}};

static const struct key preemption_keys[] = {
    {.name = "victims"},
    {.name = "protectedPriority"},
    {.name = "maxVictimGangs"},
    {.name = "minRuntime"},
    {.name = "maxGrace"},
    {.name = "maxGpusPerHour"},
    {0},
};

static const struct key autoscaling_keys[] = {{.name = "provisioningClass"}, {0}};
static const struct key kueue_keys[] = {
    {.name = "fairSharing"}, {.name = "excludeResourcePrefixes"}, {0}};
static const struct key fairness_keys[] = {{.name = "halfLife"}, {0}};
static const struct key queues_keys[] = {{.name = "maxIdleGpus"}, {0}};
static const struct key defragmentation_keys[] = {{.name = "interval"}, {.name = "maxGpus"}, {0}};

static const struct key gangs_keys[] = {
    {.name = "defaults"},     {.name = "access"},
    {.name = "maxSize"},      {.name = "nonPreemptible"},
    {.name = "maxPriority"},  {.name = "queues"},
    {.name = "maxTimeLimit"}, {.name = "defaultTimeLimit"},
    {.name = "allGpuJobs"},   {0},
};

static const struct key top_keys[] = {
    {.name = "paused"},
    {.name = "permitTimeout"},
    {.name = "recoveryTimeout"},
    {.name = "readyTimeout"},
    {.name = "forceDeleteAfter"},
    {.name = "taintHeldNodes"},
    {.name = "topology", .section = topology_keys},
    {.name = "preemption", .section = preemption_keys},
    {.name = "fairness", .section = fairness_keys},
    {.name = "queues", .section = queues_keys},
    {.name = "defragmentation", .section = defragmentation_keys},
    {.name = "autoscaling", .section = autoscaling_keys},
    {.name = "kueue", .section = kueue_keys},
    {.name = "gangs", .section = gangs_keys},
    {0},
};

struct config_reader {
    struct arena *arena;
    struct fields fields;
    struct list warnings;
};

struct config config_default(void)
{
    return (struct config){.settings = settings_default()};
}

static int64_t read_timeout(struct fields *fields, const struct json *root, const char *key,
                            int64_t otherwise)
{
    int64_t timeout = field_duration(fields, root, key, otherwise);

    if (timeout <= 0)
        fields_fail(fields, json_get(root, key), "must be longer than zero");
    return timeout;
}

static void read_settings(struct fields *fields, const struct json *root, struct settings *settings)
{
    const char *force = field_text(fields, root, "forceDeleteAfter");

    settings->paused = field_bool(fields, root, "paused");
    settings->taint_held_nodes = field_bool(fields, root, "taintHeldNodes");
    settings->permit_timeout =
        read_timeout(fields, root, "permitTimeout", settings->permit_timeout);
    settings->recovery_timeout =
        field_duration(fields, root, "recoveryTimeout", settings->recovery_timeout);
    settings->ready_timeout = read_timeout(fields, root, "readyTimeout", settings->ready_timeout);
    if (force && strcmp(force, "never") != 0)
        settings->force_delete_after = field_duration(fields, root, "forceDeleteAfter", 0);
}

static void read_preemption(struct fields *fields, const struct json *section,
                            struct preemption_settings *settings)
{
    /* In the order of enum victims. */
    static const char *const victims[] = {"any", "checkpointing", "none", NULL};

    settings->victims = (enum victims)field_word(fields, section, "victims", victims, VICTIMS_ANY);
    settings->protected_priority = field_int(fields, section, "protectedPriority", INT_MIN, INT_MAX,
                                             settings->protected_priority);
    settings->max_victim_gangs =
        field_int(fields, section, "maxVictimGangs", 0, INT_MAX, settings->max_victim_gangs);
    settings->min_runtime = field_duration(fields, section, "minRuntime", settings->min_runtime);
    settings->max_grace = field_duration(fields, section, "maxGrace", settings->max_grace);
    if (json_get(section, "maxGpusPerHour"))
        settings->max_gpus_per_hour = field_int(fields, section, "maxGpusPerHour", 0, INT_MAX, 0);
}

static void read_sharing(struct fields *fields, const struct json *root, struct settings *settings)
{
    const struct json *moves = json_get(root, "defragmentation");

    read_preemption(fields, json_get(root, "preemption"), &settings->preemption);
    settings->half_life = field_duration(fields, json_get(root, "fairness"), "halfLife", 0);
    settings->idle_cap = field_int(fields, json_get(root, "queues"), "maxIdleGpus", 0, INT_MAX,
                                   (int)settings->idle_cap);
    settings->defrag_interval = field_duration(fields, moves, "interval", 0);
    settings->defrag_gpus =
        field_int(fields, moves, "maxGpus", 0, INT_MAX, (int)settings->defrag_gpus);
}

static void refuse_key(struct fields *fields, const struct json *member, const struct key *keys)
{
    struct buffer names = {0};

    for (; keys->name; keys++)
        buffer_printf(&names, "%s%s", names.length ? ", " : "", keys->name);
    fields_fail(fields, member, "unknown key; the keys here are %s", buffer_text(&names));
    buffer_free(&names);
}

static void check_section(struct fields *fields, const struct json *object, const struct key *keys)
{
    for (const struct json *one = json_first(object); one; one = json_next(one)) {
        const struct key *key = keys;

        while (key->name && strcmp(key->name, json_key(one)) != 0)
            key++;
        if (!key->name)
            refuse_key(fields, one, keys);
        else if (key->section)
            check_section(fields, field_object(fields, object, key->name), key->section);
    }
}

/* Returns false for the node itself, which is a level anyway. */
static bool read_level(struct config_reader *reader, const struct json *one,
                       const struct config *config, struct config_level *level)
{
    static const char *const reserved[] = {"nvlink", "pcie", "node", "cluster", NULL};
    struct fields *fields = &reader->fields;

    check_section(fields, json_type(one) == JSON_OBJECT ? one : NULL, level_keys);
    level->name = arena_strdup(reader->arena, field_needed(fields, one, "name"));
    level->label = arena_strdup(reader->arena, field_needed(fields, one, "label"));
    if (strcmp(level->name, "node") == 0 && strcmp(level->label, "kubernetes.io/hostname") == 0)
        return false;
    if (word_index(level->name, reserved) >= 0)
        fields_fail(fields, one, "the name \"%s\" is that of a built-in level", level->name);
    for (const struct config_level *other = config->levels; other < level; other++) {
        if (strcmp(other->name, level->name) == 0 || strcmp(other->label, level->label) == 0)
            fields_fail(fields, one, "the level \"%.100s\" has this name or label too",
                        other->name);
    }
    return true;
}

static void read_levels(struct config_reader *reader, const struct json *topology,
                        struct config *config)
{
    const struct json *array = field_objects(&reader->fields, topology, "levels");
    struct config_level *levels = arena_alloc(reader->arena, INNER_LEVELS_MAX + 1, sizeof(*levels));

    config->levels = levels;
    for (const struct json *one = json_first(array); one; one = json_next(one)) {
        config->level_count += read_level(reader, one, config, &levels[config->level_count]);
        if (config->level_count > INNER_LEVELS_MAX) {
            fields_fail(&reader->fields, one, "there may be at most %d levels", INNER_LEVELS_MAX);
            return;
        }
    }
}

static void check_default(struct config_reader *reader, const struct json *one, const char *value)
{
    struct fields *fields = &reader->fields;
    struct note note =
        note_of(arena_printf(fields->scratch, NOTE_PREFIX "%s", json_key(one)), value);
    int64_t number = 0;
    struct error err;

    if (note.meaning == NOTE_UNKNOWN)
        fields_fail(fields, one,
                    "unknown key; expected an annotation's name without " NOTE_PREFIX
                    ", such as topology-preferred");
    else if (note.meaning == NOTE_MIN_MEMBERS || note.meaning == NOTE_WINDOW)
        fields_fail(fields, one, "this annotation cannot have a default");
    else if (*value && note_parse(&note, &number, &err) < 0)
        fields_fail(fields, one, "%s", err.message);
    else if (note.meaning == NOTE_NEGLECTED || note.meaning == NOTE_CHECKPOINTED)
        list_add(&reader->warnings,
                 arena_printf(reader->arena, "gangs.defaults.%s is not honoured, and has no effect",
                              json_key(one)));
}

/* Returns a scalar, or a list of them with commas in between. */
static const char *read_joined(struct config_reader *reader, const struct json *value)
{
    struct buffer text = {0};

    if (json_type(value) != JSON_ARRAY)
        return arena_strdup(reader->arena, value_text(&reader->fields, value));
    if (!json_first(value))
        fields_fail(&reader->fields, value, "the list is empty; to allow any, leave the key out");
    for (const struct json *one = json_first(value); one; one = json_next(one))
        buffer_printf(&text, "%s%s", text.length ? "," : "", value_text(&reader->fields, one));
    return buffer_finish(&text, reader->arena);
}

static struct label read_namespace_key(struct config_reader *reader, const struct json *one,
                                       const char *annotation)
{
    struct note note = note_of(arena_printf(reader->fields.scratch, NOTE_PREFIX "%s", annotation),
                               read_joined(reader, one));
    int64_t number = 0;
    struct error err;

    if (*note.value && note_parse(&note, &number, &err) < 0)
        fields_fail(&reader->fields, one, "%s", err.message);
    else if (note.meaning == NOTE_MAX_SIZE && number > GANG_SIZE_MAX)
        list_add(&reader->warnings, arena_printf(reader->arena,
                                                 "gangs.maxSize is above %d, the most pods that a "
                                                 "gang can wait with",
                                                 GANG_SIZE_MAX));
    return (struct label){annotation, note.value};
}

static void read_defaults(struct config_reader *reader, const struct json *gangs,
                          struct config *config)
{
    const struct json *map = field_object(&reader->fields, gangs, "defaults");
    struct label *defaults =
        arena_alloc(reader->arena, json_count(map) + ARRAY_LEN(namespace_keys), sizeof(*defaults));

    config->gang_defaults = defaults;
    for (const struct json *one = json_first(map); one; one = json_next(one)) {
        const char *value = value_text(&reader->fields, one);

        check_default(reader, one, value);
        defaults[config->gang_default_count++] = (struct label){
            arena_strdup(reader->arena, json_key(one)), arena_strdup(reader->arena, value)};
    }
    for (size_t i = 0; i < ARRAY_LEN(namespace_keys); i++) {
        const struct json *one = json_get(gangs, namespace_keys[i].key);

        if (one)
            defaults[config->gang_default_count++] =
                read_namespace_key(reader, one, namespace_keys[i].value);
    }
}

static const char *read_class(struct config_reader *reader, const struct json *autoscaling)
{
    const char *class = field_text(&reader->fields, autoscaling, "provisioningClass");

    if (class && class[strspn(class, "abcdefghijklmnopqrstuvwxyz0123456789.-")])
        fields_fail(&reader->fields, json_get(autoscaling, "provisioningClass"),
                    "\"%.100s\" is not a class, such as "
                    "best-effort-atomic-scale-up.autoscaling.x-k8s.io",
                    class);
    return arena_strdup(reader->arena, class);
}

static void read_kueue(struct config_reader *reader, const struct json *kueue,
                       struct config *config)
{
    struct fields *fields = &reader->fields;
    const struct json *given = field_array(fields, kueue, "excludeResourcePrefixes");
    const char **prefixes = arena_alloc(reader->arena, json_count(given), sizeof(*prefixes));

    config->fair_sharing = field_bool(fields, kueue, "fairSharing");
    config->unmetered = prefixes;
    for (const struct json *one = json_first(given); one; one = json_next(one)) {
        const char *prefix = value_text(fields, one);

        if (!*prefix)
            fields_fail(fields, one, "is empty, and would exclude every resource");
        prefixes[config->unmetered_count++] = arena_strdup(reader->arena, prefix);
    }
}

static int read_config(struct config_reader *reader, const struct json *root, struct config *config,
                       struct error *err)
{
    if (json_type(root) != JSON_OBJECT && json_type(root) != JSON_NULL)
        return error_set(err, "line %d: expected keys and their values", json_line(root));
    if (json_get(root, "apiVersion") && json_get(root, "kind"))
        return error_set(err,
                         "line %d: this is a Kubernetes object; give the config itself, which "
                         "a ConfigMap has under data",
                         json_line(root));
    check_section(&reader->fields, root, top_keys);
    read_settings(&reader->fields, root, &config->settings);
    read_sharing(&reader->fields, root, &config->settings);
    config->provisioning_class = read_class(reader, json_get(root, "autoscaling"));
    read_kueue(reader, json_get(root, "kueue"), config);
    read_levels(reader, json_get(root, "topology"), config);
    read_defaults(reader, json_get(root, "gangs"), config);
    config->all_gpu_jobs = field_bool(&reader->fields, json_get(root, "gangs"), "allGpuJobs");
    if (reader->fields.failed) {
        fields_report(&reader->fields, root, err);
        return error_wrap(err, "line %d", json_line(reader->fields.culprit));
    }
    config->warning_count = reader->warnings.count;
    config->warnings =
        arena_copy(reader->arena, reader->warnings.items, config->warning_count, sizeof(char *));
    return 0;
}

int config_parse(struct arena *arena, const char *file, const char *text, size_t length,
                 struct config *config, struct error *err)
{
    if (length > CONFIG_SIZE_MAX)
        return error_set(err, "%s: a config may be at most %d MiB", file, CONFIG_SIZE_MAX >> 20);

    struct config_reader reader = {.arena = arena, .fields = {.scratch = arena_create()}};
    struct config next = config_default();
    const struct json *root = yaml_parse(reader.fields.scratch, text, length, err);
    int rc = root ? read_config(&reader, root, &next, err) : -1;

    arena_destroy(reader.fields.scratch);
    list_free(&reader.warnings);
    if (rc < 0)
        return error_wrap(err, "%s", file);
    next.text = arena_strndup(arena, text, length);
    *config = next;
    return 0;
}
