/* Pods wait for admission behind a scheduling gate, where a job would be suspended. */
#include "base/arena.h"
#include "base/json.h"
#include "base/json_build.h"
#include "base/json_edit.h"
#include "controllers/kueue/dossier.h"

static const struct json *other_gates(struct arena *arena, const struct json *template)
{
    const struct json *gate = json_first(json_at(template, "spec.schedulingGates"));
    struct json *others = json_make(arena, JSON_ARRAY, NULL, 0);

    for (; gate; gate = json_next(gate)) {
        if (!kueue_owns_gate(gate))
            json_append(others, NULL, json_make_alias(arena, gate));
    }
    return others;
}

static struct order *ungate(struct dossier *dossier, const struct pod_record *pod)
{
    struct arena *arena = dossier->arena;
    const struct ticket_set *set = ticket_set_of(dossier->ticket, &pod->spec);
    const struct json *template = json_unpack(arena, pod->spec.kueue.text);
    const struct json *patch =
        json_with(arena, NULL, "spec.schedulingGates", other_gates(arena, template));

    /* A merge patch adds to maps, and replaces arrays. */
    patch = json_with(arena, patch, "spec.tolerations", json_at(template, "spec.tolerations"));
    return order_merge(dossier->orders, record_ref(&pod->record),
                       set ? changes_apply(dossier, set->name, patch) : patch);
}

bool pods_ungate(struct dossier *dossier)
{
    const struct list *members = &dossier->ticket->group->members;
    const char *message = arena_printf(dossier->arena, "Admitted by clusterQueue %s",
                                       dossier->workload->cluster_queue);

    for (size_t i = 0; i < members->count; i++) {
        const struct pod_record *pod = members->items[i];

        if (!pod->spec.kueue.gated || !pod_record_is_live(pod))
            continue;

        struct order *order = ungate(dossier, pod);

        order->alongside = true;
        order->remark = (struct remark){order->object, false, "Started", message};
    }
    return dossier->orders->items.count > 0;
}

bool pods_delete(struct dossier *dossier, const char *why)
{
    const struct list *members = &dossier->ticket->group->members;

    for (size_t i = 0; i < members->count; i++) {
        const struct pod_record *pod = members->items[i];

        if (pod->spec.kueue.gated || !pod_record_is_live(pod))
            continue;

        struct order *order =
            orders_add(dossier->orders, ORDER_DELETE, record_ref(&pod->record), NULL);

        order->alongside = true;
        order->remark = (struct remark){order->object, false, "Stopped", why};
    }
    return dossier->orders->items.count > 0;
}

bool pods_await(struct dossier *dossier)
{
    const struct list *members = &dossier->ticket->group->members;

    for (size_t i = 0; i < members->count; i++) {
        const struct pod_record *pod = members->items[i];

        if (!pod_record_is_finished(pod) && pod->record.gone_by > dossier->view->now) {
            orders_wake(dossier->orders, pod->record.gone_by);
            return true;
        }
    }
    return false;
}
