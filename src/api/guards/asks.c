#include "api/guards/asks.h"

#include <string.h>

#include "api/classes.h"
#include "api/gangs/groups.h"
#include "api/gangs/rules.h"
#include "api/jobs/jobs.h"
#include "api/jobs/templates.h"
#include "api/kueue/tickets.h"
#include "api/take_over.h"
#include "base/arena.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "model/queue.h"

static void raise_priority(struct ask *ask, int priority)
{
    ask->priority = ask->has_priority ? (int)max64(ask->priority, priority) : priority;
    ask->has_priority = true;
}

/* A pod's own priority counts even where its group's is the gang's: kubelets and other schedulers
 * go by it. */
static void find_priority(const struct group *group, const struct declaration *declaration,
                          struct ask *ask)
{
    const char *class = declaration->priority_class;
    int priority = declaration->priority;
    bool declared =
        declaration->has_priority || (class && priority_class_find(group->store, class, &priority));

    if (declared)
        raise_priority(ask, priority);
    for (size_t i = 0; i < group->members.count; i++) {
        const struct pod_record *pod = group->members.items[i];
        const struct pod_spec *spec = &pod->spec;

        priority = spec->has_priority ? spec->priority : group->store->default_priority;
        if (!spec->has_priority && spec->priority_class)
            priority_class_find(group->store, spec->priority_class, &priority);
        if (!declared || spec->priority_class)
            raise_priority(ask, priority);
    }
}

static int count_live(const struct group *group)
{
    int count = 0;

    for (size_t i = 0; i < group->members.count; i++)
        count += pod_record_is_live(group->members.items[i]);
    return count;
}

/* A segment starts whole and has room held for it, however small the gang's minimum is. */
static int largest_segment(const struct declaration *declaration, const struct ruling *ruling)
{
    const struct subgroups *subgroups = &declaration->subgroups;
    int64_t largest = max64(ruling->rules.segment_size, ruling->kueue.slice_size);

    for (size_t i = 0; i < subgroups->count; i++)
        largest = max64(largest, subgroups->items[i].size);
    return declaration->sizing == SIZED_ALONE ? 0 : (int)largest;
}

/* With `whole`, what the members do not say, nobody will. */
static struct ask make_ask(const struct group *group, const struct declaration *declaration,
                           const struct ruling *ruling, bool whole)
{
    bool by_note = declaration->sizing == SIZED_BY_NOTE || declaration->sizing == SIZED_BY_EITHER;
    bool is_queued = ruling->kueue.queue && kueue_is_served(group->store);
    const char *class_name = is_queued ? ruling->kueue.priority_class : NULL;
    const struct workload_class_record *class =
        class_name ? record_find(group->store, KIND_WORKLOAD_CLASS, NULL, class_name) : NULL;
    struct ask ask = {
        .minimum = by_note && ruling->min_members ? ruling->minimum : declaration->minimum,
        .segment = largest_segment(declaration, ruling),
        .unpreemptible = ruling->unpreemptible_by,
        .duration = time_earlier(ruling->timing.limit, ruling->timing.run_limit),
    };

    ask.size = (int)max64(ask.minimum, count_live(group));
    find_priority(group, declaration, &ask);
    if (class)
        raise_priority(&ask, class->value);
    /* To name a queue that is not honoured is to wait in the default one. */
    if (whole || ruling->names_queue)
        ask.queue = ruling->queue_key || is_queued ? ruling->queue : QUEUE_DEFAULT;
    if (whole && !ask.duration)
        ask.duration = TIME_NEVER;
    return ask;
}

/* Returns what a group that is in no store asks for. */
static struct ask rule_on(const struct group *group, const struct declaration *declaration,
                          bool whole, struct arena *arena)
{
    struct findings unheard = {.arena = arena};
    struct ruling ruling = rules_derive(group, &declaration->notes, &unheard);

    return make_ask(group, declaration, &ruling, whole);
}

/* One pod stands in for those of each template. */
static struct ask ask_of_templates(struct group group, const struct declaration *declaration,
                                   const struct templates *templates, bool whole,
                                   struct arena *arena)
{
    struct pod_record *pods = arena_alloc(arena, templates->count, sizeof(*pods));

    group.members = (struct list){0};
    for (size_t i = 0; i < templates->count; i++) {
        pods[i].record = (struct record){
            .kind = &kinds[KIND_POD], .namespace = group.namespace, .name = "", .uid = ""};
        pods[i].spec = templates->sets[i].spec;
        pods[i].spec.job = (struct job_link){0};
        pods[i].spec.deadline.after =
            time_earlier(pods[i].spec.deadline.after, templates->deadline);
        pods[i].shape = pods[i].spec.shape;
        list_add(&group.members, &pods[i]);
    }

    struct ask ask = rule_on(&group, declaration, whole && templates->count > 0, arena);

    ask.size = (int)max64(ask.minimum, templates_size(templates));
    list_free(&group.members);
    return ask;
}

/* Only the ticket knows which LocalQueue a gang is really in, and what its Workload says. */
static void heed_ticket(const struct ticket *ticket, const struct ruling *ruling, struct ask *ask)
{
    if (ticket || ruling->kueue.queue)
        ask->queue = ticket ? ticket->local_queue : QUEUE_DEFAULT;
    if (ticket && ticket->workload && ticket->workload->has_priority)
        raise_priority(ask, ticket->workload->priority);
}

