#include "engine/line.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "engine/bid.h"
#include "engine/life/life.h"
#include "engine/order.h"
#include "engine/quota/tree.h"
#include "engine/state.h"
#include "model/cluster.h"

static void key_text(struct buffer *key, const char *text)
{
    buffer_add(key, text ? text : "");
    buffer_add(key, "\n");
}

static void key_layout(struct buffer *key, const struct layout *layout)
{
    buffer_add_key(key, layout->fence_count);
    for (int i = 0; i < layout->fence_count; i++)
        buffer_add_key(key, layout->fences[i]);
    buffer_add_key(key, layout->pin_level + 1);
    buffer_add_key(key, layout->spread_level + 1);
    buffer_add_key(key, layout->segment_level + 1);
    buffer_add_key(key, layout->segment_size);
    buffer_add_key(key, layout->exclusive);
    buffer_add_key(key, layout->nearness.most ? layout->nearness.link + 1 : 0);
    buffer_add_key(key, layout->nearness.per_pod);
    key_text(key, layout->fence_label);
    key_text(key, layout->pin_domain);
}

/* A line's gangs share one message, which may name any claim that has a say in a placement. */
static void key_claims(struct buffer *key, const struct storage *storage,
                       const struct demand *demand)
{
    for (int i = 0; i < demand->ready_count; i++) {
        const struct mounts *mounts = &demand->ready[i].pod->facts.mounts;
        const struct device_claims *claims = &demand->ready[i].pod->facts.claims;

        for (size_t j = 0; j < mounts->count; j++) {
            if (mounts->items[j].reach || storage_is_contended(storage, &mounts->items[j]))
                key_text(key, mounts->items[j].claim);
        }
        for (size_t j = 0; j < claims->count; j++) {
            if (claims->items[j].shared)
                key_text(key, claims->items[j].key);
        }
    }
}

static bool is_same_kind(const struct pod_facts *a, const struct pod_facts *b)
{
    return a->shape == b->shape && a->role == b->role;
}

/* A refusal holds its shapes, so their addresses cannot come to mean others while it stands. */
static void key_demand(struct buffer *key, const struct demand *demand)
{
    key_layout(key, &demand->request.layout);
    buffer_add_key(key, demand->patient_until != 0);
    buffer_add_key(key, demand->is_outline);
    buffer_add_key(key, demand->request.gang->facts.outline.guessed);
    buffer_add_key_of(key, demand->terms.branch);
    buffer_add_key(key, demand->terms.unpreemptible);
    buffer_add_key(key, demand->terms.must_own);
    buffer_add_key(key, demand->terms.meek);
    buffer_add_key(key, demand->terms.priority);
    buffer_add_key(key, demand->terms.duration);
    buffer_add_key(key, demand->terms.deadline);
    buffer_add_key(key, demand->terms.movable);
    buffer_add_key(key, demand->terms.window);
    buffer_add_key(key, demand->need);
    buffer_add_key(key, demand->role_count);
    for (size_t i = 0; i < demand->role_count; i++) {
        key_text(key, demand->roles[i].role);
        buffer_add_key(key, demand->roles[i].count);
    }
    for (int i = 0; i < demand->ready_count; i++) {
        const struct pod_facts *facts = &demand->ready[i].pod->facts;

        if (i + 1 < demand->ready_count && is_same_kind(facts, &demand->ready[i + 1].pod->facts))
            continue;
        buffer_add_key(key, i);
        buffer_add_key_of(key, facts->shape);
        key_text(key, facts->role);
    }
}

static void note_index(void *item, size_t index)
{
    struct life *life = item;

    life->line_index = index;
    if (index == 0)
        life->line->terms.queued = life->standing.queued;
}

static struct line *add_line(struct lines *lines, const char *key)
{
    struct line *line = xcalloc(1, sizeof(*line));

    line->lives = (struct heap){.order = life_compare, .moved = note_index};
    line->key = xstrdup(key);
    line->shared = key != NULL;
    list_add(&lines->all, line);
    if (key)
        map_put(&lines->shared, key, line);
    return line;
}

