/* A brief for a terminal: where the gang stands, and then one section for each thing that there
 * is something to say about. */
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/text.h"
#include "model/cluster.h"
#include "report/brief.h"
#include "report/phrases.h"

enum {
    INDENT = 2,
    ROWS_MAX = 10,
};

struct page {
    struct buffer *out;
    const struct brief *brief;
    struct arena *arena;
    int64_t now;
    struct grid grid;
};

/* Adds a cell to the section's table. */
__attribute__((format(printf, 2, 3))) static void cell(struct page *page, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    grid_add(&page->grid, INK_PLAIN, arena_vprintf(page->arena, format, arguments));
    va_end(arguments);
}

static void add_fact(struct page *page, const char *label, const char *text)
{
    grid_add(&page->grid, INK_FAINT, label);
    grid_add(&page->grid, INK_PLAIN, text);
    grid_end_row(&page->grid);
}

static void write_line(struct page *page, enum ink ink, const char *text)
{
    buffer_printf(page->out, "%*s", INDENT, "");
    ink_write(page->out, page->grid.has_colour, ink, text);
    buffer_add(page->out, "\n");
}

static void begin_section(struct page *page, const char *title)
{
    buffer_add(page->out, "\n");
    ink_write(page->out, page->grid.has_colour, INK_BOLD, title);
    buffer_add(page->out, "\n");
}

/* Ends a table of which at most ROWS_MAX of `count` rows were added. */
static void end_table(struct page *page, size_t count)
{
    grid_finish(&page->grid, page->out);
    if (count > ROWS_MAX)
        write_line(page, INK_FAINT,
                   arena_printf(page->arena, "and %zu more; -o json has all", count - ROWS_MAX));
}

static const char *expected_start(const struct page *page, const struct roll_entry *entry)
{
    const struct expected_start *expected = &entry->expected;

    if (expected->certainty == START_UNKNOWN)
        return entry->said.decision == DECISION_PREEMPT ? "once others have made way" : "unknown";
    return arena_printf(page->arena, "%s, %s", phrase_time(page->arena, expected->time, page->now),
                        expected->certainty == START_PROMISE ? "a promise" : "an estimate");
}

static void add_times(struct page *page)
{
    const struct roll_entry *entry = &page->brief->entry;

    if (roll_entry_waits(entry)) {
        add_fact(page, "Waiting since", phrase_time(page->arena, entry->queued, page->now));
        add_fact(page, "Expected start", expected_start(page, entry));
    } else if (entry->started) {
        add_fact(page, "Started", phrase_time(page->arena, entry->started, page->now));
    }
    if (entry->limit)
        add_fact(page, "Time limit", phrase_duration(page->arena, entry->limit));
    if (entry->ends)
        add_fact(page, "Ends by", phrase_time(page->arena, entry->ends, page->now));
}

static void add_size(struct page *page)
{
    const struct brief *brief = page->brief;
    int minimum = brief->entry.gang->facts.minimum;

    for (size_t i = 0; i < brief->kinds.count && i < ROWS_MAX; i++) {
        const struct member_kind *kind = brief->kinds.items[i];

        add_fact(page, i ? " " : "Pods",
                 arena_printf(page->arena, "%d %s%swith %s%s", kind->count,
                              kind->role ? kind->role : "", kind->role ? " " : "", kind->requests,
                              kind->count > 1 ? " each" : ""));
    }
    add_fact(page, "Minimum", arena_printf(page->arena, "%d pod%s", minimum, plural(minimum)));
}

static void add_held_room(struct page *page)
{
    const struct reservation *held = &page->brief->held;
    const struct gang_facts *holder = &held->gang->facts;
    bool is_own = held->gang == page->brief->entry.gang;

    add_fact(page, "Held room",
             arena_printf(page->arena, "on %zu node%s, for %s%s%s", held->node_count,
                          plural((int64_t)held->node_count),
                          is_own ? "this gang" : holder->namespace, is_own ? "" : "/",
                          is_own ? "" : holder->name));
}

