#include "api/gangs/groups.h"

#include <string.h>

#include "api/classes.h"
#include "api/guards/allotments.h"
#include "api/pods/pods.h"
#include "api/pods/shapes.h"
#include "api/volcano/queues.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/escape.h"

/* The facts of most gangs are a key and a few references. */
enum {
    USUAL_FACTS = 160
};

/* The parts are escaped, so that no two groups can have one key. */
static void write_key(struct buffer *key, const char *namespace, const struct link *link)
{
    const char *parts[] = {namespace, link->name, link->part, link->replica};

    buffer_add(key, link->dialect->prefix);
    for (size_t i = 0; i < ARRAY_LEN(parts) && parts[i]; i++) {
        buffer_add(key, "/");
        escape_url(key, parts[i]);
    }
}

static struct group *create_group(struct store *store, const char *key, const char *namespace,
                                  const struct link *link)
{
    struct arena *arena = arena_create();
    struct group *group = arena_alloc(arena, 1, sizeof(*group));

    *group = (struct group){
        .store = store,
        .arena = arena,
        .key = arena_strdup(arena, key),
        .namespace = arena_strdup(arena, namespace),
        .link = {link->dialect, arena_strdup(arena, link->name), arena_strdup(arena, link->part),
                 arena_strdup(arena, link->replica)},
    };
    map_put(&store->groups, key, group);
    return group;
}

static void outdate(struct group *group)
{
    if (!group->stale)
        list_add(&group->store->stale_groups, group);
    group->stale = true;
}

struct group *group_find(const struct store *store, const char *namespace, const struct link *link)
{
    struct buffer key = {0};

    write_key(&key, namespace, link);

    struct group *group = map_get(&store->groups, buffer_text(&key));

    buffer_free(&key);
    return group;
}

struct group *group_touch(struct store *store, const char *namespace, const struct link *link)
{
    struct buffer key = {0};

    write_key(&key, namespace, link);

    struct group *group = map_get(&store->groups, buffer_text(&key));

    if (!group)
        group = create_group(store, buffer_text(&key), namespace, link);
    buffer_free(&key);
    outdate(group);
    return group;
}

void group_move(struct pod_record *pod, struct group *group)
{
    if (pod->group == group)
        return;
    if (pod->group) {
        struct pod_record *moved = list_swap_out(&pod->group->members, pod->index);

        if (moved)
            moved->index = pod->index;
        outdate(pod->group);
    }
    pod->group = group;
    if (group)
        pod->index = list_add(&group->members, pod);
}

void group_feed(struct group **fed, struct group *group)
{
    if (*fed) {
        (*fed)->feeders--;
        outdate(*fed);
    }
    *fed = group;
    if (group)
        group->feeders++;
}

static void set_status_stale(struct group *group, bool stale)
{
    struct list *list = &group->store->stale_statuses;

    if (stale && !group->status_is_stale) {
        group->status_index = list_add(list, group);
    } else if (!stale && group->status_is_stale) {
        struct group *moved = list_swap_out(list, group->status_index);

        if (moved)
            moved->status_index = group->status_index;
    }
    group->status_is_stale = stale;
}

struct gang *store_take_stale(struct store *store)
{
    struct group *group = list_pop(&store->stale_statuses);

    if (!group)
        return NULL;
    group->status_is_stale = false;
    return group->gang;
}

static bool has_served_member(const struct group *group)
{
    for (size_t i = 0; i < group->members.count; i++) {
        if (((const struct pod_record *)group->members.items[i])->served)
            return true;
    }
    return false;
}

/* Live, the groups of other schedulers are none of Muster's business. */
static bool needs_gang(const struct group *group, const struct declaration *declaration)
{
    bool planning = group->store->mode == STORE_PLAN;

    if (group->members.count)
        return planning || group->served;
    return declaration && declaration->object && (!declaration->closed || declaration->lingers) &&
           (declaration->awaited || group->feeders);
}

/* Gives the group a new gang, or with NULL none. The old one goes once its pods have left it. */
static void replace_gang(struct group *group, const struct gang_facts *facts)
{
    struct store *store = group->store;

    if (group->gang)
        list_add(&store->old_gangs, group->gang);
    group->gang = facts ? cluster_add_gang(store->cluster, facts) : NULL;
    if (group->gang)
        group->gang->record = group;
    for (size_t i = 0; i < group->members.count; i++)
        pod_await_publishing(store, group->members.items[i]);
}

const struct shape *group_narrow(struct group *group, const struct shape *shape)
{
    if (!group->node_groups)
        return shape;
    if (shape != group->wide)
        group->narrow = shape_extend(group->store, group->facts, shape, group->node_groups,
                                     &(struct amounts){0});
    group->wide = shape;
    return group->narrow;
}

static void follow_node_groups(struct group *group, const char *queue_key)
{
    const struct node_rules *rules = queue_node_rules(group->store, queue_key);

    for (size_t i = 0; (rules || group->node_groups) && i < group->members.count; i++)
        pod_await_publishing(group->store, group->members.items[i]);
    group->node_groups = rules;
    group->wide = NULL;
}

static void narrow_outline(struct group *group, struct gang_outline *outline)
{
    if (!group->node_groups || !outline->set_count)
        return;

    struct member_set *sets =
        arena_copy(group->facts, outline->sets, outline->set_count, sizeof(*sets));

    for (size_t i = 0; i < outline->set_count; i++)
        sets[i].shape = group_narrow(group, sets[i].shape);
    outline->sets = sets;
}

static void update_gang(struct group *group, const struct declaration *declaration)
{
    bool had_subgroups = group->subgroups.count;
    struct gang_facts facts = gang_facts_derive(group, declaration, group->facts);

    for (size_t i = 0; (had_subgroups || group->subgroups.count) && i < group->members.count; i++)
        pod_await_publishing(group->store, group->members.items[i]);
    follow_node_groups(group, facts.queue_key);
    narrow_outline(group, &facts.outline);
    if (group->gang && strcmp(group->gang->facts.key, facts.key) == 0)
        cluster_update_gang(group->store->cluster, group->gang, &facts);
    else
        replace_gang(group, &facts);
}

static void derive_group(struct store *store, struct group *group)
{
    struct declaration room = {0};
    const struct declaration *declaration =
        group->link.dialect->declare(group, &room) ? &room : NULL;

    if (group->facts)
        list_add(&store->old_arenas, group->facts);
    allotment_withdraw(group);
    group->stale = false;
    group->object = room.object;
    group->ticket = NULL;
    group->served = has_served_member(group);
    group->facts = needs_gang(group, declaration) ? arena_create_for(USUAL_FACTS) : NULL;
    if (group->facts)
        update_gang(group, declaration);
    else if (group->gang)
        replace_gang(group, NULL);
    set_status_stale(group, group->gang && store->mode == STORE_LIVE);
    if (group->gang || group->members.count || group->feeders)
        return;
    map_remove(&store->groups, group->key);
    list_free(&group->members);
    list_add(&store->old_arenas, group->arena);
}

void groups_derive(struct store *store)
{
    if (store->all_groups_stale) {
        store->default_priority = priority_class_default(store);
        for (struct map_entry *entry = map_first(&store->groups); entry; entry = map_next(entry))
            outdate(map_value(entry));
    }
    store->all_groups_stale = false;
    for (size_t i = 0; i < store->stale_groups.count; i++)
        derive_group(store, store->stale_groups.items[i]);
    store->stale_groups.count = 0;
}
