#include "engine/evict/victim.h"

#include "base/arena.h"
#include "base/number.h"
#include "engine/life/checkpoint.h"
#include "engine/life/life.h"
#include "engine/life/roster.h"
#include "engine/state.h"
#include "model/cluster.h"
#include "model/ledger.h"

struct loss loss_add(struct loss a, struct loss b)
{
    return (struct loss){add_saturating(a.work, b.work), add_saturating(a.gpus, b.gpus),
                         a.pods + b.pods};
}

int loss_compare(struct loss a, struct loss b)
{
    if (a.work != b.work)
        return compare64(a.work, b.work);
    return a.gpus != b.gpus ? compare64(a.gpus, b.gpus) : compare64(a.pods, b.pods);
}

int victim_compare(const void *first, const void *second)
{
    const struct victim *a = first;
    const struct victim *b = second;
    int order = loss_compare(a->loss, b->loss);

    if (order == 0)
        order = compare64(a->is_whole, b->is_whole);
    if (order == 0)
        order = compare64(b->flock->life->record.started, a->flock->life->record.started);
    if (order == 0)
        order = life_compare(b->flock->life, a->flock->life);
    return order ? order : compare64(a->rank, b->rank);
}

static bool is_staying(const struct flock *flock, const struct pod *pod)
{
    return pod_is_active(pod) && pod->facts.evictable && !pod->eviction_asked &&
           !(flock->is_shrinking && pod->doomed);
}

static struct victim *add_victim(struct engine *engine, struct flock *flock, size_t capacity,
                                 struct list *victims)
{
    struct victim *victim = arena_alloc(engine->scratch, 1, sizeof(*victim));

    victim->flock = flock;
    victim->tier = flock->warrant.tier;
    victim->holds = arena_alloc(engine->scratch, capacity, sizeof(void *));
    list_add(victims, victim);
    return victim;
}

static void add_pod(struct victim *victim, const struct pod *pod)
{
    victim->holds[victim->hold_count++] = pod->hold;
    victim->loss.gpus = add_saturating(victim->loss.gpus, shape_gpus(pod->facts.shape));
    victim->loss.pods++;
}

static int64_t time_at_stake(const struct engine *engine, const struct life *life)
{
    int64_t since = max64(life->record.started, checkpoint_last(life));

    if (!life->record.started || engine->settings.preemption.by_priority_alone)
        return 0;
    return max64(0, engine->now - since);
}

static void add_whole(struct engine *engine, struct flock *flock, struct list *victims)
{
    const struct life *life = flock->life;
    const struct list *pods = &life->gang->pods;
    size_t kept = life->seats.kept.count;
    struct victim *victim =
        add_victim(engine, flock, pods->count + kept + life->berth.count, victims);

    for (size_t i = 0; i < pods->count; i++) {
        if (is_staying(flock, pods->items[i]))
            add_pod(victim, pods->items[i]);
    }
    for (size_t i = 0; i < kept; i++)
        victim->holds[victim->hold_count++] = life->seats.kept.items[i];
    for (size_t i = 0; i < life->berth.count; i++)
        victim->holds[victim->hold_count++] = life->berth.places[i].hold;
    victim->is_whole = true;
    victim->loss.work = multiply_saturating(victim->loss.gpus, time_at_stake(engine, life));
    /* A successor does not know for whom a gang was asked, and so only finds it cheap. */
    if (life->notice.is_whole)
        victim->tier = TIER_FIRST;
    else if (life->record.asked && !life->notice.issuer.reminder)
        victim->loss.work = 0;
    if (victim->hold_count == 0)
        list_pop(victims);
}

static struct list staying_by_rank(struct engine *engine, const struct flock *flock)
{
    const struct gang *gang = flock->life->gang;
    struct list pods = {.items = arena_alloc(engine->scratch, gang->pods.count, sizeof(void *))};

    for (size_t i = 0; i < gang->pods.count; i++) {
        if (is_staying(flock, gang->pods.items[i]))
            pods.items[pods.count++] = gang->pods.items[i];
    }
    list_sort(&pods, pod_compare_rank);
    return pods;
}

static int *count_role_spares(struct engine *engine, const struct gang_facts *facts,
                              const struct list *pods)
{
    int *spares = arena_alloc(engine->scratch, facts->role_count, sizeof(*spares));

    for (size_t r = 0; r < facts->role_count; r++) {
        spares[r] = -facts->roles[r].count;
        for (size_t i = 0; i < pods->count; i++)
            spares[r] += ((const struct pod *)pods->items[i])->facts.role == facts->roles[r].role;
    }
    return spares;
}

