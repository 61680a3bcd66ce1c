#include "api/storage/volumes.h"

#include <string.h>

#include "api/selectors.h"
#include "api/storage/claims.h"
#include "api/storage/storage_classes.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/json.h"
#include "model/cluster.h"
#include "model/quantity.h"

/* It goes before storageClassName wherever both are given. */
#define ANNOTATION_CLASS "volume.beta.kubernetes.io/storage-class"

/* The labels that give a zone and a region, each in its two spellings. */
static const char *const zone_labels[][2] = {
    {"topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone"},
    {"topology.kubernetes.io/region", "failure-domain.beta.kubernetes.io/region"},
};

int64_t field_bytes(struct fields *fields, const struct json *object, const char *key)
{
    const char *text = field_text(fields, object, key);
    struct quantity quantity = {0};
    struct error err;

    if (text && quantity_parse(text, &quantity, &err) < 0)
        fields_fail(fields, json_get(object, key), "%s", err.message);
    return quantity_amount(quantity, "storage");
}

const struct node_rules *reach_intern(const struct reading *reading, struct arena *parts,
                                      const struct node_choice *choices, size_t count)
{
    struct node_choice *copies = arena_copy(parts, choices, count, sizeof(*choices));

    for (size_t i = 0; i < count; i++)
        copies[i].of_volume = true;
    return node_rules_intern(&reading->store->cluster->shapes, reading->record->arena, parts,
                             &(struct node_rules){.choices = copies, .choice_count = count});
}

static unsigned read_modes(struct fields *fields, const struct json *spec)
{
    /* In the order of enum access_mode. */
    static const char *const names[] = {"ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany",
                                        "ReadWriteOncePod", NULL};
    const struct json *array = field_array(fields, spec, "accessModes");
    unsigned modes = 0;

    for (const struct json *one = json_first(array); one; one = json_next(one)) {
        const char *name = value_text(fields, one);
        int index = word_index(name, names);

        if (index < 0)
            fields_fail(fields, one, "\"%.100s\" is not an access mode", name);
        else
            modes |= 1U << index;
    }
    return modes;
}

/* `sizes` is the map that gives its storage. */
static struct volume_traits read_traits(const struct reading *reading, const struct json *sizes)
{
    static const char *const volume_modes[] = {"Filesystem", "Block", NULL};
    struct fields *fields = reading->fields;
    const char *class = json_get(reading->annotations, ANNOTATION_CLASS)
                            ? field_text(fields, reading->annotations, ANNOTATION_CLASS)
                            : field_text(fields, reading->spec, "storageClassName");

    return (struct volume_traits){
        .class = reading_intern(reading, class),
        .attributes =
            reading_intern(reading, field_text(fields, reading->spec, "volumeAttributesClassName")),
        .size = field_bytes(fields, sizes, "storage"),
        .modes = read_modes(fields, reading->spec),
        .block = field_word(fields, reading->spec, "volumeMode", volume_modes, 0) == 1,
    };
}

struct claim_spec claim_spec_read(const struct reading *reading)
{
    struct fields *fields = reading->fields;
    struct parts parts = parts_in(reading, reading->record->arena);
    const struct json *resources = field_object(fields, reading->spec, "resources");
    const struct json *selector = field_object(fields, reading->spec, "selector");
    struct claim_spec spec = {
        .need.traits = read_traits(reading, field_object(fields, resources, "requests")),
        .names_class = json_get(reading->spec, "storageClassName") ||
                       json_get(reading->annotations, ANNOTATION_CLASS),
    };
    struct buffer text = {0};

    if (selector) {
        spec.need.selector = label_selector_read(&parts, selector);
        selector_write(&text, &spec.need.selector);
        spec.need.selector_text = reading_intern(reading, buffer_text(&text));
        buffer_free(&text);
    }
    return spec;
}

static bool has_phase(const struct reading *reading, const char *phase)
{
    return strcmp(value_text(reading->fields, json_get(reading->status, "phase")), phase) == 0;
}

static const struct node_rules *only_node(const struct reading *reading, const char *name)
{
    struct parts parts = parts_in(reading, arena_create());
    struct requirement named = requirement_of(&parts, NULL, MATCH_IN, name);
    struct selector term = {.items = arena_copy(parts.arena, &named, 1, sizeof(named)), .count = 1};
    struct node_choice choice = {
        .what = "claim's selected node",
        .terms = arena_copy(parts.arena, &term, 1, sizeof(term)),
        .term_count = 1,
    };

    return reach_intern(reading, parts.arena, &choice, 1);
}

static bool read_claim(const struct reading *reading)
{
    struct claim_record *claim = (struct claim_record *)reading->record;
    const char *node = field_text(reading->fields, reading->annotations, ANNOTATION_SELECTED_NODE);

    claim->spec = claim_spec_read(reading);
    claim->controller = reading_controller(reading);
    claim->volume = reading_copy(reading, field_text(reading->fields, reading->spec, "volumeName"));
    claim->bound = claim->volume && json_get(reading->annotations, ANNOTATION_BIND_COMPLETED);
    claim->lost = has_phase(reading, "Lost");
    if (node)
        claim->selected = only_node(reading, node);
    if (claim->volume)
        tie_add(reading, KIND_VOLUME, claim->volume);
    return true;
}

static bool is_named_by_a_claim(const struct store *store, const struct record *volume)
{
    const struct tie *tie = tie_first(store, KIND_VOLUME, NULL, volume->name);

    while (tie && tie->record->retired)
        tie = tie->next;
    return tie != NULL;
}

