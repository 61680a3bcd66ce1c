#include "engine/life/roster.h"

#include "base/number.h"
#include "engine/life/life.h"
#include "model/gang.h"
#include "model/ledger.h"
#include "model/pod.h"

bool roster_is_ready(const struct pod *pod)
{
    return pod_is_unbound(pod) && !pod->hold && pod->facts.obstacle.reason == REASON_NONE;
}

/* A demand is made only when no attempt is under way, or to enlarge one from this very round. */
bool roster_is_choosable(const struct pod *pod)
{
    return roster_is_ready(pod) || (pod->hold && pod->hold->kind == HOLD_PREPARING);
}

bool roster_has_node(const struct pod *pod)
{
    return pod_is_active(pod) || (pod->hold && pod->hold->kind == HOLD_BINDING);
}

bool roster_exists(const struct pod *pod)
{
    return pod_is_active(pod) || pod_is_unbound(pod);
}

static void count_bound(struct roster *roster, const struct pod *pod)
{
    roster->start = roster->bound ? min64(roster->start, pod->facts.started) : pod->facts.started;
    roster->bound++;
    roster->unstarted += pod->facts.phase == POD_PENDING;
    roster->foreign += !pod->facts.evictable;
    roster->bare += !pod->facts.evictable || !pod->facts.controlled;
}

static bool comes_first(const struct pod *a, const struct pod *b)
{
    if (a->facts.obstacle.reason != b->facts.obstacle.reason)
        return a->facts.obstacle.reason < b->facts.obstacle.reason;
    return pod_compare_rank(a, b) < 0;
}

static void count_unbound(struct roster *roster, const struct pod *pod)
{
    roster->uncontrolled += !pod->facts.controlled;
    roster->newest = max64(roster->newest, pod->facts.created);
    if (pod->hold) {
        roster->binding += pod->hold->kind == HOLD_BINDING;
        roster->preparing += pod->hold->kind == HOLD_PREPARING;
    } else if (roster_is_ready(pod)) {
        roster->ready++;
    } else {
        roster->hindered++;
        if (!roster->worst || comes_first(pod, roster->worst))
            roster->worst = pod;
    }
}

static int departed_count(const struct life *life)
{
    return (int)map_count(&life->departed) + life->departed_before;
}

struct roster roster_take(const struct life *life, int64_t now)
{
    const struct gang *gang = life->gang;
    struct roster roster = {.succeeded = departed_count(life)};

    for (size_t i = 0; i < gang->pods.count; i++) {
        const struct pod *pod = gang->pods.items[i];

        if (pod_is_active(pod))
            count_bound(&roster, pod);
        else if (pod_is_unbound(pod))
            count_unbound(&roster, pod);
        else if (pod->facts.phase == POD_SUCCEEDED)
            roster.succeeded++;
        else
            roster.lost++;
        if (pod->hold && pod->facts.gone_by > now)
            roster.grace_ends = max64(roster.grace_ends, pod->facts.gone_by);
    }
    if (gang->facts.minimum_excludes_succeeded)
        roster.succeeded = 0;
    return roster;
}

int roster_owed_minimum(const struct life *life)
{
    int minimum = life->gang->facts.minimum;

    return life->record.admitted > 0 ? (int)min64(minimum, life->record.admitted) : minimum;
}

/* The role of a member that has been deleted is not kept, so it may stand for any. */
int roster_role_lack(const struct life *life, const char *role, int minimum,
                     bool (*counts)(const struct pod *pod))
{
    const struct gang *gang = life->gang;
    int lack = minimum - departed_count(life);

    for (size_t i = 0; i < gang->pods.count && lack > 0; i++) {
        const struct pod *pod = gang->pods.items[i];
        bool succeeded =
            pod->facts.phase == POD_SUCCEEDED && !gang->facts.minimum_excludes_succeeded;

        lack -= pod->facts.role == role && (succeeded || counts(pod));
    }
    return (int)max64(lack, 0);
}

bool roster_is_whole(const struct life *life, const struct roster *roster, int minimum)
{
    const struct gang_facts *facts = &life->gang->facts;

    if (roster->bound + roster->succeeded < minimum)
        return false;
    for (size_t i = 0; minimum == facts->minimum && i < facts->role_count; i++) {
        if (roster_role_lack(life, facts->roles[i].role, facts->roles[i].count, pod_is_active))
            return false;
    }
    return true;
}
