#include "engine/quota/flavors.h"

#include <string.h>

#include "base/arena.h"
#include "base/number.h"
#include "engine/life/life.h"
#include "engine/quota/tree.h"
#include "engine/state.h"
#include "model/cluster.h"

enum {
    VARIANTS_MAX = 64
};

/* The flavors that one role could take of one group. */
struct course {
    size_t role;
    size_t group;
    const char **flavors;
    int count;
};

int flavors_group_of(const struct queue_facts *queue, const char *resource)
{
    for (size_t g = 0; g < queue->group_count; g++) {
        for (size_t i = 0; i < queue->groups[g].resource_count; i++) {
            if (queue->groups[g].resources[i] == resource)
                return (int)g;
        }
    }
    return -1;
}

bool flavors_are_needed(const struct flavor_group *group, const struct shape *shape)
{
    for (size_t i = 0; i < group->resource_count; i++) {
        if (shape_most(shape, group->resources[i]))
            return true;
    }
    return false;
}

const char *flavors_of_node(const struct tree *tree, const struct flavor_group *group,
                            const struct node *node)
{
    for (size_t i = 0; i < group->flavor_count; i++) {
        const struct flavor_facts *flavor = map_get(&tree->flavors, group->flavors[i]);

        if (flavor && labels_include(&node->facts.labels, &flavor->labels))
            return group->flavors[i];
    }
    return group->flavor_count ? group->flavors[0] : NULL;
}

static bool is_unmetered(const struct queue_facts *queue, const char *resource)
{
    for (size_t i = 0; i < queue->unmetered_count; i++) {
        if (strncmp(resource, queue->unmetered[i], strlen(queue->unmetered[i])) == 0)
            return true;
    }
    return strcmp(resource, RESOURCE_PODS) == 0;
}

static const char *uncovered_resource(const struct queue_facts *queue,
                                      const struct amounts *amounts)
{
    for (size_t i = 0; i < amounts->count; i++) {
        const char *resource = amounts->items[i].resource;

        if (flavors_group_of(queue, resource) < 0 && !is_unmetered(queue, resource))
            return resource;
    }
    return NULL;
}

static bool may_have(const struct flavor_facts *flavor, const struct shape *shape)
{
    struct node_rules added = {.tolerations = flavor->tolerations,
                               .toleration_count = flavor->toleration_count};

    for (size_t i = 0; i < flavor->taint_count; i++) {
        const struct taint *taint = &flavor->taints[i];

        if (taint->effect != EFFECT_PREFER_NO_SCHEDULE &&
            !taint_is_tolerated(taint, shape->rules) && !taint_is_tolerated(taint, &added))
            return false;
    }
    return true;
}

static void add_course(struct engine *engine, struct menu *menu, const struct life *life,
                       const struct pod *pod, size_t index)
{
    const struct flavor_group *group = &menu->branch->facts.groups[index];
    const char *known = queues_known_flavor(life, pod->facts.role, index);
    struct course *course = &menu->courses[menu->course_count++];

    *course = (struct course){
        .role = menu->role_count - 1,
        .group = index,
        .flavors = arena_alloc(engine->scratch, group->flavor_count, sizeof(void *)),
    };
    for (size_t i = 0; i < group->flavor_count; i++) {
        const char *name = group->flavors[i];
        const struct flavor_facts *flavor = map_get(&engine->queues.tree->flavors, name);

        if (flavor && (known ? name == known : may_have(flavor, pod->facts.shape)))
            course->flavors[course->count++] = name;
    }
    if (course->count == 0) {
        menu->why =
            arena_printf(engine->scratch, "%s has no flavor of %s whose taints its pods tolerate",
                         menu->branch->facts.title, group->resources[0]);
    }
}

static bool has_course(const struct menu *menu, size_t group)
{
    for (size_t i = menu->course_count; i > 0 && menu->courses[i - 1].role + 1 == menu->role_count;
         i--) {
        if (menu->courses[i - 1].group == group)
            return true;
    }
    return false;
}

static void add_member(struct engine *engine, struct menu *menu, const struct life *life,
                       const struct pod *pod)
{
    const struct queue_facts *queue = &menu->branch->facts;
    const char *uncovered = uncovered_resource(queue, &pod->facts.shape->requests);

    if (!uncovered)
        uncovered = uncovered_resource(queue, &pod->facts.shape->leeway);
    if (uncovered)
        menu->why =
            arena_printf(engine->scratch, "%s has no quota for %s", queue->title, uncovered);
    for (size_t group = 0; group < queue->group_count; group++) {
        if (flavors_are_needed(&queue->groups[group], pod->facts.shape) && !has_course(menu, group))
            add_course(engine, menu, life, pod, group);
    }
}