bool volume_is_free(const struct store *store, const struct volume_record *volume)
{
    const struct record *record = &volume->record;

    return volume->available && !volume->claim_name && !record->retired && !record->gone_by &&
           !record->fault && !is_named_by_a_claim(store, record);
}

static void review_offer(struct store *store, struct volume_record *volume)
{
    bool is_free = volume_is_free(store, volume);

    if (is_free && !volume->offered)
        cluster_add_offer(store->cluster, &volume->offer);
    else if (!is_free && volume->offered)
        cluster_remove_offer(store->cluster, &volume->offer);
    volume->offered = is_free;
}

static void review_named_volume(struct store *store, struct record *record)
{
    const char *name = ((struct claim_record *)record)->volume;
    struct volume_record *volume = name ? record_find(store, KIND_VOLUME, NULL, name) : NULL;

    if (volume)
        review_offer(store, volume);
}

const struct record_type claim_type = {
    .size = sizeof(struct claim_record),
    .read = read_claim,
    .derive = review_named_volume,
    .forget = review_named_volume,
};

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

static const struct node_rules *read_reach(const struct reading *reading)
{
    struct fields *fields = reading->fields;
    struct parts parts = parts_in(reading, arena_create());
    const struct json *required =
        field_object(fields, field_object(fields, reading->spec, "nodeAffinity"), "required");
    struct node_choice choices[1 + ARRAY_LEN(zone_labels)];
    size_t count = 0;

    if (required)
        choices[count++] = node_choice_read(&parts, required, "volume's node affinity");
    for (size_t i = 0; i < ARRAY_LEN(zone_labels); i++) {
        const char *zones = field_text(fields, reading->labels, zone_labels[i][0]);

        if (!zones)
            zones = field_text(fields, reading->labels, zone_labels[i][1]);
        if (zones)
            choices[count++] = zone_choice(&parts, zone_labels[i], zones);
    }
    return reach_intern(reading, parts.arena, choices, count);
}

static void read_source(const struct reading *reading, struct volume_record *volume)
{
    struct fields *fields = reading->fields;
    const struct json *csi = field_object(fields, reading->spec, "csi");
    const char *driver = csi ? field_text(fields, csi, "driver") : driver_of_source(reading->spec);
    const char *handle = field_text(fields, csi, "volumeHandle");

    volume->driver = reading_intern(reading, driver);
    if (driver && handle) {
        volume->handle =
            reading_intern(reading, arena_printf(fields->scratch, "%s^%s", driver, handle));
    }
}

static void read_claim_ref(const struct reading *reading, struct volume_record *volume)
{
    struct fields *fields = reading->fields;
    const struct json *ref = field_object(fields, reading->spec, "claimRef");

    if (!ref)
        return;
    volume->claim_namespace = reading_copy(reading, value_text(fields, json_get(ref, "namespace")));
    volume->claim_name = reading_copy(reading, value_text(fields, json_get(ref, "name")));
    volume->claim_uid = reading_copy(reading, value_text(fields, json_get(ref, "uid")));
    /* A volume has no namespace for the tie to be in, so it gives the claim's whole key. */
    tie_add(reading, KIND_CLAIM,
            arena_printf(fields->scratch, "%s/%s", volume->claim_namespace, volume->claim_name));
}

static bool read_volume(const struct reading *reading)
{
    struct volume_record *volume = (struct volume_record *)reading->record;

    volume->offer = (struct volume_offer){
        .name = reading_intern(reading, volume->record.name),
        .traits = read_traits(reading, field_object(reading->fields, reading->spec, "capacity")),
        .labels = labels_read(reading, NULL, 0),
        .reach = read_reach(reading),
    };
    volume->available = has_phase(reading, "Available") || has_phase(reading, "");
    read_source(reading, volume);
    read_claim_ref(reading, volume);
    return true;
}

/* The claim is touched once as the volume comes and once as it goes. Touching it derives its
 * volumes again, so any more would never end. */
static void review_volume(struct store *store, struct record *record)
{
    struct volume_record *volume = (struct volume_record *)record;
    struct record *claim = NULL;

    review_offer(store, volume);
    if (volume->claim_name && (!volume->announced || record->retired))
        claim = record_find(store, KIND_CLAIM, volume->claim_namespace, volume->claim_name);
    volume->announced = true;
    if (claim)
        record_touch(store, claim);
}

const struct record_type volume_type = {
    .size = sizeof(struct volume_record),
    .read = read_volume,
    .derive = review_volume,
    .forget = review_volume,
};

static bool is_reserved_for(const struct volume_record *volume, const struct claim_record *claim)
{
    const struct volume_traits *has = &volume->offer.traits;
    const struct volume_traits *wanted = &claim->spec.need.traits;

    return !volume->record.retired && !volume->record.gone_by && !volume->record.fault &&
           uids_agree(volume->claim_uid, claim->record.uid) && has->size >= wanted->size &&
           has->block == wanted->block && (wanted->modes & ~has->modes) == 0;
}

const struct volume_record *volume_reserved_for(const struct store *store,
                                                const struct claim_record *claim)
{
    const struct tie *tie =
        tie_first(store, KIND_CLAIM, claim->record.namespace, claim->record.name);
    const struct volume_record *first = NULL;

    for (; tie; tie = tie->next) {
        const struct volume_record *volume = (const struct volume_record *)tie->record;

        if (tie->record->kind->id == KIND_VOLUME && is_reserved_for(volume, claim) &&
            (!first || strcmp(tie->record->name, first->record.name) < 0))
            first = volume;
    }
    return first;
}