static int *spare_of_role(const struct gang_facts *facts, int *spares, const struct pod *pod)
{
    for (size_t r = 0; r < facts->role_count; r++) {
        if (facts->roles[r].role == pod->facts.role)
            return &spares[r];
    }
    return NULL;
}

/* Returns whether `count` pods can go together: they are of one role, and none leads the gang. */
static bool can_go(void *const *pods, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct pod_facts *facts = &((const struct pod *)pods[i])->facts;

        if (facts->inseparable || facts->rank.leads ||
            facts->role != ((const struct pod *)pods[0])->facts.role)
            return false;
    }
    return true;
}

static size_t count_ranked(const struct list *pods)
{
    size_t count = 0;

    while (count < pods->count &&
           ((const struct pod *)pods->items[count])->facts.shape->accelerator)
        count++;
    return count ? count : pods->count;
}

static void add_part(struct engine *engine, struct flock *flock, struct list part, int *role_spares,
                     struct list *victims)
{
    const struct life *life = flock->life;
    const struct pod *first = part.items[0];
    struct victim *victim = add_victim(engine, flock, part.count, victims);

    for (size_t i = 0; i < part.count; i++)
        add_pod(victim, part.items[i]);
    victim->role_spare = spare_of_role(&life->gang->facts, role_spares, first);
    victim->rank = ++flock->parts;
    if (first->doomed && !life->notice.is_whole)
        victim->tier = TIER_FIRST;
}

/* Any pod can go, the highest rank first. But where there are segments ranks must stay unbroken, so
 * the choice is between the last one, the last two, and so on. */
static void add_surplus(struct engine *engine, struct flock *flock, int succeeded,
                        struct list *victims)
{
    const struct gang_facts *facts = &flock->life->gang->facts;
    struct list pods = staying_by_rank(engine, flock);
    int *role_spares = count_role_spares(engine, facts, &pods);
    size_t size = (size_t)max64(1, facts->rules.segment_size);
    size_t end = size > 1 ? count_ranked(&pods) : pods.count;

    flock->spare =
        (int)min64((int64_t)pods.count + succeeded - facts->minimum, (int64_t)pods.count - 1);
    for (size_t back = size; back <= end; back += size) {
        struct list part = {.items = &pods.items[end - back], .count = size > 1 ? back : 1};

        if ((int)part.count > flock->spare)
            break;
        if (can_go(part.items, part.count))
            add_part(engine, flock, part, role_spares, victims);
    }
}

void victims_of(struct engine *engine, struct life *life, struct warrant warrant, bool in_part,
                const bool *issuer, struct list *victims)
{
    const bool *other = life->notice.issuer.reminder;
    struct roster roster = roster_take(life, engine->now);

    engine->steps += (int64_t)life->gang->pods.count;
    /* A gang that is being given nodes is passed over, but does not escape a notice that way. */
    if (other ? other != issuer : roster.preparing + roster.binding > 0)
        return;

    struct flock *flock = arena_alloc(engine->scratch, 1, sizeof(*flock));

    *flock = (struct flock){.life = life, .warrant = warrant};
    add_whole(engine, flock, victims);
    if (in_part && life->state == GANG_RUNNING &&
        roster.bound + roster.succeeded > life->gang->facts.minimum)
        add_surplus(engine, flock, roster.succeeded, victims);
}

void victims_once_shrunk(struct engine *engine, struct life *life, struct warrant warrant,
                         const bool *issuer, struct list *victims)
{
    const struct notice *notice = &life->notice;

    if (!notice->issuer.reminder || notice->issuer.reminder == issuer || notice->is_whole)
        return;

    struct flock *flock = arena_alloc(engine->scratch, 1, sizeof(*flock));

    *flock = (struct flock){.life = life, .warrant = warrant, .is_shrinking = true};
    add_whole(engine, flock, victims);
    add_surplus(engine, flock, roster_take(life, engine->now).succeeded, victims);
}

void victims_remove(struct engine *engine, void *const *victims, size_t count)
{
    struct ledger *ledger = engine->cluster->ledger;

    for (size_t v = 0; v < count; v++) {
        const struct victim *victim = victims[v];

        for (int i = 0; i < victim->hold_count; i++) {
            if (ledger_has(ledger, victim->holds[i]))
                ledger_remove(ledger, victim->holds[i]);
        }
        engine->steps += victim->hold_count;
    }
}