static void write_standing(struct page *page)
{
    const struct roll_entry *entry = &page->brief->entry;
    const struct gang_facts *facts = &entry->gang->facts;
    bool has_reason = roll_entry_waits(entry) && entry->said.reason;

    ink_write(page->out, page->grid.has_colour, INK_BOLD,
              arena_printf(page->arena, "%s/%s: ", facts->namespace, facts->name));
    ink_write(page->out, page->grid.has_colour, roll_entry_ink(entry),
              arena_printf(page->arena, has_reason ? "%s (%s)" : "%s%.0s", roll_entry_state(entry),
                           reason_name(entry->said.reason)));
    buffer_add(page->out, "\n");
    write_line(page, INK_PLAIN, entry->said.message);
    buffer_add(page->out, "\n");
    add_fact(
        page, "Queue",
        arena_printf(page->arena, "%s, priority %d", roll_entry_queue(entry), facts->priority));
    add_size(page);
    add_times(page);
    if (page->brief->held.gang)
        add_held_room(page);
    for (size_t i = 0; i < facts->warning_count; i++)
        add_fact(page, "Warning", facts->warnings[i]);
    end_table(page, 0);
}

static void write_placement(struct page *page)
{
    const struct brief *brief = page->brief;
    const struct list *pods = &brief->placed;
    size_t rows = 0;

    begin_section(page, "Where it is");
    if (brief->crossing)
        write_line(page, INK_PLAIN, arena_printf(page->arena, "It %s.", brief->crossing));
    if (brief->why_crossed)
        write_line(page, INK_PLAIN, arena_printf(page->arena, "Why: %s.", brief->why_crossed));
    for (size_t first = 0, end = 0; first < pods->count; first = end) {
        const struct pod *pod = pods->items[first];

        while (end < pods->count && brief_node_of(pods->items[end]) == brief_node_of(pod))
            end++;
        if (rows++ >= ROWS_MAX)
            continue;
        cell(page, "%s", brief_node_of(pod));
        if (end - first == 1)
            cell(page, "%s", pod->facts.name);
        else
            cell(page, "%s and %zu more", pod->facts.name, end - first - 1);
        grid_end_row(&page->grid);
    }
    end_table(page, rows);
}

static void write_supply(struct page *page, const struct inquiry *inquiry)
{
    static const char *const headings[] = {"RESOURCE", "NEEDS", "FREE", "TOTAL", "MISSING", NULL};

    begin_section(page, "What it needs, of the nodes that it may use");
    grid_add_headings(&page->grid, headings);
    for (size_t i = 0; i < inquiry->supply_count; i++) {
        const struct supply_line *line = &inquiry->supply[i];
        int64_t missing = line->wanted > line->free ? line->wanted - line->free : -1;

        if (missing < 0 && strcmp(line->resource, RESOURCE_PODS) == 0)
            continue;
        cell(page, "%s", line->resource);
        cell(page, "%s", phrase_amount(page->arena, line->resource, line->wanted));
        cell(page, "%s", phrase_amount(page->arena, line->resource, line->free));
        cell(page, "%s", phrase_amount(page->arena, line->resource, line->total));
        grid_add(&page->grid, missing < 0 ? INK_PLAIN : INK_BAD,
                 phrase_amount(page->arena, line->resource, missing));
        grid_end_row(&page->grid);
    }
    end_table(page, 0);
}

static void write_sieve(struct page *page, const struct inquiry *inquiry, const struct sieve *sieve)
{
    const char *requests = phrase_requests(page->arena, &sieve->requests);

    begin_section(page, arena_printf(page->arena, "Nodes for a pod with %s", requests));
    if (inquiry->node_count == 0) {
        write_line(page, INK_BAD,
                   arena_printf(page->arena, "There are no nodes. It needs room for %d such pod%s.",
                                sieve->needed, plural(sieve->needed)));
        return;
    }
    cell(page, "%d", inquiry->node_count);
    cell(page, "in the cluster");
    grid_end_row(&page->grid);
    for (size_t i = 0; i < sieve->ruling_count && i < ROWS_MAX; i++) {
        cell(page, "%d", sieve->rulings[i].nodes);
        cell(page, "ruled out by %s", sieve->rulings[i].cause);
        grid_end_row(&page->grid);
    }
    cell(page, "%d", sieve->open_nodes);
    cell(page, "left, with room for %d; it needs %d", sieve->room, sieve->needed);
    grid_end_row(&page->grid);
    end_table(page, sieve->ruling_count);
}

static const char *lack_of(const struct page *page, const struct sieve *sieve, int room)
{
    int pods = sieve->needed - room;

    if (pods <= 0)
        return NULL;
    return arena_printf(page->arena, "room for %d pod%s", pods, plural(pods));
}

