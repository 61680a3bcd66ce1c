/* A brief as JSON: the gang's entry on the roll, and a member for each section of the text. */
#include "base/json_writer.h"
#include "model/cluster.h"
#include "report/brief.h"
#include "report/phrases.h"

static void write_members(struct json_writer *json, const struct brief *brief)
{
    json_open_array(json, "kinds");
    for (size_t i = 0; i < brief->kinds.count; i++) {
        const struct member_kind *kind = brief->kinds.items[i];

        json_open_object(json, NULL);
        json_write_string(json, "role", kind->role);
        json_write_int(json, "count", kind->count);
        json_write_string(json, "requests", kind->requests);
        json_close_object(json);
    }
    json_close_array(json);
    json_open_array(json, "pods");
    for (size_t i = 0; i < brief->placed.count; i++) {
        const struct pod *pod = brief->placed.items[i];

        json_open_object(json, NULL);
        json_write_string(json, "name", pod->facts.name);
        json_write_string(json, "node", brief_node_of(pod));
        json_close_object(json);
    }
    json_close_array(json);
}

static void write_supply(struct json_writer *json, const struct inquiry *inquiry)
{
    json_open_array(json, "supply");
    for (size_t i = 0; i < inquiry->supply_count; i++) {
        const struct supply_line *line = &inquiry->supply[i];

        json_open_object(json, NULL);
        json_write_string(json, "resource", line->resource);
        phrase_write_amount(json, "needs", line->resource, line->wanted);
        phrase_write_amount(json, "free", line->resource, line->free);
        phrase_write_amount(json, "total", line->resource, line->total);
        json_close_object(json);
    }
    json_close_array(json);
}

static void write_sieve(struct json_writer *json, const struct brief *brief,
                        const struct sieve *sieve)
{
    json_open_object(json, NULL);
    json_write_string(json, "requests", phrase_requests(brief->arena, &sieve->requests));
    json_write_int(json, "needs", sieve->needed);
    json_write_int(json, "nodes", brief->inquiry.node_count);
    json_open_array(json, "ruledOut");
    for (size_t i = 0; i < sieve->ruling_count; i++) {
        json_open_object(json, NULL);
        json_write_string(json, "by", sieve->rulings[i].cause);
        json_write_int(json, "nodes", sieve->rulings[i].nodes);
        json_close_object(json);
    }
    json_close_array(json);
    json_write_int(json, "left", sieve->open_nodes);
    json_write_int(json, "room", sieve->room);
    json_close_object(json);
}

static void write_domains(struct json_writer *json, const struct inquiry *inquiry)
{
    json_open_array(json, "bestDomains");
    for (size_t i = 0; i < inquiry->domain_count; i++) {
        const struct best_domain *best = &inquiry->domains[i];
        int lack = inquiry->sieves[0].needed - best->room;

        json_open_object(json, NULL);
        json_write_string(json, "level", best->level);
        json_write_string(json, "name", best->name);
        json_write_bool(json, "required", best->is_required);
        json_write_int(json, "room", best->room);
        json_write_int(json, "lacks", lack > 0 ? lack : 0);
        json_write_int(json, "mostIfEmpty", best->room_if_empty);
        json_close_object(json);
    }
    json_close_array(json);
}

static void write_occupants(struct json_writer *json, const struct inquiry *inquiry)
{
    json_write_string(json, "occupied", inquiry->occupant_count ? inquiry->where : NULL);
    json_open_array(json, "occupants");
    for (size_t i = 0; i < inquiry->occupant_count; i++) {
        const struct occupant *one = &inquiry->occupants[i];

        json_open_object(json, NULL);
        json_write_string(json, "namespace", one->namespace);
        json_write_string(json, "name", one->name);
        json_write_string(json, "key", one->gang ? one->gang->facts.key : NULL);
        json_write_string(json, "resource", inquiry->resource);
        phrase_write_amount(json, "amount", inquiry->resource, one->amount);
        phrase_write_time(json, "until", one->until);
        json_write_bool(json, "byLimit", one->is_sure);
        json_close_object(json);
    }
    json_close_array(json);
}

