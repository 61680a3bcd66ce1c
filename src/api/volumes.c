#include "api/volumes.h"

#include <string.h>

#include "api/pods.h"
#include "api/shapes.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/json.h"
#include "model/cluster.h"

#define BIND_COMPLETED "pv.kubernetes.io/bind-completed"

struct claim_record {
    struct record record;
    const char *volume; /* The one that it names, or NULL. */
    bool bound;
    struct controller controller;
};

struct volume_record {
    struct record record;
    const struct node_rules *rules; /* Where it can be reached; choices only. */
};

/* The labels that give a zone and a region, each in its two spellings. */
static const char *const zone_labels[][2] = {
    {"topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone"},
    {"topology.kubernetes.io/region", "failure-domain.beta.kubernetes.io/region"},
};

static const char *claim_name(struct arena *arena, const char *pod, const struct claim_use *use)
{
    return use->ephemeral ? arena_printf(arena, "%s-%s", pod, use->name) : use->name;
}

struct claim_uses claim_uses_read(const struct reading *reading)
{
    struct fields *fields = reading->fields;
    const struct json *volumes = field_objects(fields, reading->spec, "volumes");
    struct claim_use *uses = arena_alloc(fields->scratch, json_count(volumes), sizeof(*uses));
    size_t count = 0;

    for (const struct json *one = json_first(volumes); one; one = json_next(one)) {
        const struct json *claim = field_object(fields, one, "persistentVolumeClaim");

        if (!claim && !field_object(fields, one, "ephemeral"))
            continue;
        uses[count].ephemeral = !claim;
        uses[count].name = reading_copy(reading, claim ? field_needed(fields, claim, "claimName")
                                                       : field_needed(fields, one, "name"));
        tie_add(reading, KIND_CLAIM,
                claim_name(fields->scratch, reading->record->name, &uses[count++]));
    }
    return (struct claim_uses){arena_copy(reading->record->arena, uses, count, sizeof(*uses)),
                               count};
}

static bool read_claim(const struct reading *reading)
{
    struct claim_record *claim = (struct claim_record *)reading->record;

    claim->volume = reading_copy(reading, field_text(reading->fields, reading->spec, "volumeName"));
    claim->bound = claim->volume && json_get(reading->annotations, BIND_COMPLETED);
    claim->controller = reading_controller(reading);
    if (claim->volume)
        tie_add(reading, KIND_VOLUME, claim->volume);
    return true;
}

const struct record_type claim_type = {.size = sizeof(struct claim_record), .read = read_claim};

/* One label may list several zones, as in "a__b". */
static struct requirement one_of_zones(const struct parts *parts, const char *key,
                                       const char *zones)
{
    const char **values = arena_alloc(parts->arena, strlen(zones) / 2 + 1, sizeof(*values));
    size_t count = 0;

    for (const char *gap = strstr(zones, "__"); gap; gap = strstr(zones, "__")) {
        values[count++] = parts_intern(
            parts, arena_strndup(parts->fields->scratch, zones, (size_t)(gap - zones)));
        zones = gap + 2;
    }
    values[count++] = parts_intern(parts, zones);
    return (struct requirement){
        .key = parts_intern(parts, key), .match = MATCH_IN, .values = values, .value_count = count};
}

/* A node may use either spelling, and one that has no such label at all is taken to be in reach. */
static struct node_choice zone_choice(const struct parts *parts, const char *const keys[2],
                                      const char *zones)
{
    struct requirement *items = arena_alloc(parts->arena, 6, sizeof(*items));
    struct selector *terms = arena_alloc(parts->arena, 3, sizeof(*terms));

    for (size_t i = 0; i < 2; i++) {
        items[i] = one_of_zones(parts, keys[i], zones);
        terms[i] = (struct selector){.items = &items[i], .count = 1};
    }
    for (size_t i = 0; i < 4; i++)
        items[2 + i] = (struct requirement){.key = parts_intern(parts, zone_labels[i / 2][i % 2]),
                                            .match = MATCH_DOES_NOT_EXIST};
    terms[2] = (struct selector){.items = &items[2], .count = 4};
    return (struct node_choice){.what = "volume's zone", .terms = terms, .term_count = 3};
}

