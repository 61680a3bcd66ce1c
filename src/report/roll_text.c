/* The roll for a terminal. */
#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "model/cluster.h"
#include "report/phrases.h"
#include "report/roll.h"

struct row {
    struct grid *grid;
    struct arena *arena;
    const struct roll_entry *entry;
    int64_t now;
};

/* A tilde marks an estimate. */
static const char *start_of(const struct row *row)
{
    const struct roll_entry *entry = row->entry;
    const struct expected_start *expected = &entry->expected;

    if (!roll_entry_waits(entry) && !entry->started)
        return entry->said.decision == DECISION_ADMIT ? "now" : NULL;
    if (!roll_entry_waits(entry))
        return arena_printf(row->arena, "%s ago",
                            phrase_duration(row->arena, row->now - entry->started));
    if (expected->certainty == START_UNKNOWN && entry->said.decision == DECISION_PREEMPT)
        return "next";
    if (expected->certainty == START_UNKNOWN)
        return expected->place ? "unknown" : NULL;
    if (expected->certainty == START_PROMISE || expected->time <= row->now)
        return phrase_until(row->arena, expected->time, row->now);
    return arena_printf(row->arena, "in ~%s",
                        phrase_duration(row->arena, expected->time - row->now));
}

static void add_wide_cells(const struct row *row)
{
    const struct roll_entry *entry = row->entry;
    struct arena *arena = row->arena;

    grid_add(row->grid, INK_PLAIN, arena_printf(arena, "%d", entry->gang->facts.minimum));
    grid_add(row->grid, INK_PLAIN, arena_printf(arena, "%d", entry->gang->facts.priority));
    grid_add(row->grid, INK_PLAIN, entry->limit ? phrase_duration(arena, entry->limit) : NULL);
    grid_add(row->grid, INK_PLAIN, entry->ends ? phrase_until(arena, entry->ends, row->now) : NULL);
    grid_add(row->grid, INK_PLAIN, entry->said.message);
}

static void add_cells(const struct row *row)
{
    const struct roll_entry *entry = row->entry;
    const struct gang_facts *facts = &entry->gang->facts;
    int size = entry->pods > facts->minimum || entry->placed ? entry->pods : facts->minimum;
    enum ink ink = roll_entry_ink(entry);

    grid_add(row->grid, INK_BOLD, facts->name);
    grid_add(row->grid, INK_PLAIN, roll_entry_queue(entry));
    grid_add(row->grid, ink, roll_entry_state(entry));
    grid_add(row->grid, INK_PLAIN, arena_printf(row->arena, "%d/%d", entry->placed, size));
    grid_add(row->grid, INK_PLAIN, arena_printf(row->arena, "%" PRId64, entry->gpus));
    grid_add(row->grid, INK_PLAIN, phrase_duration(row->arena, row->now - entry->queued));
    grid_add(row->grid, entry->said.reason ? ink : INK_PLAIN, reason_name(entry->said.reason));
    grid_add(row->grid, INK_PLAIN, start_of(row));
    grid_add(row->grid, INK_PLAIN, entry->placement);
}

static void add_headings(struct grid *grid, struct roll_style style)
{
    static const char *const usual[] = {"NAME", "QUEUE",  "STATE", "PODS",      "GPUS",
                                        "AGE",  "REASON", "START", "PLACEMENT", NULL};
    static const char *const wide[] = {"MINIMUM", "PRIORITY", "LIMIT", "ENDS", "MESSAGE", NULL};

    if (style.shows_namespace)
        grid_add(grid, INK_FAINT, "NAMESPACE");
    for (const char *const *heading = usual; *heading; heading++)
        grid_add(grid, INK_FAINT, *heading);
    if (style.is_wide)
        grid_add_headings(grid, wide);
    else
        grid_end_row(grid);
}

static void write_gangs(struct buffer *out, const struct roll *roll, struct roll_style style)
{
    struct grid grid = {.has_colour = style.has_colour};
    struct row row = {.grid = &grid, .arena = arena_create(), .now = roll->now};

    add_headings(&grid, style);
    for (size_t i = 0; i < roll->entry_count; i++) {
        row.entry = &roll->entries[i];
        if (style.shows_namespace)
            grid_add(&grid, INK_PLAIN, row.entry->gang->facts.namespace);
        add_cells(&row);
        if (style.is_wide)
            add_wide_cells(&row);
        grid_end_row(&grid);
        arena_reset(row.arena);
    }
    grid_finish(&grid, out);
    arena_destroy(row.arena);
}

static const char *note_on(struct arena *arena, const struct queue_view *queue,
                           const struct queue_use *use)
{
    if (queue->problem)
        return queue->problem;
    if (use->share < 0 || use->used <= use->share)
        return NULL;
    return arena_printf(arena, "borrows %s",
                        phrase_amount(arena, use->resource, use->used - use->share));
}

static void add_use(struct grid *grid, struct arena *arena, const struct queue_view *queue,
                    const struct queue_use *use)
{
    const int64_t amounts[] = {use->used, use->share, use->guarantee, use->ceiling};

    grid_add(grid, INK_BOLD, queue->name);
    grid_add(grid, INK_PLAIN,
             use->flavor ? arena_printf(arena, "%s (%s)", use->resource, use->flavor)
                         : use->resource);
    for (size_t i = 0; i < ARRAY_LEN(amounts); i++)
        grid_add(grid, INK_PLAIN, phrase_amount(arena, use->resource, amounts[i]));
    grid_add(grid, queue->problem ? INK_BAD : INK_PLAIN, note_on(arena, queue, use));
    grid_end_row(grid);
}

/* Every queue has a share of everything. One that is unused is shown only of devices. */
static bool is_worth_a_row(const struct queue_use *use)
{
    if (strcmp(use->resource, RESOURCE_PODS) == 0)
        return use->ceiling >= 0;
    return use->used > 0 || use->guarantee > 0 || use->ceiling >= 0 ||
           (use->share > 0 && strchr(use->resource, '/'));
}

void roll_write_queues(struct buffer *out, struct grid grid, const struct queue_view *queues,
                       size_t count)
{
    static const char *const headings[] = {"QUEUE",     "RESOURCE", "USED", "SHARE",
                                           "GUARANTEE", "CEILING",  "NOTE", NULL};
    static const struct queue_use nothing = {NULL, "", -1, -1, -1, -1};
    struct arena *arena = arena_create();

    grid_add_headings(&grid, headings);
    for (const struct queue_view *queue = queues; queue < queues + count; queue++) {
        size_t before = grid.cells.count;

        for (size_t i = 0; i < queue->use_count; i++) {
            if (is_worth_a_row(&queue->uses[i]))
                add_use(&grid, arena, queue, &queue->uses[i]);
        }
        if (grid.cells.count == before && (queue->problem || count == 1))
            add_use(&grid, arena, queue, &nothing);
    }
    grid_finish(&grid, out);
    arena_destroy(arena);
}

void roll_write_text(struct buffer *out, const struct roll *roll, struct roll_style style)
{
    if (roll->entry_count > 0)
        write_gangs(out, roll, style);
    if (roll->entry_count > 0 && roll->queue_count > 0)
        buffer_add(out, "\n");
    if (roll->queue_count > 0)
        roll_write_queues(out, (struct grid){.has_colour = style.has_colour}, roll->queues,
                          roll->queue_count);
}
