/* Manifest files into the store. */
#include <ctype.h>
#include <string.h>

#include "api/devices/compute_domains.h"
#include "api/gangs/gpu_policy.h"
#include "api/record.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/documents.h"
#include "base/json.h"
#include "base/spelling.h"

static bool has_containers(const struct json *value)
{
    const struct json *containers = json_get(value, "containers");

    if (json_type(containers) == JSON_ARRAY && json_first(containers))
        return true;
    for (const struct json *child = json_first(value); child; child = json_next(child)) {
        if (has_containers(child))
            return true;
    }
    return false;
}

/* Some kinds make pods from a template that is not in them. */
static bool seems_to_hold_pods(const struct document *document)
{
    static const char *const makers[] = {"SparkApplication", NULL};

    return word_index(document->kind, makers) >= 0 ||
           has_containers(json_get(document->root, "spec"));
}

static struct skipped_kind *create_skipped(const struct document *document)
{
    size_t version_size = strlen(document->api_version) + 1;
    size_t kind_size = strlen(document->kind) + 1;
    struct skipped_kind *skipped = xcalloc(1, sizeof(*skipped) + version_size + kind_size);
    char *texts = (char *)(skipped + 1);

    skipped->api_version = memcpy(texts, document->api_version, version_size);
    skipped->kind = memcpy(texts + version_size, document->kind, kind_size);
    return skipped;
}

static void skip(struct store *store, const struct document *document)
{
    const char *key = arena_printf(store->scratch, "%s %s", document->api_version, document->kind);
    struct skipped_kind *skipped = map_get(&store->skipped_by_name, key);

    if (!skipped) {
        skipped = create_skipped(document);
        map_put(&store->skipped_by_name, key, skipped);
        list_add(&store->skipped, skipped);
    }
    skipped->count++;
    skipped->holds_pods = skipped->holds_pods || seems_to_hold_pods(document);
    arena_reset(store->scratch);
}

static bool is_one_word(const char *text)
{
    while (isalnum((unsigned char)*text) || *text == '-')
        text++;
    return !*text;
}

/* `kind: node` is no other kind that could be skipped, but a slip. Two edits may well give another:
 * MXJob is no MPIJob. */
static int check_spelling(const struct document *document, struct error *err)
{
    struct spelling spelling = {.typed = document->kind};

    for (const struct kind *kind = kinds; kind < kinds + KIND_COUNT; kind++) {
        if (kind_has_version(kind, document->api_version))
            spelling_offer(&spelling, kind->name);
    }
    if (spelling.nearest && spelling.distance <= 1)
        error_set(err, "\"%s\" must be spelled %s", document->kind, spelling.nearest);
    else if (!is_one_word(document->kind))
        error_set(err, "\"%.100s\" is not the name of a kind", document->kind);
    else
        return 0;
    return error_wrap(err, "line %d: kind",
                      document_line(document, json_get(document->root, "kind")));
}

static void refuse_version(const struct kind *kind, const char *given, struct error *err)
{
    struct buffer known = {0};

    for (const char *const *version = kind->versions; *version; version++) {
        if (known.length)
            buffer_add(&known, version[1] ? ", " : " and ");
        ref_write_api_version(&known, &(struct object_ref){.kind = kind, .served = *version});
    }
    error_set(err, "%s: apiVersion: Muster does not read \"%.100s\"; it reads %s", kind->name,
              given, buffer_text(&known));
    buffer_free(&known);
}

static int load_object(void *context, const struct document *document, struct error *err)
{
    struct store *store = context;
    const struct kind *kind = kind_find(document->api_version, document->kind);
    const struct json *culprit = NULL;

    if (!kind && gpu_policy_is(document))
        return gpu_policy_load(store, document, err);
    if (!kind && compute_domain_is(document))
        return compute_domain_load(store, document, err);
    if (!kind && check_spelling(document, err) < 0)
        return -1;
    if (!kind || !kind->type) {
        skip(store, document);
        return 0;
    }
    if (!kind_has_version(kind, document->api_version)) {
        culprit = json_get(document->root, "apiVersion");
        refuse_version(kind, document->api_version, err);
    } else if (store_read(store, kind, document->root, &culprit, err) == 0) {
        return 0;
    }
    return error_wrap(err, "line %d", document_line(document, culprit));
}

int store_load(struct store *store, const char *file, const char *text, size_t length,
               struct error *err)
{
    if (documents_read(text, length, load_object, store, err) < 0)
        return error_wrap(err, "%s", file);
    return 0;
}

const struct list *store_skipped(const struct store *store)
{
    return &store->skipped;
}