static struct line *find_line(struct lines *lines, const struct cluster *cluster,
                              const struct life *life, const struct demand *demand)
{
    struct buffer key = {0};

    if (life->alone || life->impatient || life->shunned.count || life->attempt.fresh ||
        life->gang->facts.pick_count || demand->request.anchor_count)
        return add_line(lines, NULL);
    key_demand(&key, demand);
    key_claims(&key, &cluster->storage, demand);

    struct line *line = map_get(&lines->shared, buffer_text(&key));

    if (!line)
        line = add_line(lines, buffer_text(&key));
    buffer_free(&key);
    return line;
}

static void enter(const struct engine *engine, struct line *line, struct life *life,
                  const struct demand *demand)
{
    line->now = &engine->now;
    line->terms = demand->terms;
    life->line = line;
    heap_push(&line->lives, life);
    note_index(heap_top(&line->lives), 0);
}

void line_join(struct lines *lines, struct engine *engine, struct life *life,
               const struct roster *roster)
{
    enum purpose purpose = lines == &engine->growing ? FOR_GROWTH : FOR_ADMISSION;
    struct demand demand = demand_make(engine, life, roster, purpose);

    if (demand.obstacle.reason != REASON_NONE)
        return;
    if (demand.patient_until)
        life_wake_by(engine, life, demand.patient_until);
    if (life_rests_until(life) > engine->now)
        life_wake_by(engine, life, life_rests_until(life));
    enter(engine, find_line(lines, engine->cluster, life, &demand), life, &demand);

    if (life == engine->promise.holder)
        engine->promise.check_at = engine->now; /* It may ask for something else now. */
}

void line_leave(struct life *life)
{
    if (life->line)
        heap_remove(&life->line->lives, life->line_index);
    life->line = NULL;
}

static bool is_particular(const struct bid *bid)
{
    for (int i = 0; i < bid->count; i++) {
        if (bid->ways[i].choice.answer.particular)
            return true;
    }
    return false;
}

void line_refuse(struct lines *lines, struct engine *engine, struct life *life,
                 const struct demand *demand, const struct bid *bid)
{
    if (bid->count == 0) { /* Only a change to the queues can help, and that reviews every gang. */
        line_leave(life);
        return;
    }
    if (is_particular(bid) && life->line->shared) {
        line_leave(life);
        life->alone = true;
        enter(engine, add_line(lines, NULL), life, demand);
    }
    refusal_remember(&life->line->refusal, engine->cluster->ledger, bid);
}

int line_compare(const struct line *a, const struct line *b)
{
    int order = order_compare(&a->terms, &b->terms, *a->now);

    return order ? order : life_compare(heap_top(&a->lives), heap_top(&b->lives));
}

bool line_is_strict(const struct line *line)
{
    return line->terms.branch && line->terms.branch->facts.strict && !line->terms.is_growth;
}

const struct life *line_blocker(const struct lines *lines, const struct life *life)
{
    const struct line *first = life->line;

    if (!first || !line_is_strict(first))
        return NULL;
    for (size_t i = 0; i < lines->all.count; i++) {
        const struct line *line = lines->all.items[i];

        if (line->lives.items.count && line->terms.branch == first->terms.branch &&
            line_compare(line, first) < 0)
            first = line;
    }
    return heap_top(&first->lives) == life ? NULL : heap_top(&first->lives);
}

void lines_catch_up(struct lines *lines, struct engine *engine)
{
    for (size_t i = 0; i < lines->all.count; i++)
        refusal_catch_up(&((struct line *)lines->all.items[i])->refusal, engine->cluster->ledger);
}

void lines_sweep(struct lines *lines)
{
    for (size_t i = lines->all.count; i > 0; i--) {
        struct line *line = lines->all.items[i - 1];

        if (line->lives.items.count > 0)
            continue;
        list_swap_out(&lines->all, i - 1);
        if (line->shared)
            map_remove(&lines->shared, line->key);
        refusal_forget(&line->refusal);
        list_free(&line->lives.items);
        free(line->appetite.restraint);
        free(line->message);
        free(line->key);
        free(line);
    }
}

void lines_clear(struct lines *lines)
{
    lines_sweep(lines);
    list_free(&lines->all);
}
