#include "api/nodes/hypernodes.h"

#define PCRE2_CODE_UNIT_WIDTH 8

#include <limits.h>
#include <pcre2.h>
#include <string.h>

#include "api/selectors.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/json.h"
#include "base/number.h"

/* A pattern that backtracks more than this on one name does not match it. */
enum {
    MATCH_STEPS_MAX = 20000
};

struct pattern {
    pcre2_code *code;
    pcre2_match_data *data;
    pcre2_match_context *limits;
};

/* It selects by its name, else by its pattern, else by labels. */
struct member {
    bool is_node;
    const char *name;
    struct pattern pattern;
    struct selector selector;
};

struct hypernode {
    struct record record;
    const char *name; /* Interned. */
    int tier;
    const char *tier_name;
    struct labels labels;
    const struct member *members;
    size_t member_count;

    /* Set by the index. */
    const struct hypernode *parent;
    int level; /* Negative for a tier beyond the widest level. */
};

static void free_pattern(void *data)
{
    struct pattern *pattern = data;

    pcre2_match_context_free(pattern->limits);
    pcre2_match_data_free(pattern->data);
    pcre2_code_free(pattern->code);
}

static void read_pattern(const struct reading *reading, const struct json *match,
                         struct pattern *pattern)
{
    const char *text = field_needed(reading->fields, match, "pattern");
    PCRE2_UCHAR problem[120];
    PCRE2_SIZE offset = 0;
    int code = 0;

    if (!*text)
        return;
    pattern->code = pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, PCRE2_DOLLAR_ENDONLY,
                                  &code, &offset, NULL);
    if (!pattern->code) {
        pcre2_get_error_message(code, problem, sizeof(problem));
        fields_fail(reading->fields, json_get(match, "pattern"), "\"%.100s\" is not a pattern: %s",
                    text, (const char *)problem);
        return;
    }
    pattern->data = must_have(pcre2_match_data_create(1, NULL));
    pattern->limits = must_have(pcre2_match_context_create(NULL));
    pcre2_set_match_limit(pattern->limits, MATCH_STEPS_MAX);
    arena_defer(reading->record->arena, free_pattern, pattern);
}

static void read_member(const struct reading *reading, const struct json *object,
                        struct member *member)
{
    static const char *const types[] = {"HyperNode", "Node", NULL};
    struct fields *fields = reading->fields;
    struct parts parts = parts_in(reading, reading->record->arena);
    const struct json *selector = field_object(fields, object, "selector");
    const struct json *exact = field_object(fields, selector, "exactMatch");
    const struct json *regex = field_object(fields, selector, "regexMatch");
    const struct json *labels = field_object(fields, selector, "labelMatch");

    field_needed(fields, object, "type");
    member->is_node = field_word(fields, object, "type", types, true);
    if (!!exact + !!regex + !!labels != 1)
        fields_fail(fields, object, "its selector needs one of exactMatch, regexMatch, labelMatch");
    if (exact)
        member->name = reading_copy(reading, field_needed(fields, exact, "name"));
    if (regex)
        read_pattern(reading, regex, &member->pattern);
    member->selector = label_selector_read(&parts, labels);
}

static bool read_hypernode(const struct reading *reading)
{
    struct hypernode *hypernode = (struct hypernode *)reading->record;
    struct fields *fields = reading->fields;
    const struct json *array = field_objects(fields, reading->spec, "members");
    struct member *members =
        arena_alloc(reading->record->arena, json_count(array), sizeof(*members));

    if (!json_get(reading->spec, "tier"))
        fields_fail(fields, reading->spec, "tier is missing");
    hypernode->name = reading_intern(reading, reading->record->name);
    hypernode->tier = field_int(fields, reading->spec, "tier", 0, INT_MAX, 1);
    hypernode->tier_name = reading_copy(reading, field_text(fields, reading->spec, "tierName"));
    hypernode->labels = labels_read(reading, NULL, 0);
    hypernode->members = members;
    for (const struct json *one = json_first(array); one; one = json_next(one))
        read_member(reading, one, &members[hypernode->member_count++]);
    return true;
}

static void outdate_levels(struct store *store)
{
    store->levels.stale = true;
}

const struct record_type hypernode_type = {
    .size = sizeof(struct hypernode),
    .read = read_hypernode,
    .announce = outdate_levels,
};

static bool selects(const struct member *member, const char *name, const struct labels *labels)
{
    const struct pattern *pattern = &member->pattern;

    if (!pattern->code)
        return selector_matches(&member->selector, labels, NULL);
    return pcre2_match(pattern->code, (PCRE2_SPTR)name, PCRE2_ZERO_TERMINATED, 0, 0, pattern->data,
                       pattern->limits) >= 0;
}

