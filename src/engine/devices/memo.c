#include "engine/devices/memo.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "model/devices/index.h"

/* With so many it starts afresh. Counters make keys long, and then it is the bytes that count. */
enum {
    ANSWERS_MAX = 8192,
    KEY_BYTES_MAX = 16 << 20,
};

struct remembered {
    enum verdict verdict;
    int count;
    struct pick items[];
};

static void key_set(struct buffer *key, const struct site *site, struct device_set set)
{
    for (int i = 0; 64 * i < site->inventory->stock.count; i++)
        buffer_add_key(key, set.words[i]);
}

/* Of an attribute, only which devices agree on it matters. */
static void key_constraint(struct buffer *key, const struct device_stock *stock,
                           const struct device_constraint *constraint)
{
    const struct trait *values[DEVICES_MAX];
    size_t count = 0;

    buffer_add_key(key, constraint->distinct);
    for (int i = 0; i < stock->count; i++) {
        const struct trait *trait =
            traits_get(&stock->devices[i]->attributes, constraint->attribute);
        size_t at = 0;

        while (trait && at < count && !traits_agree(values[at], trait))
            at++;
        if (trait && at == count)
            values[count++] = trait;
        buffer_add_key(key, trait ? at + 1 : 0);
    }
}

static void key_spec(struct buffer *key, const struct site *site, const struct device_spec *spec)
{
    buffer_add_key(key, spec->request_count);
    for (int i = 0; i < spec->request_count; i++) {
        buffer_add_key(key, spec->requests[i].option_count);
        for (int j = 0; j < spec->requests[i].option_count; j++) {
            const struct device_option *option = &spec->requests[i].options[j];

            buffer_add_key(key, option->sieve->takes_all ? 0 : option->count);
            buffer_add_key(key, option->sieve->resource != NULL);
            buffer_add_key(key, option->constraints);
            key_set(key, site, inventory_sift(site->inventory, option->sieve));
        }
    }
    buffer_add_key(key, spec->constraint_count);
    for (int i = 0; i < spec->constraint_count; i++)
        key_constraint(key, &site->inventory->stock, &spec->constraints[i]);
}

static void key_task(struct buffer *key, const struct site *site, int index)
{
    const struct task *task = &site->tasks[index];
    int twin = 0;

    while (!tasks_are_twins(&site->tasks[twin], task))
        twin++;
    buffer_add_key(key, twin);
    if (twin < index)
        return;
    buffer_add_key(key, site_lead(site, index));
    buffer_add_key(key, task->is_own);
    buffer_add_key(key, task->is_later);
    buffer_add_key(key, task->nearness.link);
    buffer_add_key(key, task->nearness.most);
    buffer_add_key(key, task->nearness.per_pod);
    buffer_add_key(key, task->nearness.options);
    buffer_add_key(key, task->spec_count);
    for (int i = 0; i < task->spec_count; i++)
        key_spec(key, site, task->specs[i]);
}

static void key_site(struct buffer *key, const struct site *site)
{
    buffer_add(key, site->inventory->layout);
    buffer_add_key(key, site->is_crowded);
    key_set(key, site, site->taken);
    key_set(key, site, site->leaving);
    key_set(key, site, site->near);
    for (int i = 0; i < site->task_count; i++)
        key_task(key, site, i);
}

static struct remembered *work_out(const struct site *site, struct picks *picks, site_solver *solve)
{
    enum verdict verdict = solve(site, picks);
    int count = verdict == VERDICT_FITS && picks ? picks->count : 0;
    struct remembered *answer = xcalloc(1, sizeof(*answer) + (size_t)count * sizeof(struct pick));

    answer->verdict = verdict;
    answer->count = count;
    if (count > 0)
        memcpy(answer->items, picks->items, (size_t)count * sizeof(struct pick));
    return answer;
}

bool memo_solve(const struct site *site, struct picks *picks, site_solver *solve)
{
    struct map *answers = &site->index->answers;
    struct buffer key = {0};

    buffer_add_key(&key, picks != NULL);
    key_site(&key, site);

    struct remembered *answer = map_get(answers, buffer_text(&key));

    if (!answer) {
        size_t count = map_count(answers);

        if (count == ANSWERS_MAX || count * key.length > KEY_BYTES_MAX)
            map_clear(answers, free);
        answer = work_out(site, picks, solve);
        map_put(answers, buffer_text(&key), answer);
    }
    buffer_free(&key);
    if (picks) {
        picks->count = answer->count;
        memcpy(picks->items, answer->items, (size_t)answer->count * sizeof(struct pick));
    }
    site->index->doubts += answer->verdict == VERDICT_UNKNOWN;
    return answer->verdict == VERDICT_FITS;
}
