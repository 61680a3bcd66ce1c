#include "api/kueue/tickets.h"

#include <string.h>

#include "api/classes.h"
#include "api/gangs/groups.h"
#include "api/jobs/jobs.h"
#include "api/kueue/topology.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/intern.h"
#include "base/number.h"
#include "base/text.h"
#include "base/timestamp.h"

/* A ticket's entry in the store, which goes with the ticket unless a successor has replaced it. */
struct entry {
    struct ticket ticket;
    struct map *map;
    const char *key;
};

static void withdraw(void *data)
{
    const struct entry *entry = data;

    if (map_get(entry->map, entry->key) == entry)
        map_remove(entry->map, entry->key);
}

const struct ticket *ticket_find(const struct store *store, const char *namespace, const char *name)
{
    struct buffer key = {0};

    record_write_key(&key, namespace, name);

    const struct ticket *ticket = map_get(&store->kueue.tickets, buffer_text(&key));

    buffer_free(&key);
    return ticket;
}

static bool has_queued_member(const struct group *group)
{
    for (size_t i = 0; i < group->members.count; i++) {
        if (((const struct pod_record *)group->members.items[i])->spec.kueue.queued)
            return true;
    }
    return false;
}

/* Kueue has names for the Workloads of jobs, pods and its own groups, and for no other gangs. */
static const char *name_workload(const struct group *group, const struct gang_facts *facts,
                                 struct arena *arena)
{
    const struct link *link = &group->link;
    struct object_ref owner = {.kind = &kinds[KIND_POD], .name = link->name, .uid = facts->key};

    if (link->dialect == &kueue_pods_dialect)
        return link->name;
    if (link->dialect == &single_dialect && group->members.count)
        owner = record_ref(group->members.items[0]);
    else if (group->object && !link->part)
        owner = record_ref(group->object);
    return workload_name(arena, &owner);
}

static struct ticket *issue(struct group *group, const struct gang_facts *facts,
                            struct arena *arena)
{
    struct store *store = group->store;
    struct entry *entry = arena_alloc(arena, 1, sizeof(*entry));
    const char *name = name_workload(group, facts, arena);

    *entry = (struct entry){
        .ticket = {.group = group, .workload_name = name},
        .map = &store->kueue.tickets,
        .key = arena_printf(arena, "%s/%s", group->namespace, name),
    };
    entry->ticket.workload = record_find(store, KIND_KUEUE_WORKLOAD, group->namespace, name);
    map_put(entry->map, entry->key, entry);
    arena_defer(arena, withdraw, entry);
    return &entry->ticket;
}

static void obstruct(struct gang_facts *facts, enum reason reason, const char *message)
{
    if (!facts->obstacle.reason)
        facts->obstacle = (struct obstacle){reason, message};
}

static void pass_warnings_on(const void *record, struct findings *findings)
{
    const struct kueue_record *kueue = record;

    for (const struct finding *one = kueue ? kueue->findings.warnings : NULL; one; one = one->next)
        findings_warn(findings, "%s", one->text);
}

static bool lets_in(const struct store *store, const struct pool_record *pool, const char *name)
{
    const struct labels none = {0};
    const struct labels *labels = map_get(&store->cluster->namespaces, name);

    return selector_matches(&pool->namespaces, labels ? labels : &none, name);
}

bool ticket_has_bound_pod(const struct ticket *ticket)
{
    const struct list *members = &ticket->group->members;

    for (size_t i = 0; i < members->count; i++) {
        const struct pod_record *pod = members->items[i];

        if (pod->node && pod_record_is_live(pod))
            return true;
    }
    return false;
}

/* Pods that are ready are bound as soon as their gang has room, whatever its checks say. */
static bool would_skip_checks(const struct ticket *ticket, const struct pool_record *pool)
{
    const struct group *group = ticket->group;

    if (!pool->check_count || group->store->mode == STORE_PLAN ||
        (ticket->workload && ticket->workload->admitted) || ticket_has_bound_pod(ticket))
        return false;
    if (ticket->job)
        return !ticket->job->suspended;
    for (size_t i = 0; i < group->members.count; i++) {
        const struct pod_record *pod = group->members.items[i];

        if (!pod->spec.kueue.gated && pod_record_is_live(pod))
            return true;
    }
    return false;
}

