#include "admission/guards.h"

#include "api/guards/asks.h"
#include "api/jobs/jobs.h"
#include "api/store.h"
#include "base/arena.h"
#include "base/error.h"
#include "base/json.h"
#include "base/text.h"

static struct proposal propose(const struct review *review, const struct kind *kind,
                               const struct json *object)
{
    struct store *store = review->context->store;

    return proposal_of(store, store_preview(store, kind, object, review->arena), review->arena);
}

static void judge_gang(const struct review *review, struct verdict *verdict)
{
    const struct kind *kind = review->kind;
    struct guards guards = guards_of(review->context->store, review->namespace);

    if (!guards.any || !review->object || !kind || !kind_makes_gangs(kind) ||
        json_at(review->object, "metadata.deletionTimestamp"))
        return;

    struct proposal proposal = propose(review, kind, review->object);
    struct ask before =
        review->old_object ? propose(review, kind, review->old_object).ask : proposal.granted;
    struct breach breach = guards_judge(&guards, &proposal.ask, &before, review->arena);

    if (!breach.message || proposal.concern == CONCERN_NONE)
        return;
    /* What the config says of all namespaces must not stop the groups of other schedulers. */
    if (proposal.concern == CONCERN_MAYBE && !breach.of_namespace)
        verdict_warn(verdict, "Muster would not start this %s: %s", kind->name, breach.message);
    else
        verdict_refuse(verdict, "this %s is not allowed in the namespace %s: %s", kind->name,
                       review->namespace, breach.message);
}

const struct hook gang_guard_hook = {
    .name = "guard-gangs",
    .covers = kind_makes_gangs,
    .operations = OPERATION_CREATE | OPERATION_UPDATE,
    .condition = "request.kind.kind == 'Pod' ? object.spec.schedulerName != 'default-scheduler' : "
                 "request.kind.group != 'batch' || "
                 "object.spec.template.spec.schedulerName != 'default-scheduler' || "
                 "has(object.metadata.labels) && '" LABEL_KUEUE_QUEUE "' in object.metadata.labels",
    .judge = judge_gang,
};

static void judge_namespace(const struct review *review, struct verdict *verdict)
{
    const struct json *before = json_at(review->old_object, "metadata.annotations");
    const struct json *one = json_first(json_at(review->object, "metadata.annotations"));
    int64_t number = 0;
    struct error err;

    for (; json_key(one); one = json_next(one)) {
        struct note note = note_of(json_key(one), json_string(one));

        if ((meaning_is_guard(note.meaning) || note.meaning == NOTE_DEFAULT_LIMIT) && note.value &&
            *note.value && note_parse(&note, &number, &err) < 0 &&
            text_compare(note.value, json_string(json_get(before, note.key))) != 0)
            verdict_refuse(verdict, "%s: %s", note.key, err.message);
    }
}

const struct hook namespace_guard_hook = {
    .name = "guard-namespaces",
    .rules =
        (const struct hook_rule[]){{"", "namespaces", OPERATION_CREATE | OPERATION_UPDATE, "v1"},
                                   {0}},
    .condition = "has(object.metadata.annotations) && "
                 "object.metadata.annotations.exists(key, key.startsWith('" NOTE_PREFIX "'))",
    .judge = judge_namespace,
};
