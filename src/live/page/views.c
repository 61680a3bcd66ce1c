#include "live/page/views.h"

#include "base/arena.h"
#include "base/json_writer.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "live/page/floor.h"
#include "live/page/usage.h"
#include "live/term.h"
#include "model/cluster.h"
#include "report/brief.h"
#include "report/metrics.h"

static struct roll call_roll(struct arena *arena, const struct term *term, int64_t now)
{
    while (engine_round(term->engine, now)->unfinished)
        continue;
    return roll_call(arena, term->replica.cluster, term->engine, now);
}

/* For each size: the gangs that this replica has started, and those that wait now. */
static void write_wait(struct json_writer *json, const struct roll *roll, size_t size,
                       const struct histogram *past)
{
    int64_t waiting = 0;
    int64_t longest = 0;

    for (const struct roll_entry *entry = roll->entries; entry < roll->entries + roll->entry_count;
         entry++) {
        if (roll_entry_waits(entry) && metrics_size_class(entry->gang->facts.minimum) == size) {
            waiting++;
            longest = max64(longest, roll->now - entry->queued);
        }
    }
    json_open_object(json, NULL);
    json_write_int(json, "largest", metrics_size_limit(size));
    json_write_int(json, "started", (int64_t)past->count);
    json_write_double(json, "meanSeconds",
                      past->count ? (double)past->sum / SECOND / (double)past->count : 0);
    json_write_int(json, "waiting", waiting);
    json_write_int(json, "longestSeconds", longest / SECOND);
    json_close_object(json);
}

void views_write_cluster(struct buffer *out, const struct term *term, const struct usage_log *usage)
{
    struct arena *arena = arena_create();
    struct json_writer json = {.out = out};
    struct roll roll = call_roll(arena, term, term_now(term));

    json_open_object(&json, NULL);
    roll_write_json(&json, &roll);
    json_write_bool(&json, "dryRun", term->dry_run);
    floor_write_json(&json, term, &roll, arena);
    json_open_array(&json, "waits");
    for (size_t size = 0; size < SIZE_CLASS_COUNT; size++)
        write_wait(&json, &roll, size, &term->replica.metrics->waits[size]);
    json_close_array(&json);
    usage_log_write(usage, &json);
    json_close_object(&json);
    arena_destroy(arena);
}

void views_write_gang(struct buffer *out, const struct term *term, struct gang *gang)
{
    struct cluster *cluster = term->replica.cluster;
    struct arena *arena = arena_create();
    struct json_writer json = {.out = out};
    int64_t now = term_now(term);
    struct suggestions suggestions = suggestions_find(arena, cluster, term->engine, gang, now);
    struct roll roll = call_roll(arena, term, now);
    struct roll_entry entry = roll_entry_make(arena, cluster, term->engine, gang);
    struct brief brief = brief_make(arena, &roll, &entry);

    brief.suggestions = suggestions;
    json_open_object(&json, NULL);
    brief_write_json(&json, &brief);
    json_close_object(&json);
    arena_destroy(arena);
}