static int compare_hypernodes(const void *first, const void *second)
{
    const struct hypernode *a = first;
    const struct hypernode *b = second;

    return a->tier != b->tier ? compare64(a->tier, b->tier) : strcmp(a->name, b->name);
}

/* A parent has a higher tier, so there can be no cycle. */
static void adopt(const struct hypernode *parent, struct hypernode *child)
{
    if (child && !child->parent && child->tier < parent->tier)
        child->parent = parent;
}

static void adopt_selected(const struct hypernode *parent, const struct member *member,
                           const struct list *all)
{
    for (size_t i = 0; i < all->count; i++) {
        struct hypernode *child = all->items[i];

        if (!child->parent && selects(member, child->name, &child->labels))
            adopt(parent, child);
    }
}

static void index_members(const struct store *store, struct hypernodes *index,
                          struct hypernode *hypernode, const struct list *all)
{
    bool selecting = false;

    for (size_t i = 0; i < hypernode->member_count; i++) {
        const struct member *member = &hypernode->members[i];

        if (!member->is_node && member->name)
            adopt(hypernode, record_find(store, KIND_HYPERNODE, NULL, member->name));
        else if (!member->is_node)
            adopt_selected(hypernode, member, all);
        else if (!member->name)
            selecting = true;
        else if (!map_get(&index->by_node, member->name))
            map_put(&index->by_node, member->name, hypernode);
    }
    if (selecting)
        list_add(&index->selecting, hypernode);
}

/* `all` is sorted, lowest tier first. */
static void name_levels(struct hypernodes *index, const struct list *all)
{
    static const char *const lowest[] = {"rack", "spine"};
    int rank = -1;
    int tier = -1;

    for (size_t i = 0; i < all->count; i++) {
        struct hypernode *hypernode = all->items[i];

        rank += hypernode->tier != tier;
        tier = hypernode->tier;
        hypernode->level = rank;
    }
    index->level_count = (size_t)min64(rank + 1, INNER_LEVELS_MAX);
    for (size_t i = all->count; i-- > 0;) {
        struct hypernode *hypernode = all->items[i];

        rank = hypernode->level;
        hypernode->level = (int)index->level_count - 1 - rank;
        if (hypernode->level < 0)
            continue;

        struct level_name *level = &index->levels[hypernode->level];

        index->tiers[hypernode->level] = hypernode->tier;
        if (!level->name)
            level->name = (size_t)rank < ARRAY_LEN(lowest)
                              ? lowest[rank]
                              : arena_printf(index->arena, "tier-%d", hypernode->tier);
        if (hypernode->tier_name)
            level->alias = hypernode->tier_name;
    }
}

static void free_index(void *data)
{
    struct hypernodes *index = data;

    map_clear(&index->by_node, NULL);
    list_free(&index->selecting);
}

struct hypernodes *hypernodes_index(struct store *store)
{
    const struct map *records = &store->tables[KIND_HYPERNODE].records;
    struct list all = {0};

    if (map_count(records) == 0)
        return NULL;

    struct arena *arena = arena_create();
    struct hypernodes *index = arena_alloc(arena, 1, sizeof(*index));

    index->arena = arena;
    arena_defer(arena, free_index, index);
    for (struct map_entry *entry = map_first(records); entry; entry = map_next(entry)) {
        ((struct hypernode *)map_value(entry))->parent = NULL;
        list_add(&all, map_value(entry));
    }
    list_sort(&all, compare_hypernodes);
    name_levels(index, &all);
    for (size_t i = 0; i < all.count; i++)
        index_members(store, index, all.items[i], &all);
    list_free(&all);
    return index;
}

const struct hypernode *hypernodes_find(const struct hypernodes *index, const char *node,
                                        const struct labels *labels)
{
    const struct hypernode *exact = index ? map_get(&index->by_node, node) : NULL;

    for (size_t i = 0; index && i < index->selecting.count; i++) {
        const struct hypernode *hypernode = index->selecting.items[i];

        if (exact && compare_hypernodes(exact, hypernode) <= 0)
            break;
        for (size_t at = 0; at < hypernode->member_count; at++) {
            const struct member *member = &hypernode->members[at];

            if (member->is_node && !member->name && selects(member, node, labels))
                return hypernode;
        }
    }
    return exact;
}

void hypernode_write_path(const struct hypernode *hypernode, struct place *path)
{
    for (; hypernode && hypernode->level >= 0; hypernode = hypernode->parent)
        path[hypernode->level].name = hypernode->name;
}

const char *hypernode_root(const struct hypernode *hypernode)
{
    while (hypernode->parent && hypernode->parent->level >= 0)
        hypernode = hypernode->parent;
    return hypernode->name;
}