static void write_held_room(struct json_writer *json, const struct reservation *held)
{
    if (!held->gang) {
        json_write_string(json, "heldRoom", NULL);
        return;
    }
    json_open_object(json, "heldRoom");
    json_write_string(json, "namespace", held->gang->facts.namespace);
    json_write_string(json, "name", held->gang->facts.name);
    phrase_write_time(json, "start", held->start);
    json_open_array(json, "nodes");
    for (size_t i = 0; i < held->node_count; i++)
        json_write_string(json, NULL, held->nodes[i]->name);
    json_close_array(json);
    json_close_object(json);
}

static void write_ahead(struct json_writer *json, const struct list *ahead)
{
    json_open_array(json, "ahead");
    for (size_t i = 0; i < ahead->count; i++) {
        const struct roll_entry *other = ahead->items[i];

        json_open_object(json, NULL);
        json_write_string(json, "namespace", other->gang->facts.namespace);
        json_write_string(json, "name", other->gang->facts.name);
        json_write_string(json, "key", other->gang->facts.key);
        json_write_int(json, "gpus", other->gpus);
        phrase_write_time(json, "start",
                          other->expected.certainty == START_UNKNOWN ? 0 : other->expected.time);
        json_close_object(json);
    }
    json_close_array(json);
}

static void write_suggestion(struct json_writer *json, const struct brief *brief,
                             const struct suggestion *suggestion)
{
    const struct outcome *outcome = &suggestion->outcome;

    json_open_object(json, NULL);
    json_write_string(json, "advice", suggestion_advice(brief->arena, suggestion));
    json_write_string(json, "effect",
                      suggestion_effect(brief->arena, suggestion, brief->roll->now));
    json_open_object(json, "changes");
    for (size_t i = 0; i < suggestion->change_count; i++)
        json_write_string(json, suggestion->changes[i].key, suggestion->changes[i].value);
    json_close_object(json);
    json_write_string(json, "decision", decision_name(outcome->decision));
    phrase_write_time(json, "start",
                      outcome->expected.certainty == START_UNKNOWN ? 0 : outcome->expected.time);
    json_close_object(json);
}

static void write_warnings(struct json_writer *json, const struct brief *brief)
{
    const struct gang_facts *facts = &brief->entry.gang->facts;

    json_open_array(json, "warnings");
    for (size_t i = 0; i < facts->warning_count; i++)
        json_write_string(json, NULL, facts->warnings[i]);
    if (brief->suggestions.trouble)
        json_write_string(json, NULL, brief->suggestions.trouble);
    json_close_array(json);
}

void brief_write_json(struct json_writer *json, const struct brief *brief)
{
    const struct inquiry *inquiry = &brief->inquiry;

    phrase_write_time(json, "time", brief->roll->now);
    json_write_string(json, "source", brief->roll->engine ? "engine" : "statuses");
    roll_write_entry_json(json, brief->roll, &brief->entry);
    write_members(json, brief);
    json_write_string(json, "crossing", brief->crossing);
    json_write_string(json, "whyCrossed", brief->why_crossed);
    write_supply(json, inquiry);
    json_open_array(json, "constraints");
    for (size_t i = 0; i < inquiry->sieve_count; i++)
        write_sieve(json, brief, &inquiry->sieves[i]);
    json_close_array(json);
    write_domains(json, inquiry);
    write_occupants(json, inquiry);
    write_held_room(json, &brief->held);
    roll_write_queues_json(json, brief->queues, brief->queue_count);
    write_ahead(json, &brief->ahead);
    json_open_array(json, "suggestions");
    for (size_t i = 0; i < brief->suggestions.count; i++)
        write_suggestion(json, brief, &brief->suggestions.items[i]);
    json_close_array(json);
    write_warnings(json, brief);
}