/* Says what keeps a gang that has no quota yet out of its ClusterQueue, or returns NULL. */
static const char *find_bar(const struct ticket *ticket, const struct local_queue_record *local,
                            const struct gang_facts *facts, struct arena *arena)
{
    const struct store *store = ticket->group->store;
    const char *missing = store->mode == STORE_PLAN ? "was not given" : "does not exist";

    if (!local)
        return arena_printf(arena, "LocalQueue %s/%s %s", facts->namespace, facts->queue, missing);
    if (local->kueue.record.fault)
        return arena_strdup(arena, local->kueue.record.fault);

    const char *name = local->cluster_queue;
    const struct pool_record *pool = record_find(store, KIND_CLUSTER_QUEUE, NULL, name);

    if (!pool)
        return arena_printf(arena, "ClusterQueue %s of LocalQueue %s %s", name, facts->queue,
                            missing);
    if (local->stop != STOP_NONE)
        return arena_printf(arena, "LocalQueue %s is stopped", facts->queue);
    if (!pool->kueue.record.fault && !lets_in(store, pool, facts->namespace))
        return arena_printf(arena, "the namespaceSelector of ClusterQueue %s %s namespace %s", name,
                            pool->namespaces.matches_nothing ? "is missing, and so leaves out"
                                                             : "does not match",
                            facts->namespace);
    return NULL;
}

static void warn_of_pool(const struct store *store, const struct pool_record *pool,
                         struct findings *findings)
{
    const char *parent = pool->facts.parent;

    pass_warnings_on(pool, findings);
    if (parent)
        pass_warnings_on(record_find(store, KIND_COHORT, NULL, strchr(parent, '/') + 1), findings);
    for (size_t i = 0; i < pool->facts.group_count; i++) {
        const struct flavor_group *group = &pool->facts.groups[i];

        for (size_t at = 0; at < group->flavor_count; at++)
            pass_warnings_on(record_find(store, KIND_FLAVOR, NULL, group->flavors[at]), findings);
    }
    for (size_t i = 0; store->mode == STORE_PLAN && i < pool->check_count; i++)
        findings_warn(findings, "a plan takes the AdmissionCheck %s to pass", pool->checks[i].name);
}

/* Returns the ClusterQueue in which its Workload has quota, or NULL. Its owner may be able to write
 * that status, so until a pod is bound it counts only where the gang could have been let in. */
static const char *reserved_in(const struct ticket *ticket, const struct local_queue_record *local)
{
    const struct group *group = ticket->group;
    const struct workload_record *workload = ticket->workload;
    const char *name = workload && !workload->finished ? workload->cluster_queue : NULL;

    if (!name || ticket_has_bound_pod(ticket))
        return name;

    const struct pool_record *pool = record_find(group->store, KIND_CLUSTER_QUEUE, NULL, name);
    bool leads_there = local && text_compare(local->cluster_queue, name) == 0;

    return leads_there && pool && lets_in(group->store, pool, group->namespace) ? name : NULL;
}

/* A gang that has quota stays in that ClusterQueue, whatever becomes of its way in. */
static void join_queue(const struct ticket *ticket, struct gang_facts *facts,
                       struct findings *findings)
{
    const struct store *store = ticket->group->store;
    const struct local_queue_record *local =
        record_find(store, KIND_LOCAL_QUEUE, facts->namespace, ticket->local_queue);
    const char *reserved = reserved_in(ticket, local);
    const char *name = reserved || !local ? reserved : local->cluster_queue;
    const struct pool_record *pool =
        name ? record_find(store, KIND_CLUSTER_QUEUE, NULL, name) : NULL;

    facts->queue = intern(store->strings, findings->arena, ticket->local_queue);
    facts->queue_key = pool ? intern(store->strings, findings->arena, pool->key) : NULL;
    pass_warnings_on(ticket->workload, findings);
    pass_warnings_on(local, findings);
    if (pool)
        warn_of_pool(store, pool, findings);

    const char *bar = reserved && pool ? NULL : find_bar(ticket, local, facts, findings->arena);

