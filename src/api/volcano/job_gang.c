/* The gang of a Volcano Job: how many pods it needs, and which it will make. */
#include <limits.h>

#include "api/classes.h"
#include "api/gangs/groups.h"
#include "api/take_over.h"
#include "api/volcano/job.h"
#include "base/arena.h"
#include "base/number.h"

struct sharing_task {
    size_t index;
    int priority;
};

static int compare_priorities(const void *a, const void *b)
{
    const struct sharing_task *first = a;
    const struct sharing_task *second = b;
    int order = compare64(second->priority, first->priority);

    return order ? order : compare64((int64_t)first->index, (int64_t)second->index);
}

/* Shares out `minimum`, leaving out the tasks that depend on others if `only_first`. */
static int *share_out(const struct store *store, const struct volcano_job *job, int minimum,
                      bool only_first, struct arena *arena)
{
    const struct volcano_spec *spec = &job->spec;
    int *shares = arena_alloc(arena, spec->task_count, sizeof(*shares));
    struct list order = {0};

    for (size_t i = 0; i < spec->task_count; i++) {
        struct sharing_task task = {.index = i};

        if (job->sets[i].spec.priority_class)
            priority_class_find(store, job->sets[i].spec.priority_class, &task.priority);
        if (!only_first || !spec->tasks[i].need_count)
            list_add(&order, arena_copy(arena, &task, 1, sizeof(task)));
    }
    list_sort(&order, compare_priorities);
    for (int turn = 0; turn < 2; turn++) {
        for (size_t at = 0; at < order.count; at++) {
            size_t i = ((const struct sharing_task *)order.items[at])->index;
            int most = turn == 0 ? spec->tasks[i].minimum : spec->tasks[i].replicas;
            int more = (int)min64(minimum, most - shares[i]);

            shares[i] += more;
            minimum -= more;
        }
    }
    list_free(&order);
    return shares;
}

int *volcano_job_share_minimum(const struct store *store, const struct volcano_job *job,
                               struct arena *arena)
{
    return share_out(store, job, job->spec.minimum, false, arena);
}

/* It counts as guessed so that the pods appear, for autoscalers, when only nodes are lacking. */
static struct gang_outline make_outline(const struct store *store, const struct volcano_job *job,
                                        int minimum, struct arena *arena)
{
    const int *shares = share_out(store, job, minimum, true, arena);
    struct member_set *sets = arena_alloc(arena, job->spec.task_count, sizeof(*sets));
    size_t count = 0;

    for (size_t i = 0; i < job->spec.task_count; i++) {
        const struct pod_spec *spec = &job->sets[i].spec;

        if (shares[i]) {
            sets[count++] = (struct member_set){.role = spec->role,
                                                .shape = spec->shape,
                                                .labels = spec->labels,
                                                .count = shares[i]};
        }
    }
    return (struct gang_outline){.sets = sets, .set_count = count, .guessed = true};
}

static bool has_member(const struct group *group, const char *role)
{
    for (size_t i = 0; i < group->members.count; i++) {
        const struct pod_record *pod = group->members.items[i];

        if (pod->spec.role == role && !pod->record.gone_by)
            return true;
    }
    return false;
}

/* Returns, for each task, how many of its pods have failed for good. */
static int *count_written_off(const struct group *group, const struct volcano_job *job,
                              struct arena *arena)
{
    int *counts = arena_alloc(arena, job->spec.task_count, sizeof(*counts));

    for (size_t i = 0; i < group->members.count; i++) {
        const struct pod_record *pod = group->members.items[i];

        if (volcano_job_writes_off(job, pod))
            counts[volcano_find_task(&job->spec, pod->spec.role) - job->spec.tasks]++;
    }
    return counts;
}

/* The gang does not wait for pods that cannot come: those that have failed for good, and those of a
 * task that waits for others to run, until the first of them is there. */
static void size_gang(const struct group *group, const struct volcano_job *job,
                      struct declaration *declaration, struct arena *arena)
{
    const struct volcano_spec *spec = &job->spec;
    const int *lost = count_written_off(group, job, arena);
    struct role_minimum *roles = arena_alloc(arena, spec->task_count, sizeof(*roles));
    size_t role_count = 0;
    int64_t minimum = spec->minimum;
    int64_t possible = 0;
    int64_t in_partitions = 0;

    for (size_t i = 0; i < spec->task_count; i++) {
        const struct volcano_task *task = &spec->tasks[i];
        const char *role = job->sets[i].spec.role;
        bool comes_later = task->need_count && !has_member(group, role);
        int can_have = comes_later ? 0 : (int)max64(task->replicas - lost[i], 0);
        int needs = (int)min64(task->minimum, can_have);

        if (needs > 0)
            roles[role_count++] = (struct role_minimum){role, needs};
        if (comes_later && spec->minimum >= spec->task_minima)
            minimum -= task->minimum;
        declaration->is_staged |= task->need_count > 0;
        possible += can_have;
        in_partitions += min64((int64_t)task->least_partitions * task->partition_size, can_have);
        /* A restart asks for them again, which the gang must be admitted afresh for. */
        declaration->closed |= lost[i] > 0 && job->phase == PHASE_RESTARTING;
    }
    if (!declaration->findings.invalid)
        declaration->minimum = (int)min64(min64(max64(minimum, in_partitions), possible), INT_MAX);
    declaration_set_roles(declaration, roles, role_count);
}

static bool declare(const struct group *group, struct declaration *declaration)
{
    const struct store *store = group->store;

    if (!group_record_declare(group, declaration))
        return false;

    const struct volcano_job *job = (const struct volcano_job *)declaration->object;

    size_gang(group, job, declaration, store->scratch);
    if (store->mode == STORE_LIVE && !declaration->closed && !declaration->findings.invalid)
        declaration->outline = make_outline(store, job, declaration->minimum, store->scratch);
    return true;
}

static void expand(struct store *store, struct group_record *record)
{
    const struct volcano_job *job = (struct volcano_job *)record;
    struct link link = {.dialect = &volcano_job_dialect, .name = record->record.name};

    if (group_touch(store, record->record.namespace, &link)->members.count == 0)
        expand_job(store, record, job->sets, job->spec.task_count);
}

static const struct group_record *status_holder(const struct group *group)
{
    return volcano_job_group(group->store, (const struct volcano_job *)group->object);
}

const struct dialect volcano_job_dialect = {
    .prefix = "volcano-job",
    .object = "Volcano Job",
    .kind = KIND_VOLCANO_JOB,
    .system = TAKE_OVER_VOLCANO,
    .declare = declare,
    .expand = expand,
    .status_holder = status_holder,
};
