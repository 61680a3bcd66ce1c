#include "report/span.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/json_writer.h"
#include "engine/explain/span.h"

enum {
    NAMES_MAX = 8
};

void span_write_json(struct json_writer *json, const char *key, struct cluster *cluster,
                     const struct gang *gang)
{
    struct arena *arena = arena_create();
    struct span span = span_measure(cluster, gang, arena);
    const struct level *levels = span.topology->levels;

    if (span.pods == 0) {
        json_write_string(json, key, NULL);
    } else {
        json_open_object(json, key);
        json_write_string(json, "within", span_within(&span));
        json_open_object(json, "domains");
        for (int link = 0; link < LINK_COUNT; link++) {
            if (span.links[link])
                json_write_int(json, link_name((enum link_level)link), span.links[link]);
        }
        for (int level = span.topology->node_level; level > CLUSTER_LEVEL; level--)
            json_write_int(json, levels[level].name, span.counts[level]);
        json_close_object(json);
        json_close_object(json);
    }
    arena_destroy(arena);
}

static const char *name_of(const struct span *span, int level, int index)
{
    return topology_domain(span->topology, level, span->firsts[level][index])->name;
}

/* Nodes that all lack a level's label cross nothing that can be named there. */
static bool crosses(const struct span *span, int level)
{
    for (int i = 0; span->counts[level] > 1 && i < span->counts[level]; i++) {
        if (name_of(span, level, i))
            return true;
    }
    return false;
}

static void write_domains(struct buffer *out, const struct span *span, int level)
{
    buffer_printf(out, "%d %ss (", span->counts[level], span->topology->levels[level].name);
    for (int i = 0; i < span->counts[level] && i < NAMES_MAX; i++) {
        const char *name = name_of(span, level, i);

        buffer_printf(out, "%s%s", i ? ", " : "", name ? name : "unlabelled");
    }
    buffer_add(out, span->counts[level] > NAMES_MAX ? ", ...)" : ")");
}

bool span_write_crossing(struct buffer *out, struct cluster *cluster, const struct gang *gang)
{
    struct arena *arena = arena_create();
    struct span span = span_measure(cluster, gang, arena);
    bool any = false;

    for (int level = CLUSTER_LEVEL + 1; level < span.topology->node_level; level++) {
        if (!crosses(&span, level))
            continue;
        buffer_add(out, any ? " and " : "crosses ");
        write_domains(out, &span, level);
        any = true;
    }
    if (any && span.within != CLUSTER_LEVEL) {
        buffer_printf(out, " in %s %s", span.topology->levels[span.within].name,
                      name_of(&span, span.within, 0));
    }
    if (span.links[LINK_NVLINK] > span.counts[span.topology->node_level]) {
        buffer_printf(out, "%s%d NVLink groups", any ? ", and " : "crosses ",
                      span.links[LINK_NVLINK]);
        any = true;
    }
    arena_destroy(arena);
    return any;
}
