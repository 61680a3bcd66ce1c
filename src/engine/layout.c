#include "engine/layout.h"

#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "model/gang.h"
#include "model/topology.h"

struct resolver {
    const struct topology *topology;
    struct arena *arena;
    struct obstacle obstacle;
};

static bool is_standard(const char *name)
{
    static const char *const names[] = {"clique", "rack", "spine", "zone"};

    for (size_t i = 0; i < ARRAY_LEN(names); i++) {
        if (strcmp(name, names[i]) == 0)
            return true;
    }
    return false;
}

static void complain(struct resolver *resolver, const char *use, const char *name)
{
    struct buffer message = {0};

    buffer_printf(&message, "the %s \"%s\" ", use, name);
    if (link_find(name) != NO_LINK)
        buffer_add(&message, "lies inside a node, and can only be required or preferred, or hold "
                             "segments of one pod where no other such level is required");
    else
        buffer_add(&message, is_standard(name) ? "is on no node's labels" : "is unknown");
    buffer_add(&message, "; this cluster's levels are ");
    for (int level = resolver->topology->level_count - 1; level >= 0; level--)
        buffer_printf(&message, "%s%s", resolver->topology->levels[level].name, level ? ", " : "");
    resolver->obstacle =
        (struct obstacle){REASON_INVALID, buffer_finish(&message, resolver->arena)};
}

/* Returns the level, or NO_LEVEL. A wish for a standard level is void where there is none, so that
 * one default serves every cluster; and with no nodes at all, nothing can be told of any level. */
static int find(struct resolver *resolver, const char *use, const char *name, bool is_wish)
{
    int level = name ? topology_find_level(resolver->topology, name) : NO_LEVEL;

    if (!name || level != NO_LEVEL || resolver->topology->node_count == 0)
        return level;
    if (!is_wish || !is_standard(name))
        complain(resolver, use, name);
    return NO_LEVEL;
}

/* As find(), for a level that the whole gang is to share. What lies inside a node needs
 * one node. */
static int find_fence(struct resolver *resolver, const char *use, const char *name, bool is_wish)
{
    if (link_find(name) != NO_LINK && resolver->topology->node_count > 0)
        return resolver->topology->node_level;
    return find(resolver, use, name, is_wish);
}

/* Segments of one pod inside a node are the nearness's to keep. */
static bool has_inner_segments(const struct gang_rules *rules, struct nearness nearness)
{
    return rules->segment_size == 1 && link_find(rules->segment_level) == (int)nearness.link;
}

static void add_fence(struct layout *layout, int level)
{
    if (level > CLUSTER_LEVEL)
        layout->fences[layout->fence_count++] = level;
}

struct obstacle layout_resolve(struct layout *layout, const struct gang_rules *rules,
                               const struct topology *topology, bool patient, struct arena *arena)
{
    struct resolver resolver = {.topology = topology, .arena = arena};
    int preferred = find_fence(&resolver, "preferred level", rules->preferred, true);

    *layout = (struct layout){
        .fence_label = rules->required_label,
        .pin_domain = rules->pin_domain,
        .segment_size = rules->segment_size,
        .exclusive = rules->exclusive,
        .segment_level = NO_LEVEL,
        .nearness = nearness_of(rules, patient),
        .prefers_roots = link_find(rules->preferred) == LINK_PCIE,
    };
    layout->pin_level = find(&resolver, "pinned level", rules->pin_level, false);
    layout->spread_level = find(&resolver, "spread level", rules->spread, false);
    if (!has_inner_segments(rules, layout->nearness))
        layout->segment_level = find(&resolver, "segment level", rules->segment_level, false);
    add_fence(layout, find_fence(&resolver, "required level", rules->required, false));
    add_fence(layout, layout->pin_level); /* Domains in different places may share a name. */
    add_fence(layout, patient ? preferred : NO_LEVEL);
    if (!rules->segment_size != !rules->segment_level)
        return (struct obstacle){REASON_INVALID, "segments need both a size and a level"};
    return resolver.obstacle;
}
