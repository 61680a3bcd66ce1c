#include "cli/world/naming.h"

#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/spelling.h"
#include "model/cluster.h"

enum {
    CANDIDATES_MAX = 10
};

typedef bool gang_test(const struct gang *gang, const char *name);

static bool has_name(const struct gang *gang, const char *name)
{
    return strcmp(gang->facts.name, name) == 0;
}

static bool has_pod(const struct gang *gang, const char *name)
{
    for (size_t i = 0; i < gang->pods.count; i++) {
        if (strcmp(((const struct pod *)gang->pods.items[i])->facts.name, name) == 0)
            return true;
    }
    return false;
}

/* A key ends with a UID, which need not be typed. */
static int short_key_length(const struct gang *gang)
{
    return (int)strcspn(gang->facts.key, "#");
}

static bool has_key(const struct gang *gang, const char *key)
{
    size_t length = strlen(key);

    return strcmp(gang->facts.key, key) == 0 ||
           (length == (size_t)short_key_length(gang) && strncmp(gang->facts.key, key, length) == 0);
}

static bool is_in(const struct gang *gang, const char *namespace)
{
    return !namespace || strcmp(gang->facts.namespace, namespace) == 0;
}

/* Adds the gangs that pass, unless some were found before. */
static void gather(struct list *found, const struct cluster *cluster, const char *namespace,
                   gang_test *test, const char *name)
{
    if (found->count > 0)
        return;
    for (size_t i = 0; i < cluster->gangs.count; i++) {
        struct gang *gang = cluster->gangs.items[i];

        if (is_in(gang, namespace) && test(gang, name))
            list_add(found, gang);
    }
}

static bool shares_namespace(const struct list *sorted, size_t index)
{
    const char *namespace = ((const struct gang *)sorted->items[index])->facts.namespace;

    return (index > 0 && is_in(sorted->items[index - 1], namespace)) ||
           (index + 1 < sorted->count && is_in(sorted->items[index + 1], namespace));
}

static void list_candidates(struct list *found, const char *typed, struct error *err)
{
    struct buffer names = {0};

    list_sort(found, gang_compare_names);
    for (size_t i = 0; i < found->count && i < CANDIDATES_MAX; i++) {
        const struct gang *gang = found->items[i];

        buffer_add(&names, i ? ", " : "");
        if (shares_namespace(found, i))
            buffer_printf(&names, "%.*s", short_key_length(gang), gang->facts.key);
        else
            buffer_printf(&names, "%s/%s", gang->facts.namespace, gang->facts.name);
    }
    error_set(err, "%zu gangs are called \"%s\"; name one of %s%s", found->count, typed,
              buffer_text(&names), found->count > CANDIDATES_MAX ? ", ..." : "");
    buffer_free(&names);
}

/* Returns the gang whose name is nearest, one in the namespace if there are several; or NULL. */
static const struct gang *find_nearest(const struct cluster *cluster, const char *namespace,
                                       const char *name)
{
    struct spelling spelling = {.typed = name};
    const struct gang *nearest = NULL;

    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < cluster->gangs.count; i++) {
            const struct gang *gang = cluster->gangs.items[i];
            const char *before = spelling.nearest;

            if (is_in(gang, namespace) == (pass == 0))
                spelling_offer(&spelling, gang->facts.name);
            if (spelling.nearest != before)
                nearest = gang;
        }
    }
    return nearest;
}

static void report_none(const struct cluster *cluster, const char *namespace, const char *name,
                        struct error *err)
{
    const struct gang *nearest = find_nearest(cluster, namespace, name);

    error_set(err, "there is no gang \"%s\"%s%s", name, namespace ? " in the namespace " : "",
              namespace ? namespace : "");
    if (nearest)
        error_set(err, "%s (did you mean %s/%s?)", err->message, nearest->facts.namespace,
                  nearest->facts.name);
}

struct gang *gang_query_answer(const struct cluster *cluster, struct gang_query query,
                               struct error *err)
{
    const char *slash = strchr(query.typed, '/');
    const char *name = slash ? slash + 1 : query.typed;
    struct buffer prefix = {0};
    struct list found = {0};

    if (slash) {
        buffer_add_bytes(&prefix, query.typed, (size_t)(slash - query.typed));
        query = (struct gang_query){.typed = query.typed, .namespace = buffer_text(&prefix)};
    }
    gather(&found, cluster, NULL, has_key, query.typed);
    gather(&found, cluster, query.namespace, has_name, name);
    gather(&found, cluster, query.namespace, has_pod, name);
    if (query.roams) {
        gather(&found, cluster, NULL, has_name, name);
        gather(&found, cluster, NULL, has_pod, name);
    }

    struct gang *gang = found.count == 1 ? found.items[0] : NULL;

    if (found.count == 0)
        report_none(cluster, query.namespace, name, err);
    else if (found.count > 1)
        list_candidates(&found, query.typed, err);
    list_free(&found);
    buffer_free(&prefix);
    return gang;
}

const char *gang_query_namespace(struct arena *arena, const char *typed)
{
    const char *slash = strchr(typed, '/');

    if (!slash || slash == typed || strchr(slash + 1, '/'))
        return NULL;
    return arena_strndup(arena, typed, (size_t)(slash - typed));
}
