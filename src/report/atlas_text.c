/* The atlas for a person: a line for each domain, and then the flaws. */
#include <math.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/escape.h"
#include "base/number.h"
#include "base/text.h"
#include "report/atlas.h"
#include "report/flaws.h"

enum {
    BAR_WIDTH = 8,
    NAMES_MAX = 6,
};

struct row {
    const char *label; /* Escaped, with the branches before it. */
    struct gpu_stock stock;
    const struct node *node; /* NULL for a wider domain. */
};

struct drawing {
    const struct atlas *atlas;
    int deepest;
    struct list rows;
};

static void add_row(struct drawing *drawing, const char *branch, int level,
                    const struct domain *domain)
{
    const struct topology *topology = drawing->atlas->topology;
    struct row *row = arena_alloc(drawing->atlas->arena, 1, sizeof(*row));
    struct buffer label = {0};

    buffer_add(&label, branch);
    if (level == topology->node_level) {
        row->node = topology->nodes[domain->nodes[0]];
    } else if (level != CLUSTER_LEVEL) {
        escape_terminal(&label, topology->levels[level].name);
        buffer_add(&label, " ");
    }
    escape_terminal(&label, domain->name ? domain->name : "(none)");
    row->label = buffer_finish(&label, drawing->atlas->arena);
    row->stock = atlas_stock(drawing->atlas, domain);
    list_add(&drawing->rows, row);
}

/* A nameless domain holds only one narrower one, which takes its place. */
static const struct domain *named_within(const struct atlas *atlas, int *level,
                                         const struct domain *domain, int deepest)
{
    while (!domain->name) {
        int below = 0;
        struct list children = atlas_children(atlas, *level, domain, &below);

        if (below > deepest || children.count != 1)
            break;
        domain = children.items[0];
        *level = below;
    }
    return domain;
}

static void add_children(struct drawing *drawing, const char *indent, int level,
                         const struct domain *domain)
{
    const struct atlas *atlas = drawing->atlas;
    int below = 0;

    if (level == atlas->topology->node_level)
        return;

    struct list children = atlas_children(atlas, level, domain, &below);

    for (size_t i = 0; i < children.count && below <= drawing->deepest; i++) {
        bool is_last = i + 1 == children.count;
        int at = below;
        const struct domain *child = named_within(atlas, &at, children.items[i], drawing->deepest);

        add_row(drawing, arena_printf(atlas->arena, "%s%s", indent, is_last ? "└─ " : "├─ "), at,
                child);
        add_children(drawing, arena_printf(atlas->arena, "%s%s", indent, is_last ? "   " : "│  "),
                     at, child);
    }
}

static void add_cliques(struct drawing *drawing)
{
    const struct topology *topology = drawing->atlas->topology;
    int level = topology->clique_level;

    for (int i = 0; level != NO_LEVEL && i < topology->levels[level].domain_count; i++) {
        if (topology->levels[level].domains[i].name)
            add_row(drawing, "", level, &topology->levels[level].domains[i]);
    }
}

static int width_of(const char *text)
{
    int width = 0;

    for (; *text; text++)
        width += ((unsigned char)*text & 0xC0) != 0x80;
    return width;
}

/* Only a domain with all its GPUs free has a full bar, and only one with none an empty bar. */
static void write_bar(struct buffer *out, struct gpu_stock stock)
{
    int64_t full = stock.gpus ? lround(BAR_WIDTH * (double)stock.free / (double)stock.gpus) : 0;

    full = max64(min64(full, BAR_WIDTH - (stock.free < stock.gpus)), stock.free > 0);
    for (int i = 0; i < BAR_WIDTH; i++)
        buffer_add(out, i < full ? "█" : "░");
}

static void write_node_notes(struct buffer *out, const struct node *node)
{
    const struct nvlinks *links = &node->facts.nvlinks;

    if (atlas_outage(node))
        buffer_printf(out, "  %s", atlas_outage(node));
    if (links->widest == 1)
        buffer_add(out, "  no nvlink");
    for (size_t i = 0; i < links->count && links->widest > 1; i++)
        buffer_printf(out, "%s%zu", i ? "+" : "  nvlink ", links->groups[i].count);
    if (node->facts.clique) {
        buffer_add(out, "  clique ");
        escape_terminal(out, node->facts.clique);
    }
}

static void write_row(struct buffer *out, const struct row *row, int label_width)
{
    struct gpu_stock stock = row->stock;

    buffer_printf(out, "%s%*s  %6lld %6lld  ", row->label, label_width - width_of(row->label), "",
                  (long long)stock.free, (long long)stock.gpus);
    write_bar(out, stock);
    if (row->node)
        write_node_notes(out, row->node);
    else
        buffer_printf(out, "  %d of %d node%s idle", stock.idle_nodes, stock.nodes,
                      plural(stock.nodes));
    if (!row->node && stock.offline > 0)
        buffer_printf(out, ", %lld GPU%s offline", (long long)stock.offline, plural(stock.offline));
    buffer_add(out, "\n");
}

static void write_rows(struct buffer *out, const struct list *rows)
{
    int label_width = 0;

    for (size_t i = 0; i < rows->count; i++)
        label_width = (int)max64(label_width, width_of(((struct row *)rows->items[i])->label));
    buffer_printf(out, "%-*s  %6s %6s\n", label_width, "DOMAIN", "FREE", "GPUS");
    for (size_t i = 0; i < rows->count; i++)
        write_row(out, rows->items[i], label_width);
}

static void write_flaw(struct buffer *out, const struct flaw *flaw)
{
    buffer_add(out, "Problem: ");
    escape_terminal(out, flaw->message);
    for (size_t i = 0; i < flaw->nodes.count && i < NAMES_MAX; i++) {
        buffer_add(out, i ? ", " : "\n         on ");
        escape_terminal(out, ((const struct node *)flaw->nodes.items[i])->name);
    }
    if (flaw->nodes.count > NAMES_MAX)
        buffer_printf(out, " and %zu more", flaw->nodes.count - NAMES_MAX);
    buffer_add(out, "\n");
}

void atlas_write_text(struct buffer *out, const struct atlas *atlas, int deepest)
{
    const struct domain *root = atlas->topology->levels[CLUSTER_LEVEL].domains;
    struct drawing drawing = {.atlas = atlas, .deepest = deepest};
    int hidden = root->count - atlas_stock(atlas, root).nodes;

    if (root->count == 0) {
        buffer_add(out, "There are no nodes.\n");
        return;
    }
    add_row(&drawing, "", CLUSTER_LEVEL, root);
    add_children(&drawing, "", CLUSTER_LEVEL, root);
    add_cliques(&drawing);
    write_rows(out, &drawing.rows);
    list_free(&drawing.rows);
    if (hidden > 0 || atlas->flaws.count > 0)
        buffer_add(out, "\n");
    if (hidden > 0)
        buffer_printf(out, "Left out: %d node%s with no GPUs, which --all-nodes shows.\n", hidden,
                      plural(hidden));
    for (size_t i = 0; i < atlas->flaws.count; i++)
        write_flaw(out, atlas->flaws.items[i]);
}
