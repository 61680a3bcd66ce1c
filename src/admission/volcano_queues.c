/* The hooks for Volcano's Queues. */
#include <string.h>

#include "admission/volcano.h"
#include "api/take_over.h"
#include "api/volcano/queues.h"
#include "base/json.h"
#include "base/json_build.h"
#include "base/number.h"
#include "base/text.h"

#define QUEUES "scheduling.volcano.sh", "queues"
#define ANCESTORS_MAX 32

static const struct queue_record *find_queue(const struct verdict *verdict, const char *name)
{
    return record_find(verdict->review->context->store, KIND_VOLCANO_QUEUE, NULL, name);
}

/* Returns the Queues whose parent is called `name`, as a list to free. */
static struct list children_of(const struct verdict *verdict, const char *name)
{
    const struct map *all = &verdict->review->context->store->tables[KIND_VOLCANO_QUEUE].records;
    struct list children = {0};

    for (struct map_entry *entry = map_first(all); entry; entry = map_next(entry)) {
        struct queue_record *queue = map_value(entry);

        if (text_compare(queue->facts.parent, name) == 0)
            list_add(&children, queue);
    }
    return children;
}

/* Returns the name of one child, or NULL. */
static const char *child_of(const struct verdict *verdict, const char *name)
{
    struct list children = children_of(verdict, name);
    const struct record *child = list_pop(&children);

    list_free(&children);
    return child ? child->name : NULL;
}

void volcano_require_open_queue(struct verdict *verdict, const char *name)
{
    const struct queue_record *queue = find_queue(verdict, name);

    if (store_is_absent(verdict->review->context->store, &kinds[KIND_VOLCANO_QUEUE]))
        return;
    if (strcmp(name, QUEUE_ROOT) == 0 || child_of(verdict, name))
        verdict_refuse(verdict, "spec.queue: the Queue %s is above others; name one of those",
                       name);
    else if (!queue && strcmp(name, QUEUE_DEFAULT) != 0)
        verdict_refuse(verdict, "spec.queue: there is no Queue \"%.100s\"", name);
    else if (queue && queue->facts.state != QUEUE_OPEN)
        verdict_refuse(verdict, "spec.queue: the Queue %s is closed", name);
}

static void default_queue(const struct review *review, struct verdict *verdict)
{
    int64_t weight = 0;

    if (!json_int(json_at(review->object, "spec.weight"), &weight) || weight == 0)
        verdict_set(verdict, "/spec", "weight", "1");
    if (!json_at(review->object, "spec.reclaimable"))
        verdict_set(verdict, "/spec", "reclaimable", "true");
}

const struct hook volcano_queue_defaults_hook = {
    .name = "volcano-queue-defaults",
    .mutates = true,
    .take_over = TAKE_OVER_VOLCANO,
    .rules = (const struct hook_rule[]){{QUEUES, OPERATION_CREATE, "v1beta1"}, {0}},
    .judge = default_queue,
};

static struct quota quota_of(const struct queue_record *queue, const char *resource)
{
    for (size_t i = 0; i < queue->facts.quota_count; i++) {
        if (queue->facts.quotas[i].resource == resource)
            return queue->facts.quotas[i];
    }
    return quota_unset(NULL, resource);
}

static bool exceeds(int64_t amount, int64_t bound)
{
    return bound != QUOTA_UNSET && amount > bound;
}

static void check_own_amounts(struct verdict *verdict, const struct queue_record *queue)
{
    for (size_t i = 0; i < queue->facts.quota_count; i++) {
        const struct quota *quota = &queue->facts.quotas[i];

        if (exceeds(quota->guarantee, quota->deserved) ||
            exceeds(quota->guarantee, quota->ceiling) || exceeds(quota->deserved, quota->ceiling))
            verdict_refuse(verdict,
                           "%s: guarantee must be at most deserved, and both at most "
                           "capability",
                           quota->resource);
    }
}