static void write_domains(struct page *page, const struct inquiry *inquiry)
{
    static const char *const headings[] = {"LEVEL", "BEST",          "HAS ROOM FOR",
                                           "LACKS", "MOST IF EMPTY", NULL};

    begin_section(page, "The best domains");
    grid_add_headings(&page->grid, headings);
    for (size_t i = 0; i < inquiry->domain_count; i++) {
        const struct best_domain *best = &inquiry->domains[i];

        cell(page, "%s%s", best->level, best->is_required ? " (required)" : "");
        cell(page, "%s", best->name);
        cell(page, "%d pod%s", best->room, plural(best->room));
        grid_add(&page->grid, INK_PLAIN, lack_of(page, &inquiry->sieves[0], best->room));
        cell(page, "%d", best->room_if_empty);
        grid_end_row(&page->grid);
    }
    end_table(page, 0);
}

static void write_occupants(struct page *page, const struct inquiry *inquiry)
{
    static const char *const headings[] = {"NAME", "HOLDS", "UNTIL", NULL};

    begin_section(page, arena_printf(page->arena, "Who has the room %s", inquiry->where));
    grid_add_headings(&page->grid, headings);
    for (size_t i = 0; i < inquiry->occupant_count && i < ROWS_MAX; i++) {
        const struct occupant *one = &inquiry->occupants[i];

        cell(page, "%s%s/%s", one->gang ? "" : "pod ", one->namespace, one->name);
        cell(page, "%s %s", phrase_amount(page->arena, inquiry->resource, one->amount),
             inquiry->resource);
        cell(page, "%s%s",
             one->until ? phrase_time(page->arena, one->until, page->now) : "no time limit",
             one->until && !one->is_sure ? ", an estimate" : "");
        grid_end_row(&page->grid);
    }
    end_table(page, inquiry->occupant_count);
}

static void write_inquiry(struct page *page, const struct inquiry *inquiry)
{
    write_supply(page, inquiry);
    for (size_t i = 0; i < inquiry->sieve_count; i++)
        write_sieve(page, inquiry, &inquiry->sieves[i]);
    if (inquiry->domain_count > 0)
        write_domains(page, inquiry);
    if (inquiry->occupant_count > 0)
        write_occupants(page, inquiry);
}

static void write_ahead(struct page *page, const struct list *ahead)
{
    static const char *const headings[] = {"NAME", "QUEUE", "PRIORITY", "GPUS", "START", NULL};

    begin_section(page, "Who is ahead");
    grid_add_headings(&page->grid, headings);
    for (size_t i = 0; i < ahead->count && i < ROWS_MAX; i++) {
        const struct roll_entry *other = ahead->items[i];

        cell(page, "%s/%s", other->gang->facts.namespace, other->gang->facts.name);
        cell(page, "%s", roll_entry_queue(other));
        cell(page, "%d", other->gang->facts.priority);
        cell(page, "%" PRId64, other->gpus);
        cell(page, "%s", expected_start(page, other));
        grid_end_row(&page->grid);
    }
    end_table(page, ahead->count);
}

static void write_suggestions(struct page *page, const struct suggestions *suggestions)
{
    begin_section(page, "What would start it sooner");
    for (size_t i = 0; i < suggestions->count; i++) {
        const struct suggestion *suggestion = &suggestions->items[i];

        cell(page, "%s:", suggestion_advice(page->arena, suggestion));
        grid_add(&page->grid, INK_GOOD,
                 arena_printf(page->arena, "it %s",
                              suggestion_effect(page->arena, suggestion, page->now)));
        grid_end_row(&page->grid);
    }
    end_table(page, 0);
    if (suggestions->trouble)
        write_line(page, INK_BAD, suggestions->trouble);
    else if (suggestions->count == 0)
        write_line(page, INK_PLAIN, "No change to its time limit, minimum or placement rules.");
}

void brief_write_text(struct buffer *out, const struct brief *brief, bool has_colour)
{
    struct page page = {
        .out = out,
        .brief = brief,
        .arena = brief->arena,
        .now = brief->roll->now,
        .grid = {.has_colour = has_colour, .indent = INDENT},
    };

    write_standing(&page);
    if (brief->placed.count > 0)
        write_placement(&page);
    if (brief->inquiry.sieve_count > 0)
        write_inquiry(&page, &brief->inquiry);
    if (brief->queue_count > 0) {
        begin_section(&page, "Its quota");
        roll_write_queues(out, page.grid, brief->queues, brief->queue_count);
    }
    if (brief->ahead.count > 0)
        write_ahead(&page, &brief->ahead);
    if (brief->suggestions.count > 0 || brief->suggestions.trouble ||
        (brief->suggestions.tried && brief->inquiry.node_count > 0))
        write_suggestions(&page, &brief->suggestions);
}
