/* The roll as JSON. A field that `muster plan` has too means the same here. */
#include "base/json_writer.h"
#include "base/timestamp.h"
#include "model/cluster.h"
#include "report/phrases.h"
#include "report/roll.h"
#include "report/span.h"

static void write_expected_start(struct json_writer *json, const struct roll_entry *entry)
{
    const struct expected_start *expected = &entry->expected;

    if (!roll_entry_waits(entry)) {
        json_write_string(json, "expectedStart", NULL);
        return;
    }
    json_open_object(json, "expectedStart");
    json_write_string(json, "certainty", certainty_name(expected->certainty));
    phrase_write_time(json, "time", expected->certainty == START_UNKNOWN ? 0 : expected->time);
    json_close_object(json);
}

static void write_if_any(struct json_writer *json, const char *key, int64_t value)
{
    if (value)
        json_write_int(json, key, value);
    else
        json_write_string(json, key, NULL);
}

void roll_write_entry_json(struct json_writer *json, const struct roll *roll,
                           const struct roll_entry *entry)
{
    const struct gang_facts *facts = &entry->gang->facts;

    json_write_string(json, "namespace", facts->namespace);
    json_write_string(json, "name", facts->name);
    json_write_string(json, "key", facts->key);
    json_write_string(json, "queue", roll_entry_queue(entry));
    json_write_int(json, "priority", facts->priority);
    json_write_int(json, "minMember", facts->minimum);
    json_write_int(json, "members", entry->pods);
    json_write_int(json, "placed", entry->placed);
    json_write_int(json, "gpus", entry->gpus);
    json_write_string(json, "state", roll_entry_state(entry));
    json_write_string(json, "decision", decision_name(entry->said.decision));
    json_write_string(json, "reason", reason_name(entry->said.reason));
    json_write_string(json, "message", entry->said.message);
    write_if_any(json, "position", roll->engine ? entry->expected.place : 0);
    write_expected_start(json, entry);
    phrase_write_time(json, "queued", entry->queued);
    phrase_write_time(json, "started", entry->started);
    phrase_write_time(json, "endsBy", entry->ends);
    write_if_any(json, "timeLimitSeconds", entry->limit / SECOND);
    json_write_string(json, "placement", entry->placement);
    span_write_json(json, "span", roll->cluster, entry->gang);
}

static void write_use(struct json_writer *json, const struct queue_use *use)
{
    json_open_object(json, NULL);
    json_write_string(json, "resource", use->resource);
    json_write_string(json, "flavor", use->flavor);
    phrase_write_amount(json, "used", use->resource, use->used);
    phrase_write_amount(json, "share", use->resource, use->share);
    phrase_write_amount(json, "guarantee", use->resource, use->guarantee);
    phrase_write_amount(json, "ceiling", use->resource, use->ceiling);
    json_close_object(json);
}

void roll_write_queues_json(struct json_writer *json, const struct queue_view *queues, size_t count)
{
    json_open_array(json, "queues");
    for (const struct queue_view *queue = queues; queue < queues + count; queue++) {
        json_open_object(json, NULL);
        json_write_string(json, "name", queue->name);
        json_write_string(json, "key", queue->key);
        json_write_string(json, "parent", queue->parent);
        json_write_string(json, "problem", queue->problem);
        json_write_double(json, "dominantShare", queue->share);
        json_open_array(json, "resources");
        for (size_t i = 0; i < queue->use_count; i++)
            write_use(json, &queue->uses[i]);
        json_close_array(json);
        json_close_object(json);
    }
    json_close_array(json);
}

void roll_write_json(struct json_writer *json, const struct roll *roll)
{
    phrase_write_time(json, "time", roll->now);
    json_write_string(json, "source", roll->engine ? "engine" : "statuses");
    json_open_array(json, "gangs");
    for (size_t i = 0; i < roll->entry_count; i++) {
        json_open_object(json, NULL);
        roll_write_entry_json(json, roll, &roll->entries[i]);
        json_close_object(json);
    }
    json_close_array(json);
    roll_write_queues_json(json, roll->queues, roll->queue_count);
}
