/* Each CRD that Muster has of a system is held against the cluster's of that name. */
#include "cli/check/inspection.h"

#include "api/kinds.h"
#include "api/take_over.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/documents.h"
#include "base/fields.h"
#include "base/json.h"

/* The CRDs of one system. Each buffer has names, with a space before each. */
struct tally {
    struct inspection *inspection;
    struct buffer missing;
    struct buffer foreign;   /* Not installed by Muster. */
    struct buffer of_helm;   /* Deleted with their release. */
    struct buffer converted; /* By a webhook. */
    struct buffer unread;    /* Served in no version that Muster reads. */
};

static bool has_readable_version(struct arena *arena, const struct json *crd)
{
    const struct kind *kind = kind_find(arena_printf(arena, "%s/", text_at(crd, "spec.group")),
                                        text_at(crd, "spec.names.kind"));

    for (const struct json *one = json_first(json_at(crd, "spec.versions")); kind && one;
         one = json_next(one)) {
        if (json_is_true(json_get(one, "served")) &&
            word_index(text_at(one, "name"), kind->versions) >= 0)
            return true;
    }
    return !kind;
}

static void sort_crd(struct tally *tally, const char *name, const struct json *crd)
{
    const struct json *annotations = json_at(crd, "metadata.annotations");

    if (!object_is_musters(crd))
        buffer_printf(&tally->foreign, " %s", name);
    if (json_get(annotations, "meta.helm.sh/release-name") &&
        !json_get(annotations, "helm.sh/resource-policy"))
        buffer_printf(&tally->of_helm, " %s", name);
    if (json_at(crd, "spec.conversion.webhook"))
        buffer_printf(&tally->converted, " %s", name);
    if (!has_readable_version(tally->inspection->arena, crd))
        buffer_printf(&tally->unread, " %s", name);
}

static void look_up(void *context, const struct document *document)
{
    struct tally *tally = context;
    struct request request = {
        .verb = REQUEST_GET,
        .group = "apiextensions.k8s.io",
        .version = "v1",
        .resource = "customresourcedefinitions",
        .name = text_at(document->root, "metadata.name"),
    };
    const struct json *crd = inspection_call(tally->inspection, &request);

    if (crd)
        sort_crd(tally, request.name, crd);
    else if (remote_status(tally->inspection->remote) == STATUS_NOT_FOUND)
        buffer_printf(&tally->missing, " %s", request.name);
}

/* Adds a hurdle if there are any names, which end its problem. */
static void report(struct inspection *inspection, const char *names, enum gravity gravity,
                   const char *problem, const char *fix)
{
    if (*names)
        inspection_add(inspection, gravity,
                       arena_printf(inspection->arena, "%s:%s", problem, names), fix);
}

/* Muster's own schemas have the fields of every version, so none is lost without conversion. */
static const char *how_to_unconvert(struct arena *arena, const struct system *system,
                                    const char *names)
{
    return arena_printf(arena,
                        "muster install --take-over %s --only-crds | kubectl apply --server-side "
                        "--force-conflicts -f - && kubectl patch crd%s --type merge -p "
                        "'{\"spec\":{\"conversion\":null}}'",
                        system->name, names);
}

static void report_all(struct inspection *inspection, const struct system *system,
                       struct tally *tally)
{
    struct arena *arena = inspection->arena;
    bool replaces = inspection->installation->with_crds;
    const char *missing = buffer_finish(&tally->missing, arena);
    const char *foreign = buffer_finish(&tally->foreign, arena);
    const char *of_helm = buffer_finish(&tally->of_helm, arena);
    const char *converted = buffer_finish(&tally->converted, arena);

    report(inspection, replaces ? "" : missing, GRAVITY_NOTE, "The cluster lacks these CRDs",
           *foreign ? "If you need them, apply them from a newer release of their system."
                    : "If you need them, add --with-crds.");
    report(inspection, replaces ? foreign : "", GRAVITY_OBSTACLE,
           "--with-crds would replace these CRDs", "Leave out --with-crds.");
    report(inspection, of_helm, GRAVITY_NOTE,
           "helm uninstall would delete these CRDs, and every object of theirs",
           "Scale the system to zero, and leave its release installed.");
    report(inspection, converted, GRAVITY_OBSTACLE,
           "These CRDs convert between versions through the real system, which will be stopped",
           how_to_unconvert(arena, system, converted));
    report(inspection, buffer_finish(&tally->unread, arena), GRAVITY_OBSTACLE,
           "These CRDs have no version that Muster reads",
           "Upgrade their system to a version in docs/compatibility.md first.");
}

void inspect_crds(struct inspection *inspection)
{
    for (const struct system *system = systems; system < systems + SYSTEM_COUNT; system++) {
        struct installation alone = {.take_over = system->bit, .only_crds = true};
        struct tally tally = {.inspection = inspection};

        if (!(inspection->installation->take_over & system->bit))
            continue;
        manifests_visit(&alone, look_up, &tally);
        report_all(inspection, system, &tally);
    }
}
