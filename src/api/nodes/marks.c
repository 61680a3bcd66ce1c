#include "api/nodes/marks.h"

#include <string.h>

#include "api/gangs/status.h"
#include "api/nodes/nodes.h"
#include "base/alloc.h"
#include "base/buffer.h"
#include "base/json.h"
#include "base/json_writer.h"

#define ANNOTATION_HELD_BY NOTE_PREFIX "held-by"
#define ANNOTATION_HELD_MARKS NOTE_PREFIX "held-marks"

static const char *const opt_outs[] = {
    "cluster-autoscaler.kubernetes.io/scale-down-disabled",
    "karpenter.sh/do-not-disrupt",
};

#define ALL_OPT_OUTS ((1U << ARRAY_LEN(opt_outs)) - 1)

static bool is_text(const struct json *value, const char *text)
{
    return json_string(value) && strcmp(json_string(value), text) == 0;
}

static void read_taints(const struct reading *reading, struct node_marks *marks)
{
    const struct json *taints = json_get(reading->spec, "taints");
    struct buffer others = {0};

    for (const struct json *one = json_first(taints); one; one = json_next(one)) {
        if (is_text(json_get(one, "key"), TAINT_HELD)) {
            marks->tainted = true;
            continue;
        }
        buffer_add(&others, others.length ? "," : "");
        json_print(&others, one);
    }
    marks->other_taints = buffer_finish(&others, reading->record->arena);
}

struct node_marks marks_read(const struct reading *reading)
{
    const struct json *annotations = reading->annotations;
    const char *added = json_string(json_get(annotations, ANNOTATION_HELD_MARKS));
    struct node_marks marks = {
        .held_by = reading_intern(reading, json_string(json_get(annotations, ANNOTATION_HELD_BY))),
    };

    for (size_t i = 0; i < ARRAY_LEN(opt_outs); i++) {
        const struct json *value = json_get(annotations, opt_outs[i]);

        if (value)
            marks.present |= 1U << i;
        /* One that an operator has changed since is theirs. */
        if (added && strstr(added, opt_outs[i]) && is_text(value, "true"))
            marks.own |= 1U << i;
    }
    read_taints(reading, &marks);
    return marks;
}

const struct map *store_marked_nodes(const struct store *store)
{
    return &store->marked_nodes;
}

/* Returns the node, unless it has gone or another installation has marked it. */
static const struct node_record *find_node(const struct store *store, const char *name,
                                           const char *owner)
{
    const struct node_record *node = record_find(store, KIND_NODE, NULL, name);

    return node && (!node->marks.held_by || strcmp(node->marks.held_by, owner) == 0) ? node : NULL;
}

static enum marking marking_of(const struct node_marks *marks)
{
    if (marks->tainted)
        return MARKING_TAINTED;
    return marks->held_by ? MARKING_KEPT : MARKING_NONE;
}

enum marking marks_find(const struct store *store, const char *name, const char *owner)
{
    const struct node_record *node = find_node(store, name, owner);

    return node ? marking_of(&node->marks) : MARKING_NONE;
}

/* With no `owner` it takes the marks off. */
static void write_annotations(struct json_writer *json, const struct node_marks *marks,
                              const char *owner)
{
    struct buffer added = {0};

    json_open_object(json, "annotations");
    for (size_t i = 0; i < ARRAY_LEN(opt_outs); i++) {
        if (marks->present & ~marks->own & 1U << i)
            continue;
        json_write_string(json, opt_outs[i], owner ? "true" : NULL);
        buffer_printf(&added, "%s%s", added.length ? "," : "", opt_outs[i]);
    }
    json_write_string(json, ANNOTATION_HELD_BY, owner);
    json_write_string(json, ANNOTATION_HELD_MARKS, owner ? buffer_text(&added) : NULL);
    json_close_object(json);
    buffer_free(&added);
}

/* A patch replaces the whole list. */
static void write_taints(struct json_writer *json, const struct node_marks *marks, bool tainted)
{
    json_open_object(json, "spec");
    json_open_array(json, "taints");
    if (*marks->other_taints)
        json_write_raw(json, NULL, marks->other_taints);
    if (tainted) {
        json_open_object(json, NULL);
        json_write_string(json, "key", TAINT_HELD);
        json_write_string(json, "effect", "NoSchedule");
        json_close_object(json);
    }
    json_close_array(json);
    json_close_object(json);
}

static bool is_marked_as(const struct node_marks *marks, enum marking wanted)
{
    return marking_of(marks) == wanted &&
           (wanted == MARKING_NONE || (marks->held_by && marks->present == ALL_OPT_OUTS));
}

bool marks_patch(struct arena *arena, const struct store *store, const char *name,
                 const char *owner, enum marking wanted, struct patch *patch)
{
    const struct node_record *node = find_node(store, name, owner);
    struct buffer body = {0};
    struct json_writer json = {.out = &body};

    if (!node || is_marked_as(&node->marks, wanted))
        return false;
    patch_open(&json, &node->record);
    json_write_string(&json, "resourceVersion", node->record.version);
    write_annotations(&json, &node->marks, wanted == MARKING_NONE ? NULL : owner);
    json_close_object(&json);
    if (node->marks.tainted != (wanted == MARKING_TAINTED))
        write_taints(&json, &node->marks, wanted == MARKING_TAINTED);
    patch_close(arena, &json, &node->record, patch);
    return true;
}

void marks_write_removal(struct buffer *out, const struct store *store, const char *name)
{
    const struct node_record *node = record_find(store, KIND_NODE, NULL, name);

    buffer_printf(
        out, "kubectl annotate node %s " ANNOTATION_HELD_BY "- " ANNOTATION_HELD_MARKS "-", name);
    for (size_t i = 0; i < ARRAY_LEN(opt_outs); i++) {
        if (node->marks.own & 1U << i)
            buffer_printf(out, " %s-", opt_outs[i]);
    }
    if (node->marks.tainted)
        buffer_printf(out, " && kubectl taint node %s " TAINT_HELD "-", name);
}