/* `proposed` stands in for the child of its name. It may be the parent itself. */
static void check_children(struct verdict *verdict, const struct queue_record *parent,
                           const struct queue_record *proposed)
{
    struct list children = children_of(verdict, parent->record.name);

    list_remove(&children, find_queue(verdict, proposed->record.name));
    if (proposed != parent)
        list_add(&children, (void *)proposed);
    for (size_t i = 0; i < parent->facts.quota_count; i++) {
        const struct quota *bound = &parent->facts.quotas[i];
        int64_t guarantees = 0;
        int64_t shares = 0;
        int64_t ceiling = 0;

        for (size_t at = 0; at < children.count; at++) {
            struct quota quota = quota_of(children.items[at], bound->resource);

            guarantees = add_saturating(guarantees, max64(quota.guarantee, 0));
            shares = add_saturating(shares, max64(quota.deserved, 0));
            ceiling = max64(ceiling, quota.ceiling);
        }
        if (exceeds(guarantees, bound->guarantee) || exceeds(shares, bound->deserved))
            verdict_refuse(verdict,
                           "%s: the children of %s would together have a higher %s than it",
                           bound->resource, parent->record.name,
                           exceeds(shares, bound->deserved) ? "deserved" : "guarantee");
        if (proposed == parent && exceeds(ceiling, bound->ceiling))
            verdict_refuse(verdict, "%s: a child has a higher capability", bound->resource);
    }
    list_free(&children);
}

static void check_ancestors(struct verdict *verdict, const struct queue_record *queue)
{
    const char *name = queue->facts.parent;

    for (int depth = 0; name && depth < ANCESTORS_MAX; depth++) {
        const struct queue_record *above = find_queue(verdict, name);

        if (strcmp(name, queue->record.name) == 0)
            verdict_refuse(verdict, "spec.parent: the Queue would be above itself");
        else if (!above)
            verdict_refuse(verdict, "spec.parent: there is no Queue \"%.100s\"", name);
        if (verdict->refusal || !above)
            return;
        if (depth == 0)
            check_children(verdict, above, queue);
        for (size_t i = 0; i < queue->facts.quota_count; i++) {
            const struct quota *quota = &queue->facts.quotas[i];

            if (exceeds(quota->ceiling, quota_of(above, quota->resource).ceiling))
                verdict_refuse(verdict, "%s: its capability is higher than that of %s, above it",
                               quota->resource, name);
        }
        name = above->facts.parent;
    }
}

static void judge_deletion(struct verdict *verdict, const char *name)
{
    const char *child = child_of(verdict, name);

    if (strcmp(name, QUEUE_DEFAULT) == 0 || strcmp(name, QUEUE_ROOT) == 0)
        verdict_refuse(verdict, "the Queue %s cannot be deleted", name);
    else if (child)
        verdict_refuse(verdict, "the Queue %s is the parent of %s; delete that first", name, child);
}

static void judge_queue(const struct review *review, struct verdict *verdict)
{
    struct arena *arena = review->arena;
    const char *name = json_string(json_at(review->old_object, "metadata.name"));

    if (!review->object) {
        judge_deletion(verdict, name ? name : review->name);
        return;
    }
    if (text_compare(json_pack(arena, json_get(review->object, "spec")),
                     json_pack(arena, json_get(review->old_object, "spec"))) == 0)
        return;

    const struct queue_record *queue = (const struct queue_record *)store_preview(
        review->context->store, &kinds[KIND_VOLCANO_QUEUE], review->object, arena);

    if (queue->record.fault)
        verdict_refuse(verdict, "%s", queue->record.fault);
    check_own_amounts(verdict, queue);
    check_ancestors(verdict, queue);
    check_children(verdict, queue, queue);
    for (const struct finding *one = queue->findings.warnings; one; one = one->next)
        verdict_warn(verdict, "%s", one->text);
}

const struct hook volcano_queue_rules_hook = {
    .name = "volcano-queue-rules",
    .take_over = TAKE_OVER_VOLCANO,
    .rules =
        (const struct hook_rule[]){
            {QUEUES, OPERATION_CREATE | OPERATION_UPDATE | OPERATION_DELETE, "v1beta1"}, {0}},
    .judge = judge_queue,
};