static bool read_volume(const struct reading *reading)
{
    struct fields *fields = reading->fields;
    struct parts parts = parts_in(reading, arena_create());
    const struct json *required =
        field_object(fields, field_object(fields, reading->spec, "nodeAffinity"), "required");
    struct node_choice *choices =
        arena_alloc(parts.arena, 1 + ARRAY_LEN(zone_labels), sizeof(*choices));
    struct node_rules rules = {.choices = choices};

    if (required)
        choices[rules.choice_count++] =
            node_choice_read(&parts, required, "volume's node affinity");
    for (size_t i = 0; i < ARRAY_LEN(zone_labels); i++) {
        const char *zones = field_text(fields, reading->labels, zone_labels[i][0]);

        if (!zones)
            zones = field_text(fields, reading->labels, zone_labels[i][1]);
        if (zones)
            choices[rules.choice_count++] = zone_choice(&parts, zone_labels[i], zones);
    }
    for (size_t i = 0; i < rules.choice_count; i++)
        choices[i].of_volume = true;
    ((struct volume_record *)reading->record)->rules = node_rules_intern(
        &reading->store->cluster->shapes, reading->record->arena, parts.arena, &rules);
    return true;
}

const struct record_type volume_type = {.size = sizeof(struct volume_record), .read = read_volume};

static bool is_made_for(const struct claim_record *claim, const struct record *pod)
{
    return claim->controller.name && strcmp(claim->controller.name, pod->name) == 0 &&
           uids_agree(claim->controller.uid, pod->uid);
}

/* Returns why a claim cannot be used, as the end of a sentence; or NULL. */
static const char *claim_problem(const struct claim_record *claim, const struct claim_use *use,
                                 const struct record *pod)
{
    if (!claim)
        return "does not exist";
    if (claim->record.gone_by)
        return "is being deleted";
    if (use->ephemeral && !is_made_for(claim, pod))
        return "belongs to something else";
    if (!claim->volume)
        return "is not bound to a volume";
    return claim->bound ? NULL : "is not bound yet (it lacks the annotation " BIND_COMPLETED ")";
}

/* Volumes that are in the same place share their rules, which a shape then needs only once. */
static bool narrows(const struct node_rules *rules, const struct shape *shape)
{
    for (size_t i = 0; rules->choice_count && i < shape->rules->choice_count; i++) {
        if (shape->rules->choices[i].terms == rules->choices[0].terms)
            return false;
    }
    return rules->choice_count > 0;
}

struct obstacle volumes_apply(struct store *store, struct arena *arena,
                              const struct pod_record *pod, const struct shape **shape)
{
    const struct record *record = &pod->record;

    for (size_t i = 0; i < pod->spec.claims.count; i++) {
        const struct claim_use *use = &pod->spec.claims.items[i];
        const char *name = claim_name(store->scratch, record->name, use);
        const struct claim_record *claim = record_find(store, KIND_CLAIM, record->namespace, name);
        const char *problem = claim_problem(claim, use, record);
        const struct volume_record *volume =
            problem ? NULL : record_find(store, KIND_VOLUME, NULL, claim->volume);

        if (volume && !volume->record.fault) {
            if (narrows(volume->rules, *shape))
                *shape = shape_extend(store, arena, *shape, volume->rules, &(struct amounts){0});
            continue;
        }
        if (!problem)
            problem = arena_printf(arena, "is bound to the volume %s, which %s", claim->volume,
                                   volume ? "cannot be read" : "does not exist");
        return (struct obstacle){
            REASON_VOLUME_UNAVAILABLE,
            arena_printf(arena, "pod %s needs the claim %s, which %s", record->name, name, problem),
        };
    }
    return (struct obstacle){0};
}
