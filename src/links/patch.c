#include "links/patch.h"

#include <ctype.h>
#include <stdarg.h>
#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/json_writer.h"
#include "links/mesh.h"

#define SMALL_AND_DIGITS "abcdefghijklmnopqrstuvwxyz0123456789"

enum {
    LABEL_LENGTH_MAX = 63,
    NODE_LENGTH_MAX = 253,
};

static const char *const tier_keys[PATCH_TIERS_MAX] = {
    "muster.dev/rack",   "muster.dev/spine",  "muster.dev/tier-3", "muster.dev/tier-4",
    "muster.dev/tier-5", "muster.dev/tier-6", "muster.dev/tier-7",
};

struct node_patch *patch_add_node(struct patch *patch, const char *name)
{
    struct node_patch *node = arena_alloc(patch->arena, 1, sizeof(*node));

    node->name = name;
    list_add(&patch->nodes, node);
    return node;
}

void patch_note(struct patch *patch, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    list_add(&patch->notes, arena_vprintf(patch->arena, format, args));
    va_end(args);
}

void patch_free(struct patch *patch)
{
    list_free(&patch->nodes);
    list_free(&patch->notes);
}

static bool is_made_of(const char *text, const char *alphabet, size_t most)
{
    size_t length = strspn(text, alphabet);

    return length > 0 && length <= most && !text[length] && isalnum((unsigned char)text[0]) &&
           isalnum((unsigned char)text[length - 1]);
}

int patch_check_node(const char *name, struct error *err)
{
    if (is_made_of(name, SMALL_AND_DIGITS "-.", NODE_LENGTH_MAX) && !strstr(name, "..") &&
        !strstr(name, ".-") && !strstr(name, "-."))
        return 0;
    return error_set(err,
                     "\"%.100s\" cannot be a node's name, which has small letters and digits, "
                     "with - and . between them",
                     name);
}

int patch_check_label(const char *value, struct error *err)
{
    if (is_made_of(value, SMALL_AND_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZ-_.", LABEL_LENGTH_MAX))
        return 0;
    return error_set(err,
                     "\"%.100s\" cannot be a label's value, which has up to %d letters and "
                     "digits, with -, _ and . between them",
                     value, LABEL_LENGTH_MAX);
}

static void write_yaml_field(struct buffer *out, const char *indent, const char *key,
                             const char *value)
{
    buffer_printf(out, "%s%s: ", indent, key);
    /* Single quotes keep JSON readable. */
    if (strchr(value, '"') && !strchr(value, '\''))
        buffer_printf(out, "'%s'", value);
    else
        escape_json(out, value);
    buffer_add(out, "\n");
}

static void write_yaml_node(struct buffer *out, const struct node_patch *node)
{
    buffer_add(out, node->name ? "apiVersion: v1\nkind: Node\nmetadata:\n" : "metadata:\n");
    if (node->name)
        write_yaml_field(out, "  ", "name", node->name);
    if (node->tiers) {
        buffer_add(out, "  labels:\n");
        for (int tier = 0; tier < PATCH_TIERS_MAX; tier++) {
            if (node->tiers[tier])
                write_yaml_field(out, "    ", tier_keys[tier], node->tiers[tier]);
        }
    }
    if (node->nvlink_groups) {
        buffer_add(out, "  annotations:\n");
        write_yaml_field(out, "    ", NVLINK_GROUPS_KEY, node->nvlink_groups);
    }
}

void patch_write_yaml(struct buffer *out, const struct patch *patch)
{
    for (size_t i = 0; i < patch->nodes.count; i++) {
        if (i > 0)
            buffer_add(out, "---\n");
        write_yaml_node(out, patch->nodes.items[i]);
    }
}

void node_patch_write_json(struct buffer *out, const struct node_patch *node)
{
    struct json_writer json = {.out = out};

    json_open_object(&json, NULL);
    if (node->name) {
        json_write_string(&json, "apiVersion", "v1");
        json_write_string(&json, "kind", "Node");
    }
    json_open_object(&json, "metadata");
    if (node->name)
        json_write_string(&json, "name", node->name);
    if (node->tiers) {
        json_open_object(&json, "labels");
        for (int tier = 0; tier < PATCH_TIERS_MAX; tier++) {
            if (node->tiers[tier])
                json_write_string(&json, tier_keys[tier], node->tiers[tier]);
        }
        json_close_object(&json);
    }
    if (node->nvlink_groups) {
        json_open_object(&json, "annotations");
        json_write_string(&json, NVLINK_GROUPS_KEY, node->nvlink_groups);
        json_close_object(&json);
    }
    json_close_object(&json);
    json_close_object(&json);
}

void patch_write_json(struct buffer *out, const struct patch *patch)
{
    bool is_list = patch->nodes.count != 1;

    if (is_list)
        buffer_add(out, "{\"apiVersion\":\"v1\",\"kind\":\"List\",\"items\":[\n");
    for (size_t i = 0; i < patch->nodes.count; i++) {
        node_patch_write_json(out, patch->nodes.items[i]);
        buffer_add(out, i + 1 < patch->nodes.count ? ",\n" : "\n");
    }
    if (is_list)
        buffer_add(out, "]}\n");
}
