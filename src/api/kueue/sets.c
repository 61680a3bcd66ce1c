/* The pod sets of a ticket, and from them the outline that stands in line for the gang. */
#include <ctype.h>
#include <string.h>

#include "api/gangs/groups.h"
#include "api/jobs/jobs.h"
#include "api/jobs/templates.h"
#include "api/kueue/tickets.h"
#include "api/kueue/topology.h"
#include "base/arena.h"
#include "base/intern.h"
#include "base/number.h"

/* Returns a name that a Workload's schema allows, and that none of the ticket's sets has so far. */
static const char *name_set(const struct ticket *ticket, const char *given, struct arena *arena)
{
    char *name = arena_strdup(arena, given ? given : POD_SET_MAIN);

    for (char *letter = name; *letter; letter++)
        *letter = isalnum((unsigned char)*letter) ? (char)tolower((unsigned char)*letter) : '-';
    for (size_t i = 0; i < ticket->set_count; i++) {
        if (strcmp(ticket->sets[i].name, name) == 0)
            return arena_printf(arena, "%s-%zu", name, ticket->set_count);
    }
    return name;
}

static void sets_of_job(struct ticket *ticket, const struct job_record *job, int minimum,
                        struct arena *arena)
{
    const struct group *group = ticket->group;
    struct ticket_set *sets = arena_alloc(arena, job->set_count, sizeof(*sets));

    ticket->sets = sets;
    for (size_t i = 0; i < job->set_count; i++, ticket->set_count++) {
        const struct job_set *set = &job->sets[i];

        sets[i] = (struct ticket_set){
            .name = name_set(ticket, set->plan.name, arena),
            .spec = &set->spec,
            .shape = template_complete(group->store, group->namespace, &set->spec, arena).shape,
            .template = set->template,
            .path = set->plan.path,
            .count = set->plan.count,
        };
    }
    if (job->kind->dialect.kind == KIND_JOB && job->set_count && minimum < sets->count)
        sets->least = minimum;
    ticket->complete = job->set_count > 0;
}

static bool is_in_set(const struct ticket_set *set, const struct pod_spec *spec)
{
    return set->spec->role == spec->role && set->spec->kueue.role_hash == spec->kueue.role_hash &&
           amounts_equal(&set->spec->shape->requests, &spec->shape->requests);
}

const struct ticket_set *ticket_set_of(const struct ticket *ticket, const struct pod_spec *spec)
{
    const struct ticket_set *of_role = NULL;

    for (const struct ticket_set *set = ticket->sets; set < ticket->sets + ticket->set_count;
         set++) {
        if (is_in_set(set, spec))
            return set;
        of_role = set->spec->role == spec->role ? set : of_role;
    }
    return ticket->set_count == 1 ? ticket->sets : of_role;
}

static const char *role_in(const struct group *group, const struct pod_spec *spec)
{
    bool is_grouped = group->link.dialect != &single_dialect;

    return is_grouped && spec->kueue.role_hash ? spec->kueue.role_hash : spec->role;
}

static int compare_pods(const void *a, const void *b)
{
    return strcmp(((const struct record *)a)->name, ((const struct record *)b)->name);
}

static void sets_of_pods(struct ticket *ticket, int minimum, struct arena *arena)
{
    const struct list *members = &ticket->group->members;
    struct ticket_set *sets = arena_alloc(arena, POD_SETS_MAX + 1, sizeof(*sets));
    struct list pods = {0};
    int succeeded = 0;

    for (size_t i = 0; i < members->count; i++) {
        struct pod_record *pod = members->items[i];

        succeeded += pod->phase == POD_SUCCEEDED;
        if (pod_record_is_live(pod))
            list_add(&pods, pod);
    }
    list_sort(&pods, compare_pods);
    ticket->sets = sets;
    ticket->complete = pods.count > 0 && (int)pods.count + succeeded >= minimum;
    for (size_t i = 0; i < pods.count && ticket->set_count <= POD_SETS_MAX; i++) {
        const struct pod_spec *spec = &((const struct pod_record *)pods.items[i])->spec;
        size_t at = 0;

        while (at < ticket->set_count && !is_in_set(&sets[at], spec))
            at++;
        if (at == ticket->set_count) {
            sets[at].name = name_set(ticket, role_in(ticket->group, spec), arena);
            ticket->set_count++;
        }
        /* A pod that waits for admission stands for its set, since it has not been changed yet. */
        if (!sets[at].spec || spec->kueue.gated > sets[at].spec->kueue.gated) {
            sets[at].spec = spec;
            sets[at].shape = spec->shape;
            sets[at].template = spec->kueue.text;
        }
        sets[at].count++;
    }
    list_free(&pods);
}

void ticket_find_sets(struct ticket *ticket, const struct job_record *job, int minimum,
                      struct arena *arena)
{
    if (job)
        sets_of_job(ticket, job, minimum, arena);
    else
        sets_of_pods(ticket, minimum, arena);
}

