#include "engine/volumes/usage.h"

#include "base/arena.h"
#include "engine/search/search.h"
#include "model/cluster.h"
#include "model/ledger.h"

/* One mount on a node. Those of a node form a stack. */
struct attachment {
    struct attachment *below;
    const char *driver;
    const char *volume; /* NULL for one that no other mount has. */
    bool is_first;      /* None below it has the same volume. */
    int total;          /* The driver's volumes from here down. */
};

struct usage {
    struct arena *arena;
    const struct ledger *ledger;
    const struct gang *gang;
    struct map users;        /* By claim, and by volume where that has another name. */
    struct attachment **top; /* By node id; NULL until the node is asked about. */
    struct attachment *spares;
};

static const struct mounts *mounts_held(const struct usage *usage, const struct hold *hold)
{
    static const struct mounts none;
    bool is_lifted =
        hold->kind == HOLD_KEPT || (hold->kind == HOLD_PREPARING && hold->gang == usage->gang);

    return hold->pod && !is_lifted ? &hold->pod->facts.mounts : &none;
}

static void count_member(struct usage *usage, const char *key)
{
    struct users *users = map_get(&usage->users, key);

    if (!users) {
        users = arena_alloc(usage->arena, 1, sizeof(*users));
        map_put(&usage->users, key, users);
    }
    users->members++;
}

static void count_holder(struct usage *usage, const char *key, const struct pod *pod)
{
    struct users *users = map_get(&usage->users, key);

    if (!users)
        return;
    users->holders++;
    if (!users->example || pod_compare_rank(pod, users->example) < 0)
        users->example = pod;
}

static void count_holders(struct usage *usage)
{
    for (size_t i = 0; i < usage->ledger->entry_count; i++) {
        const struct hold *hold = usage->ledger->entries[i].hold;
        const struct mounts *mounts = mounts_held(usage, hold);

        for (size_t j = 0; j < mounts->count; j++) {
            count_holder(usage, mounts->items[j].claim, hold->pod);
            if (mounts->items[j].volume != mounts->items[j].claim)
                count_holder(usage, mounts->items[j].volume, hold->pod);
        }
    }
}

static void forget_users(void *usage)
{
    map_clear(&((struct usage *)usage)->users, NULL);
}

struct usage *usage_create(struct arena *arena, const struct ledger *ledger,
                           const struct gang *gang, const struct member *members, int count)
{
    struct usage *usage = arena_alloc(arena, 1, sizeof(*usage));

    *usage = (struct usage){
        .arena = arena,
        .ledger = ledger,
        .gang = gang,
        .top = arena_alloc(arena, ledger->node_capacity, sizeof(void *)),
    };
    arena_defer(arena, forget_users, usage);
    for (int i = 0; i < count; i++) {
        const struct mounts *mounts = &members[i].pod->facts.mounts;

        for (size_t j = 0; j < mounts->count; j++) {
            count_member(usage, mounts->items[j].claim);
            if (mounts->items[j].volume != mounts->items[j].claim)
                count_member(usage, mounts->items[j].volume);
        }
    }
    count_holders(usage);
    return usage;
}

struct users *usage_of(const struct usage *usage, const struct mount *mount)
{
    return map_get(&usage->users, mount->claim);
}

bool usage_is_shared(const struct usage *usage, const struct mount *mount)
{
    const struct users *of_claim = usage_of(usage, mount);
    const struct users *of_volume = map_get(&usage->users, mount->volume);

    return of_claim->members + of_claim->holders > 1 || of_volume->members + of_volume->holders > 1;
}

static const struct attachment *push(struct usage *usage, const struct node *node,
                                     const char *driver, const char *volume)
{
    struct attachment *made = usage->spares;

    if (made)
        usage->spares = made->below;
    else
        made = arena_alloc(usage->arena, 1, sizeof(*made));
    *made = (struct attachment){usage->top[node->id], driver, volume, .is_first = true};
    for (const struct attachment *one = made->below; one; one = one->below) {
        if (one->driver == driver && made->total == 0)
            made->total = one->total;
        if (volume && one->volume == volume)
            made->is_first = false;
    }
    made->total += made->is_first;
    usage->top[node->id] = made;
    return made;
}

static void load_node(struct usage *usage, const struct node *node)
{
    const struct list *holds = &usage->ledger->accounts[node->id].holds;

    push(usage, node, NULL, NULL); /* Marks it as loaded. */
    for (size_t i = 0; i < holds->count; i++) {
        const struct mounts *mounts = mounts_held(usage, holds->items[i]);

        for (size_t j = 0; j < mounts->count; j++) {
            if (mounts->items[j].driver)
                push(usage, node, mounts->items[j].driver, mounts->items[j].volume);
        }
    }
}

bool usage_attach(struct usage *usage, const struct mount *mount, bool shared,
                  const struct node *node)
{
    if (!usage->top[node->id])
        load_node(usage, node);

    const struct attachment *made = push(usage, node, mount->driver, shared ? mount->volume : NULL);
    int64_t limit = storage_attach_limit(&usage->ledger->cluster->storage, node, mount->driver);

    if (!made->is_first || made->total <= limit)
        return true;
    usage_detach(usage, node);
    return false;
}

void usage_detach(struct usage *usage, const struct node *node)
{
    struct attachment *top = usage->top[node->id];

    usage->top[node->id] = top->below;
    top->below = usage->spares;
    usage->spares = top;
}
