#include "kube/kubeconfig_files.h"

#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/json.h"
#include "base/yaml.h"

static const struct {
    const char *list;
    const char *body;
} sections[SECTION_COUNT] = {
    [SECTION_CLUSTER] = {"clusters", "cluster"},
    [SECTION_USER] = {"users", "user"},
    [SECTION_CONTEXT] = {"contexts", "context"},
};

void entry_fail(const struct kubeconfig_entry *entry, const char *key, const char *problem)
{
    const struct json *field = json_get(entry->body, key);

    if (entry->files->failed)
        return;
    entry->files->failed = true;
    error_set(entry->files->err, "%s: line %d: %s: %s: %s", entry->file,
              field ? json_line(field) : entry->line, entry->title, key, problem);
}

static bool is_empty(const struct json *value)
{
    switch (json_type(value)) {
    case JSON_STRING:
        return !*json_string(value);
    case JSON_ARRAY:
    case JSON_OBJECT:
        return !json_first(value);
    default:
        return json_type(value) == JSON_NULL;
    }
}

/* A field's name is short. A longer one may be a credential that lost its key or a colon. */
static const char *quotable_key(const char *key)
{
    size_t length = strspn(key, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_");

    return length <= 28 && !key[length] ? key : "a field";
}

void entry_allow_only(const struct kubeconfig_entry *entry, const char *const *known)
{
    for (const struct json *field = json_first(entry->body); field; field = json_next(field)) {
        const char *const *name = known;

        while (*name && strcmp(*name, json_key(field)) != 0)
            name++;
        if (!*name && !is_empty(field))
            entry_fail(entry, quotable_key(json_key(field)), "there is no such setting");
    }
}

const char *entry_text(const struct kubeconfig_entry *entry, const char *key)
{
    const struct json *field = json_get(entry->body, key);
    const char *text = json_scalar_text(entry->files->arena, field);

    if (field && !text)
        entry_fail(entry, key, "it must be text");
    return text && *text && !entry->files->failed ? text : NULL;
}

bool entry_flag(const struct kubeconfig_entry *entry, const char *key)
{
    const struct json *field = json_get(entry->body, key);

    if (field && json_type(field) != JSON_BOOL)
        entry_fail(entry, key, "it must be true or false, without quotes");
    return json_is_true(field);
}

const char *entry_path(const struct kubeconfig_entry *entry, const char *key)
{
    const char *path = entry_text(entry, key);
    const char *slash = strrchr(entry->file, '/');

    if (!path || *path == '/' || !slash)
        return path;
    return arena_printf(entry->files->arena, "%.*s/%s", (int)(slash - entry->file), entry->file,
                        path);
}

const struct json *entry_first(const struct kubeconfig_entry *entry, const char *key)
{
    const struct json *field = json_get(entry->body, key);

    if (json_type(field) == JSON_ARRAY)
        return json_first(field);
    if (!is_empty(field))
        entry_fail(entry, key, "it must be a list");
    return NULL;
}

struct kubeconfig_entry entry_inside(const struct kubeconfig_entry *entry, const char *key,
                                     const struct json *body)
{
    struct kubeconfig_entry inner = *entry;

    inner.title = arena_printf(entry->files->arena, "%s: %s", entry->title, key);
    inner.body = json_type(body) == JSON_OBJECT ? body : NULL;
    if (inner.body)
        inner.line = json_line(body);
    else if (json_type(body) != JSON_NULL)
        entry_fail(entry, key, "it must be a mapping");
    return inner;
}

static void add_entry(const struct kubeconfig_entry *top, enum section section,
                      const struct json *item)
{
    struct kubeconfig_files *files = top->files;
    const char *key = sections[section].body;
    struct kubeconfig_entry named = entry_inside(top, sections[section].list, item);
    struct kubeconfig_entry entry = entry_inside(&named, key, json_get(named.body, key));
    const char *name = entry_text(&named, "name");
    const struct kubeconfig_entry *earlier = name ? map_get(&files->entries[section], name) : NULL;

    if (earlier && earlier->file == top->file)
        entry_fail(&named, "name", arena_printf(files->arena, "%s is defined twice", name));
    if (!name || earlier)
        return;
    entry.title = arena_printf(files->arena, "%s %s", key, name);
    map_put(&files->entries[section], name, arena_copy(files->arena, &entry, 1, sizeof(entry)));
}

void kubeconfig_files_add(struct kubeconfig_files *files, const char *path, const char *text,
                          size_t length)
{
    struct error cause;
    const struct json *root = yaml_parse(files->arena, text, length, &cause);
    struct kubeconfig_entry top = {files, arena_strdup(files->arena, path), "kubeconfig", root, 1};
    const char *kind;

    if (root && json_type(root) != JSON_OBJECT && json_type(root) != JSON_NULL) {
        error_set(&cause, "it is no kubeconfig, which is a YAML mapping");
        root = NULL;
    }
    if (!root) {
        files->failed = true;
        error_set(files->err, "%s: %s", path, cause.message);
        return;
    }
    kind = entry_text(&top, "kind");
    if (kind && strcmp(kind, "Config") != 0)
        entry_fail(&top, "kind", "it must be Config");
    if (!files->current_context)
        files->current_context = entry_text(&top, "current-context");
    for (enum section section = 0; section < SECTION_COUNT; section++) {
        const struct json *item = entry_first(&top, sections[section].list);

        for (; item; item = json_next(item))
            add_entry(&top, section, item);
    }
}

void kubeconfig_files_free(struct kubeconfig_files *files)
{
    for (enum section section = 0; section < SECTION_COUNT; section++)
        map_clear(&files->entries[section], NULL);
}

const char *kubeconfig_files_names(const struct kubeconfig_files *files, enum section section)
{
    struct buffer names = {0};

    for (struct map_entry *at = map_first(&files->entries[section]); at; at = map_next(at))
        buffer_printf(&names, "%s%s", names.length ? ", " : "", map_key(at));
    if (names.length == 0)
        buffer_add(&names, "none");
    return buffer_finish(&names, files->arena);
}