static const struct shape *with_rules(struct store *store, struct arena *owner,
                                      const struct shape *base, const struct node_rules *rules)
{
    struct arena *parts = arena_create();
    struct shape shape = *base;

    sharing_lend(&base->sharing, parts);
    sharing_lend(&rules->sharing, parts);
    shape.rules = rules;
    return shape_intern(&store->cluster->shapes, owner, parts, &shape);
}

/* Admission narrows a template to its flavors, and may lower its count. The outline stays as it
 * was, so that the room is kept, and so that an evicted gang may have any flavor next. */
static struct member_set draw_set(const struct ticket *ticket, const struct ticket_set *set,
                                  struct arena *arena)
{
    const struct workload_record *workload = ticket->workload;
    const struct workload_set *original =
        workload && workload->cluster_queue ? workload_find_set(workload, set->name) : NULL;
    const struct pod_spec *spec = set->spec;
    struct member_set members = {
        .role = spec->role,
        .shape = set->shape,
        .labels = spec->labels,
        .count = set->count,
        .least = set->least,
        .subgroup = subgroup_of(ticket->group, spec),
    };

    if (!original)
        return members;

    const struct group *group = ticket->group;
    struct pod_spec before = *spec;

    before.shape = with_rules(group->store, arena, spec->shape, original->shape->rules);
    members.shape = template_complete(group->store, group->namespace, &before, arena).shape;
    if (original->least) {
        members.count = original->count;
        members.least = original->least;
    }
    return members;
}

/* Returns whether pods wait behind Kueue's gates, and none behind another as well. */
static bool is_gated(const struct group *group)
{
    bool gated = false;

    for (size_t i = 0; i < group->members.count; i++) {
        const struct pod_record *pod = group->members.items[i];

        if (!pod->spec.gate || !pod_record_is_live(pod))
            continue;
        if (!pod->spec.kueue.only_gate)
            return false;
        gated = true;
    }
    return gated;
}

/* Returns how many sets of the outline stand for a set: one for each slice that is a subgroup. */
static int count_parts(const struct ticket *ticket, const struct ticket_set *set)
{
    int size = kueue_slice_size(ticket->group, set->spec->role);

    if (size == 0 || set->count == 0 || set->count > GANG_SIZE_MAX)
        return set->count > 0;
    return (set->count - 1) / size + 1;
}

static void draw_parts(const struct ticket *ticket, const struct ticket_set *set,
                       struct member_set *parts, struct arena *arena)
{
    int size = kueue_slice_size(ticket->group, set->spec->role);

    for (int i = 0; i < count_parts(ticket, set); i++) {
        parts[i] = i ? parts[0] : draw_set(ticket, set, arena);
        if (size == 0 || set->count > GANG_SIZE_MAX)
            continue;
        parts[i].count = (int)min64(size, set->count - i * size);
        parts[i].subgroup = intern(ticket->group->store->strings, arena,
                                   arena_printf(arena, "%s/%d", set->name, i));
    }
}

static struct gang_outline draw_outline(const struct ticket *ticket, struct arena *arena)
{
    struct gang_outline outline = {.gated = is_gated(ticket->group)};
    size_t count = 0;

    for (size_t i = 0; i < ticket->set_count; i++)
        count += (size_t)count_parts(ticket, &ticket->sets[i]);

    struct member_set *sets = arena_alloc(arena, count, sizeof(*sets));

    for (size_t i = 0; i < ticket->set_count; i++) {
        draw_parts(ticket, &ticket->sets[i], sets + outline.set_count, arena);
        outline.set_count += (size_t)count_parts(ticket, &ticket->sets[i]);
    }
    outline.sets = sets;
    return outline;
}

static void add_pick(struct gang_facts *facts, struct flavor_pick *picks, struct flavor_pick pick)
{
    for (size_t i = 0; i < facts->pick_count; i++) {
        if (picks[i].role == pick.role && picks[i].flavor == pick.flavor)
            return;
    }
    picks[facts->pick_count++] = pick;
}

static void draw_picks(const struct ticket *ticket, struct gang_facts *facts, struct arena *arena)
{
    const struct workload_record *workload = ticket->workload;
    struct strings *strings = ticket->group->store->strings;
    struct flavor_pick *picks =
        arena_alloc(arena, workload->grant_count * ticket->set_count, sizeof(*picks));

    for (size_t i = 0; i < workload->grant_count; i++) {
        const struct grant *grant = &workload->grants[i];

        for (size_t at = 0; at < ticket->set_count; at++) {
            const struct ticket_set *set = &ticket->sets[at];

            if (workload->set_count == 1 || strcmp(set->name, grant->set) == 0)
                add_pick(
                    facts, picks,
                    (struct flavor_pick){set->spec->role, intern(strings, arena, grant->flavor)});
        }
    }
    facts->picks = picks;
}

void ticket_draw(const struct ticket *ticket, struct gang_facts *facts, struct arena *arena)
{
    const struct workload_record *workload = ticket->workload;

    if (ticket->group->store->mode == STORE_LIVE && ticket->complete &&
        (ticket->job || is_gated(ticket->group)))
        facts->outline = draw_outline(ticket, arena);
    if (workload && workload->cluster_queue && !workload->finished)
        draw_picks(ticket, facts, arena);
}