struct ask ask_of_group(const struct group *group, const struct declaration *declaration,
                        const struct ruling *ruling, struct arena *arena)
{
    struct templates templates = templates_of(declaration->object, arena);
    struct ask ask = group->members.count == 0 && templates.count > 0
                         ? ask_of_templates(*group, declaration, &templates, true, arena)
                         : make_ask(group, declaration, ruling, count_live(group) > 0);

    ask.size = (int)max64(ask.size, templates_size(&templates));
    heed_ticket(group->ticket, ruling, &ask);
    return ask;
}

bool kind_makes_gangs(const struct kind *kind)
{
    for (size_t i = 0; dialects[i]; i++) {
        if (dialects[i]->object && dialects[i]->kind == kind->id)
            return true;
    }
    return kind->id == KIND_POD || kind->id == KIND_KUEUE_WORKLOAD || job_kind_of(kind);
}

static bool is_served(const struct store *store, const char *scheduler)
{
    return scheduler_is_own(store, scheduler) ||
           (take_over_of_scheduler(scheduler) & store->take_over);
}

static bool runs(const struct group *group)
{
    for (size_t i = 0; group->gang && i < group->members.count; i++) {
        const struct pod_record *pod = group->members.items[i];

        if (pod->node && !pod_record_is_finished(pod))
            return true;
    }
    return false;
}

static struct proposal proposal_of_pod(struct store *store, struct pod_record *pod,
                                       struct arena *arena)
{
    struct group alone = {.store = store, .namespace = pod->record.namespace};
    struct declaration declaration = {0};
    struct proposal proposal = {.concern = CONCERN_SURE};

    if (!is_served(store, pod->spec.scheduler) || !pod_record_is_live(pod))
        return (struct proposal){0};
    pod->served = true;
    pod->shape = pod->spec.shape;
    alone.link = pod_resolve_link(store, pod);
    list_add(&alone.members, pod);

    const struct group *group = group_find(store, alone.namespace, &alone.link);
    const struct pod_record *known =
        record_find(store, KIND_POD, alone.namespace, pod->record.name);
    bool joins = !known || known->group != group || !pod_record_is_live(known);
    bool declared = alone.link.dialect->declare(&alone, &declaration);

    if (!declared)
        declaration = (struct declaration){.sizing = SIZED_BY_EITHER};
    proposal.ask = rule_on(&alone, &declaration, declaration.sizing == SIZED_ALONE, arena);
    if (group && declaration.sizing != SIZED_ALONE) {
        proposal.ask.size = (int)max64(proposal.ask.size, count_live(group) + joins);
        if (runs(group))
            proposal.granted = group->ask;
        /* The other pods may give the limit, which this one then does not give up. */
        if (!proposal.ask.duration)
            proposal.granted.duration = 0;
    }
    list_free(&alone.members);
    return proposal;
}

/* A child is judged as part of its top job. Pods that are no gang are judged one by one. */
static struct proposal proposal_of_job(struct group group, const struct job_record *job,
                                       struct arena *arena)
{
    struct templates templates = templates_of(&job->group.record, arena);
    struct declaration declaration = job->group.declaration;
    bool is_ours = job_is_queued(group.store, job);
    bool is_gang = true;
    int64_t needed = 0;

    for (const struct job_set *set = job->sets; set < job->sets + job->set_count; set++) {
        bool names_group = set->spec.link.dialect != &job->kind->dialect;

        is_ours |= names_group ? is_served(group.store, set->spec.scheduler)
                               : scheduler_is_own(group.store, set->spec.scheduler);
        is_gang &= !names_group;
        needed += set->plan.least;
    }
    if (!is_ours || job->parent.kind)
        return (struct proposal){0};
    declaration.minimum = job->minimum > 0 ? job->minimum : (int)min64(needed, INT32_MAX);
    if (!is_gang) /* The group that its pods name says the rest. */
        declaration = (struct declaration){.sizing = SIZED_BY_EITHER};
    return (struct proposal){
        .concern = CONCERN_SURE,
        .ask = ask_of_templates(group, &declaration, &templates, is_gang, arena),
    };
}

/* The rest of a Workload only repeats its job. */
static struct proposal proposal_of_workload(const struct store *store,
                                            const struct workload_record *workload)
{
    return (struct proposal){
        .concern = kueue_is_served(store) ? CONCERN_SURE : CONCERN_NONE,
        .ask = {.has_priority = workload->has_priority, .priority = workload->priority},
    };
}

struct proposal proposal_of(struct store *store, struct record *record, struct arena *arena)
{
    if (record->kind->id == KIND_POD)
        return proposal_of_pod(store, (struct pod_record *)record, arena);
    if (record->kind->id == KIND_KUEUE_WORKLOAD)
        return proposal_of_workload(store, (const struct workload_record *)record);

    const struct group_record *object = (const struct group_record *)record;
    struct group group = {
        .store = store,
        .namespace = record->namespace,
        .link = {.dialect = object->dialect, .name = record->name},
        .object = record,
    };

    if (job_kind_of(record->kind))
        return proposal_of_job(group, (const struct job_record *)record, arena);

    struct templates templates = templates_of(record, arena);
    const struct group *known = group_find(store, record->namespace, &group.link);
    struct proposal proposal = {
        .concern = CONCERN_MAYBE,
        .ask = ask_of_templates(group, &object->declaration, &templates, true, arena),
    };

    if ((object->dialect->system & store->take_over) || (known && known->served))
        proposal.concern = CONCERN_SURE;
    else if (known && known->members.count)
        proposal.concern = CONCERN_NONE;
    return proposal;
}