static void add_role(struct engine *engine, struct menu *menu, const struct life *life, int first)
{
    const struct demand *demand = menu->plain;
    const char *role = demand->ready[first].pod->facts.role;
    const struct shape *last = NULL;

    for (size_t i = 0; i < menu->role_count; i++) {
        if (menu->roles[i] == role)
            return;
    }
    menu->roles[menu->role_count++] = role;
    for (int i = first; i < demand->ready_count; i++) {
        const struct pod *pod = demand->ready[i].pod;

        if (pod->facts.role == role && pod->facts.shape != last) {
            add_member(engine, menu, life, pod);
            last = pod->facts.shape;
        }
    }
}

static size_t count_runs_of_roles(const struct demand *demand)
{
    size_t runs = 1;

    for (int i = 1; i < demand->ready_count; i++)
        runs += demand->ready[i].pod->facts.role != demand->ready[i - 1].pod->facts.role;
    return runs;
}

static void count_variants(struct menu *menu)
{
    int64_t product = 1;
    int64_t longest = 1;

    for (size_t i = 0; i < menu->course_count; i++) {
        product = multiply_saturating(product, menu->courses[i].count);
        longest = max64(longest, menu->courses[i].count);
    }
    menu->is_uniform = product > VARIANTS_MAX;
    menu->count = menu->why ? 0 : (int)(menu->is_uniform ? longest : product);
}

struct menu menu_make(struct engine *engine, const struct life *life, const struct demand *demand)
{
    struct menu menu = {.plain = demand, .branch = life->branch, .count = 1};

    if (!life->branch || !life->branch->facts.pools)
        return menu;

    size_t runs = count_runs_of_roles(demand);

    menu.roles = arena_alloc(engine->scratch, runs, sizeof(*menu.roles));
    menu.courses =
        arena_alloc(engine->scratch, runs * life->branch->facts.group_count, sizeof(*menu.courses));
    for (int i = 0; i < demand->ready_count; i++) {
        if (i == 0 || demand->ready[i].pod->facts.role != demand->ready[i - 1].pod->facts.role)
            add_role(engine, &menu, life, i);
    }
    count_variants(&menu);
    return menu;
}

/* The first role's flavor changes last, so it has the first choice. */
static const char *flavor_in_variant(const struct menu *menu, size_t course, int variant)
{
    const struct course *own = &menu->courses[course];

    if (menu->is_uniform)
        return own->flavors[min64(variant, own->count - 1)];
    for (size_t later = course + 1; later < menu->course_count; later++)
        variant /= menu->courses[later].count;
    return own->flavors[variant % own->count];
}

static const struct tab *tab_in_variant(struct engine *engine, const struct menu *menu,
                                        const char *role, int variant)
{
    const char *flavors[FLAVOR_GROUPS_MAX] = {0};

    for (size_t i = 0; i < menu->course_count; i++) {
        if (menu->roles[menu->courses[i].role] == role)
            flavors[menu->courses[i].group] = flavor_in_variant(menu, i, variant);
    }
    return queues_tab(engine->queues.tree, menu->branch, flavors);
}

const struct shape *flavors_dress(struct engine *engine, const struct shape *shape,
                                  const struct tab *tab)
{
    for (size_t i = 0; tab && i < tab->flavor_count; i++) {
        const char *name = tab->flavors[i];
        const struct flavor_facts *flavor =
            name ? map_get(&engine->queues.tree->flavors, name) : NULL;

        if (flavor && (flavor->labels.count || flavor->toleration_count))
            shape = flavor_apply(engine->cluster, engine->scratch, shape, name, flavor);
    }
    return shape;
}

struct demand menu_variant(struct engine *engine, const struct menu *menu, int index)
{
    struct demand variant = *menu->plain;
    const struct member *plain = variant.ready;
    const struct shape *shape = NULL;
    const struct tab *tab = NULL;

    if (!menu->branch)
        return variant;
    variant.ready = arena_copy(engine->scratch, plain, variant.ready_count, sizeof(*plain));
    for (int i = 0; i < variant.ready_count; i++) {
        const struct pod *pod = plain[i].pod;

        if (i == 0 || pod->facts.shape != plain[i - 1].pod->facts.shape ||
            pod->facts.role != plain[i - 1].pod->facts.role) {
            tab = tab_in_variant(engine, menu, pod->facts.role, index);
            shape = flavors_dress(engine, pod->facts.shape, tab);
        }
        variant.ready[i].tab = tab;
        if (shape != pod->facts.shape) {
            variant.ready[i].pod = arena_copy(engine->scratch, pod, 1, sizeof(*pod));
            variant.ready[i].pod->facts.shape = shape;
        }
    }
    return variant;
}
