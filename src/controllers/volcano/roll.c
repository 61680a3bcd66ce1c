/* Which pods a Job has. */
#include <limits.h>

#include "base/arena.h"
#include "base/number.h"
#include "base/text.h"
#include "controllers/volcano/pass.h"

static int compare_names(const void *a, const void *b)
{
    return text_compare(((const struct record *)a)->name, ((const struct record *)b)->name);
}

static void count(struct pod_tally *tally, const struct pod_record *pod)
{
    const struct volcano_member *member = pod->volcano;

    if (pod->record.gone_by || member->dismissed) {
        tally->terminating++;
        return;
    }
    tally->unknown += member->unknown;
    tally->pending += pod->phase == POD_PENDING && !member->unknown;
    tally->running += pod->phase == POD_RUNNING && !member->unknown;
    tally->succeeded += pod->phase == POD_SUCCEEDED;
    tally->failed += pod->phase == POD_FAILED;
    tally->ready += member->ready || pod->phase == POD_SUCCEEDED;
    if (!pod_record_is_finished(pod))
        tally->restarts = (int)min64((int64_t)tally->restarts + member->restarts, INT_MAX);
}

const struct volcano_task *roll_task_of(const struct pass *pass, const struct pod_record *pod)
{
    const struct volcano_task *task = volcano_find_task(pass->spec, pod->spec.role);

    return task && (pod->spec.rank.pod_index < task->replicas || pass->invalid) ? task : NULL;
}

static void enrol(struct pass *pass, struct pod_record *pod)
{
    const struct volcano_task *task = roll_task_of(pass, pod);
    bool is_surplus = !task && !pass->invalid && pass->phase <= PHASE_RUNNING;

    if (is_surplus || pod->volcano->dismissed)
        list_add(&pass->discards, pod);
    if (is_surplus)
        pass->total.terminating++;
    else
        count(&pass->total, pod);
    if (task)
        count(&pass->tallies[task - pass->spec->tasks], pod);
}

void roll_take(struct pass *pass)
{
    const struct view *view = pass->view;
    const struct tie *tie = tie_first(view->store, KIND_VOLCANO_JOB, view->namespace, view->name);

    for (; tie; tie = tie->next) {
        const struct pod_record *pod = (const struct pod_record *)tie->record;

        if (tie->record->kind->id == KIND_POD && !tie->record->retired &&
            uids_agree(pod->controller.uid, pass->job->group.record.uid))
            list_add(&pass->pods, tie->record);
    }
    list_sort(&pass->pods, compare_names);
    pass->tallies = arena_alloc(pass->arena, pass->spec->task_count, sizeof(*pass->tallies));
    for (size_t i = 0; i < pass->pods.count; i++)
        enrol(pass, pass->pods.items[i]);
}

const struct pod_tally *roll_tally(const struct pass *pass, const struct volcano_task *task)
{
    return &pass->tallies[task - pass->spec->tasks];
}

int tally_staying(const struct pod_tally *tally)
{
    return tally->pending + tally->running + tally->succeeded + tally->failed + tally->unknown;
}

bool roll_may_start(const struct pass *pass, const struct volcano_task *task)
{
    size_t met = 0;

    if (task->need_count == 0 || tally_staying(roll_tally(pass, task)) > 0)
        return true;
    for (size_t i = 0; i < task->need_count; i++)
        met += roll_tally(pass, task->needs[i])->ready >= task->needs[i]->minimum;
    return task->needs_any ? met > 0 : met == task->need_count;
}