    if (!bar && pool && would_skip_checks(ticket, pool))
        bar = arena_printf(findings->arena,
                           "ClusterQueue %s has admission checks, which only a suspended job can "
                           "wait for, or pods with the scheduling gate " GATE_ADMISSION,
                           name);
    if (bar)
        obstruct(facts, REASON_QUEUE_UNAVAILABLE, bar);
}

/* A job's own PriorityClass counts, or else that of the first template which has one. */
static void take_template_priority(const struct ticket *ticket, struct gang_facts *facts)
{
    if (!ticket->job || ticket->job->group.declaration.priority_class)
        return;
    for (size_t i = 0; i < ticket->set_count; i++) {
        const char *name = ticket->sets[i].spec->priority_class;

        if (name && priority_class_find(ticket->group->store, name, &facts->priority))
            return;
    }
}

/* Users change a Workload's priority to move it up the line, so once it exists it has the say. */
static void set_priority(struct ticket *ticket, const char *class_name, struct gang_facts *facts,
                         struct findings *findings)
{
    const struct store *store = ticket->group->store;
    const struct workload_record *workload = ticket->workload;
    const struct workload_class_record *class =
        class_name ? record_find(store, KIND_WORKLOAD_CLASS, NULL, class_name) : NULL;

    ticket->priority_class = class ? class_name : NULL;
    take_template_priority(ticket, facts);
    if (workload && workload->has_priority &&
        (workload->priority_class == class_name || workload->cluster_queue)) {
        ticket->priority_class = intern(store->strings, findings->arena, workload->priority_class);
        facts->priority = workload->priority;
    } else if (class) {
        facts->priority = class->value;
    } else if (class_name) {
        findings_refuse(findings, "there is no WorkloadPriorityClass \"%.100s\"", class_name);
    }
}

static void heed_workload(const struct ticket *ticket, struct gang_facts *facts,
                          struct arena *arena)
{
    const struct workload_record *workload = ticket->workload;

    if (!workload || workload->finished)
        return;
    facts->timing.limit = time_earlier(facts->timing.limit, workload->limit * SECOND);
    if (!workload->active)
        obstruct(facts, REASON_NOT_ALLOWED,
                 arena_printf(arena, "Workload %s is deactivated", ticket->workload_name));
    else if (workload->resting)
        obstruct(facts, REASON_BACKING_OFF,
                 arena_printf(arena, "Workload %s is evicted, and not back in line yet",
                              ticket->workload_name));
    /* The room of pods that are stopped on purpose is not kept for their return. */
    facts->closed |= workload->resting && workload->cluster_queue;
}

static void warn_unheeded(const struct kueue_notes *notes, struct findings *findings)
{
    if (notes->queue && strcmp(notes->queue, LOCAL_QUEUE_DEFAULT) != 0)
        findings_warn(findings,
                      "Kueue's queue \"%.100s\" is not honoured: that takes --take-over kueue, "
                      "Kueue's CRDs, and the label on a job or its pods",
                      notes->queue);
    if (notes->priority_class)
        findings_warn(findings, KUEUE_PREFIX "priority-class has no effect outside Kueue's queues");
}

void ticket_derive(struct group *group, const struct kueue_notes *notes, struct gang_facts *facts,
                   struct findings *findings)
{
    const struct store *store = group->store;
    const struct job_record *job = kueue_job_of_group(group);

    kueue_topology_apply(group, notes, &facts->rules, findings);
    if (!job && !(kueue_is_served(store) && notes->queue && has_queued_member(group))) {
        warn_unheeded(notes, findings);
        return;
    }

    struct ticket *ticket = issue(group, facts, findings->arena);

    group->ticket = ticket;
    ticket->job = job && job->can_suspend ? job : NULL;
    ticket->local_queue = job ? job->queue : notes->queue;
    ticket->limit = notes->limit;
    ticket_find_sets(ticket, job, facts->minimum, findings->arena);
    set_priority(ticket, notes->priority_class, facts, findings);
    heed_workload(ticket, facts, findings->arena);
    join_queue(ticket, facts, findings);
    ticket_draw(ticket, facts, findings->arena);
    if (ticket->set_count > POD_SETS_MAX)
        findings_refuse(findings, "it has %zu pod sets, and a Workload may have at most %d",
                        ticket->set_count, POD_SETS_MAX);
    ticket_settle_minimum(ticket, facts);
}
