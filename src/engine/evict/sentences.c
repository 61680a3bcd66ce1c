#include "engine/evict/sentences.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "engine/choose.h"
#include "engine/evict/victim.h"
#include "engine/life/life.h"
#include "engine/quota/tree.h"
#include "engine/state.h"
#include "model/ledger.h"
#include "model/node.h"
#include "model/pod.h"

enum {
    NAMES_MAX = 8
};

static const char *explain(struct arena *arena, const struct life *hunter,
                           const struct flock *flock)
{
    const struct gang_facts *own = &hunter->gang->facts;
    const struct life *life = flock->life;

    if (flock->warrant.cause == CAUSE_RESERVATION) {
        return arena_printf(arena, "it is movable, and gives back room that was held for %s/%s",
                            own->namespace, own->name);
    }
    if (flock->warrant.cause == CAUSE_RECLAIM) {
        return arena_printf(arena, "%s is above its share, and %s/%s reclaims the room for %s",
                            life->branch->facts.title, own->namespace, own->name,
                            hunter->branch->facts.title);
    }
    return arena_printf(arena, "it is preempted by %s/%s, whose priority is %d against its %d",
                        own->namespace, own->name, own->priority, life->standing.priority);
}

static int compare_gangs(const void *first, const void *second)
{
    const struct victim *a = first;
    const struct victim *b = second;
    int order = life_compare(a->flock->life, b->flock->life);

    if (order == 0 && a->is_whole != b->is_whole)
        order = a->is_whole ? -1 : 1;
    return order ? order : victim_compare(a, b);
}

static void add_pods(struct sentence *sentence, const struct victim *victim)
{
    for (int i = 0; i < victim->hold_count; i++) {
        struct pod *pod = sentence->life->gang->pods.items[victim->holds[i]->pod->index];

        if (victim->hold_count == 1 || !list_has(&sentence->pods, pod))
            sentence->pods.items[sentence->pods.count++] = pod;
    }
}

struct sentence *sentences_pass(struct engine *engine, const struct life *hunter,
                                const struct list *victims, size_t *count)
{
    struct arena *arena = engine->scratch;
    struct sentence *sentences = arena_alloc(arena, victims->count, sizeof(*sentences));
    struct list sorted = {
        .items = arena_copy(arena, victims->items, victims->count, sizeof(void *)),
        .count = victims->count,
    };

    list_sort(&sorted, compare_gangs);
    *count = 0;
    for (size_t i = 0; i < sorted.count; i++) {
        const struct victim *victim = sorted.items[i];
        struct life *life = victim->flock->life;

        if (*count == 0 || sentences[*count - 1].life != life) {
            sentences[(*count)++] = (struct sentence){
                .life = life,
                .pods.items = victim->is_whole
                                  ? NULL
                                  : arena_alloc(arena, life->gang->pods.count, sizeof(void *)),
                .stop = {.cause = victim->flock->warrant.cause,
                         .why = explain(arena, hunter, victim->flock),
                         .beneficiary = hunter->gang,
                         .is_metered = true},
            };
        }
        if (sentences[*count - 1].pods.items)
            add_pods(&sentences[*count - 1], victim);
    }
    return sentences;
}

struct sentence sentence_to_move(struct engine *engine, struct life *life,
                                 const struct choice *destination, const char *purpose)
{
    struct node *const *nodes = destination->answer.nodes;
    struct buffer why = {0};
    int named = 0;

    buffer_add(&why, "it is moved to ");
    for (int i = 0; i < destination->count && named <= NAMES_MAX; i++) {
        if (i > 0 && nodes[i] == nodes[i - 1])
            continue;
        buffer_add(&why, named ? ", " : "");
        buffer_add(&why, named++ < NAMES_MAX ? nodes[i]->name : "and more");
    }
    buffer_printf(&why, " %s", purpose);
    return (struct sentence){
        .life = life,
        .stop = {.cause = CAUSE_DEFRAGMENTATION,
                 .why = buffer_finish(&why, engine->scratch),
                 .is_metered = true},
        .destination = arena_copy(engine->scratch, destination, 1, sizeof(*destination)),
    };
}

const char *sentences_describe(const struct sentence *sentences, size_t count, struct arena *arena)
{
    struct buffer message = {0};

    buffer_add(&message, sentences[0].destination ? "it moves " : "it evicts ");
    for (size_t i = 0; i < count && i < NAMES_MAX; i++) {
        const struct gang_facts *facts = &sentences[i].life->gang->facts;

        buffer_printf(&message, "%s%s%s/%s", i ? ", " : "",
                      sentences[i].pods.count ? "a part of " : "", facts->namespace, facts->name);
    }
    if (count > NAMES_MAX)
        buffer_printf(&message, " and %zu more", count - NAMES_MAX);
    return buffer_finish(&message, arena);
}
