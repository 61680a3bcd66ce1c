/* muster topology import: other tools' descriptions of a topology, as a patch for the nodes. */
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/map.h"
#include "cli/commands.h"
#include "cli/world/inputs.h"
#include "links/hostlist.h"
#include "links/matrix.h"
#include "links/patch.h"
#include "links/slurm.h"
#include "links/slurm_conf.h"

enum {
    IMPORT_MAX_MIB = 16
};

static const struct flag flags[] = {
    {"node", 0, "NAME", "The nodes to patch, such as gpu[01-08]; repeatable"},
    {"uuids", 0, "FILE", "Name the GPUs by UUID, from the output of nvidia-smi -L"},
    {"output", 'o', "yaml|json", "How to print the patch (yaml)"},
};

struct import {
    struct patch patch;
    struct list names;  /* From --node, each once. */
    const char *uuids;  /* The path, or NULL. */
    struct buffer text; /* The file that was read last. */
};

static int read_names(struct import *import, const struct list *given, struct error *err)
{
    struct list all = {0};
    struct map seen = {0};
    size_t used = 0;
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < given->count; i++)
        rc = hostlist_expand(import->patch.arena, given->items[i], &all, &used, err);
    for (size_t i = 0; rc == 0 && i < all.count; i++) {
        rc = patch_check_node(all.items[i], err);
        if (!map_put(&seen, all.items[i], all.items[i]))
            list_add(&import->names, all.items[i]);
    }
    if (rc == 0 && given->count > 0 && all.count == 0)
        rc = error_set(err, "the name is empty");
    map_clear(&seen, NULL);
    list_free(&all);
    return rc < 0 ? error_wrap(err, "--node") : 0;
}

static int read_text(struct import *import, const char *path, struct error *err)
{
    buffer_clear(&import->text);
    if (inputs_read_file(path, IMPORT_MAX_MIB, &import->text, err) < 0)
        return -1;
    if (strlen(buffer_text(&import->text)) != import->text.length)
        return error_set(err, "%s: it is binary or UTF-16; save it as UTF-8", inputs_name(path));
    return 0;
}

static int name_gpus(struct import *import, struct matrix *matrix, struct error *err)
{
    if (!import->uuids) {
        patch_note(&import->patch,
                   "GPU0 is taken to be the device gpu-0, and so on; where the "
                   "driver's minor numbers differ from that, use --uuids or muster agent");
        return 0;
    }
    if (import->names.count > 1)
        return error_set(err, "--uuids: UUIDs belong to one node, but --node names several");
    if (read_text(import, import->uuids, err) < 0)
        return -1;
    if (matrix_read_uuids(import->patch.arena, buffer_text(&import->text), import->text.length,
                          matrix, err) < 0)
        return error_wrap(err, "%s", inputs_name(import->uuids));
    return 0;
}

static int import_matrix(struct import *import, const char *path, struct error *err)
{
    struct patch *patch = &import->patch;
    struct matrix matrix = {0};
    struct buffer out = {0};

    if (matrix_read(patch->arena, buffer_text(&import->text), import->text.length, &matrix, err) <
        0)
        return error_wrap(err, "%s", inputs_name(path));
    if (name_gpus(import, &matrix, err) < 0)
        return -1;
    if (matrix.indirect_pairs > 0)
        patch_note(patch, "%d of the pairs of GPUs within a group are linked only through others",
                   matrix.indirect_pairs);
    mesh_write(&out, &matrix.mesh);

    const char *groups = buffer_finish(&out, patch->arena);

    for (size_t i = 0; i < import->names.count; i++)
        patch_add_node(patch, import->names.items[i])->nvlink_groups = groups;
    if (import->names.count == 0) {
        patch_add_node(patch, NULL)->nvlink_groups = groups;
        patch_note(patch, "without --node, this is for kubectl patch node NAME --patch-file FILE");
    }
    return 0;
}

static int keep_named_nodes(struct import *import, struct error *err)
{
    struct list *nodes = &import->patch.nodes;
    struct map by_name = {0};
    int rc = 0;

    for (struct node_patch *node; (node = list_pop(nodes));)
        map_put(&by_name, node->name, node);
    for (size_t i = 0; rc == 0 && i < import->names.count; i++) {
        const char *name = import->names.items[i];
        struct node_patch *node = map_get(&by_name, name);

        if (node)
            list_add(nodes, node);
        else
            rc = error_set(err, "it does not list the node %s", name);
    }
    map_clear(&by_name, NULL);
    return rc;
}

static int import_file(struct import *import, const char *path, struct error *err)
{
    const struct buffer *text = &import->text;

    if (read_text(import, path, err) < 0)
        return -1;
    if (!slurm_conf_recognize(buffer_text(text), text->length))
        return import_matrix(import, path, err);
    if (import->uuids)
        return error_set(err, "--uuids goes with the output of nvidia-smi, not with topology.conf");
    if (slurm_import(&import->patch, buffer_text(text), text->length, err) < 0 ||
        (import->names.count > 0 && keep_named_nodes(import, err) < 0))
        return error_wrap(err, "%s", inputs_name(path));
    patch_note(&import->patch, "kubectl apply creates a node that the cluster lacks; kubectl get "
                               "-f FILE checks the names first");
    return 0;
}

static enum exit_status print_patch(const struct patch *patch, bool as_json, struct error *err)
{
    struct buffer out = {0};

    for (size_t i = 0; i < patch->notes.count; i++) {
        buffer_add(&out, "muster: note: ");
        escape_terminal(&out, patch->notes.items[i]);
        buffer_add(&out, "\n");
    }
    (void)fputs(buffer_text(&out), stderr);
    buffer_clear(&out);
    if (as_json)
        patch_write_json(&out, patch);
    else
        patch_write_yaml(&out, patch);
    return command_print(&out, err);
}

static enum exit_status run_import(const struct arguments *arguments, struct error *err)
{
    struct import import = {
        .patch = {.arena = arena_create()},
        .uuids = argument_value(arguments, "uuids", NULL),
    };
    int format = argument_choice(arguments, "output", err);
    enum exit_status status = EXIT_BAD_INPUT;

    if (format >= 0 && read_names(&import, argument_values(arguments, "node"), err) == 0 &&
        import_file(&import, arguments->operands.items[0], err) == 0)
        status = print_patch(&import.patch, format == 1, err);
    buffer_free(&import.text);
    list_free(&import.names);
    patch_free(&import.patch);
    arena_destroy(import.patch.arena);
    return status;
}

const struct command topology_import_command = {
    .name = "topology import",
    .summary = "Turn nvidia-smi topo -m or Slurm's topology.conf into a patch for nodes.",
    .flags = flags,
    .flag_count = ARRAY_LEN(flags),
    .operands = "FILE",
    .operands_min = 1,
    .operands_max = 1,
    .run = run_import,
};
