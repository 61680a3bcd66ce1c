#include "api/guards/allotments.h"

#include <stdlib.h>
#include <string.h>

#include "api/gangs/absentees.h"
#include "api/gangs/groups.h"
#include "api/guards/resource_quotas.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/number.h"
#include "base/text.h"

/* A namespace, for as long as it has allotments or is stale. */
struct tenant {
    char *namespace;
    struct list allotments;
    bool stale;
};

/* It is held by its group's facts. */
struct allotment {
    struct group *group;
    struct tenant *tenant;
    size_t index; /* Among the tenant's. */
    struct absentees absentees;
    bool has_begun;      /* Some of its pods exist. */
    bool is_foreseen;    /* Muster would give room to the pods that do not. */
    const char *refusal; /* NULL if the quotas have room. */
};

/* One line of one quota, during a review. */
struct account {
    const struct resource_quota *quota;
    const struct quota_line *line;
    int64_t used;
    int64_t set_aside;
};

struct books {
    struct store *store;
    const char *namespace;
    struct list accounts;
};

static void outdate(struct store *store, struct tenant *tenant)
{
    if (!tenant->stale)
        list_add(&store->stale_tenants, tenant);
    tenant->stale = true;
}

void allotments_outdate(struct store *store, struct record *record)
{
    struct tenant *tenant = map_get(&store->tenants, record->namespace);

    if (tenant)
        outdate(store, tenant);
}

static void enter(struct store *store, struct allotment *allotment)
{
    const char *namespace = allotment->group->namespace;
    struct tenant *tenant = map_get(&store->tenants, namespace);

    if (!tenant) {
        tenant = xcalloc(1, sizeof(*tenant));
        tenant->namespace = xstrdup(namespace);
        map_put(&store->tenants, namespace, tenant);
    }
    allotment->tenant = tenant;
    allotment->index = list_add(&tenant->allotments, allotment);
    allotment->group->allotment = allotment;
    outdate(store, tenant);
}

void allotment_withdraw(struct group *group)
{
    struct allotment *allotment = group->allotment;

    group->allotment = NULL;
    group->last_refusal = allotment ? allotment->refusal : NULL;
    if (!allotment)
        return;

    struct allotment *moved = list_swap_out(&allotment->tenant->allotments, allotment->index);

    if (moved)
        moved->index = allotment->index;
    outdate(group->store, allotment->tenant);
}

static bool is_under_quota(const struct group *group)
{
    struct list quotas = {0};

    resource_quotas_list(group->store, group->namespace, &quotas);

    bool any = quotas.count > 0;

    list_free(&quotas);
    return any;
}

/* The engine goes by an outline while no pod is bound, and a plan places pods that are to come. */
static void survey_members(struct allotment *allotment, const struct gang_facts *facts)
{
    const struct list *members = &allotment->group->members;
    bool bound = false;

    for (size_t i = 0; i < members->count; i++) {
        const struct pod_record *pod = members->items[i];

        bound |= pod->node && pod_record_is_live(pod);
        allotment->has_begun |= !pod->spec.sizes && pod_record_is_live(pod);
        allotment->is_foreseen |= pod->spec.sizes != NULL;
    }
    allotment->is_foreseen |= facts->outline.set_count > 0 && !bound;
}

void allotment_apply(struct group *group, struct gang_facts *facts, struct arena *arena)
{
    if (facts->closed || facts->obstacle.reason != REASON_NONE || !is_under_quota(group))
        return;

    struct allotment draft = {.group = group, .absentees = absentees_of(group, facts, arena)};

    if (draft.absentees.pods == 0)
        return;
    draft.refusal = arena_strdup(arena, group->last_refusal);
    survey_members(&draft, facts);
    enter(group->store, arena_copy(arena, &draft, 1, sizeof(draft)));
    facts->absence = draft.refusal;
    if (draft.refusal && draft.is_foreseen)
        facts->obstacle = (struct obstacle){REASON_QUOTA_EXCEEDED, draft.refusal};
}

static void open_accounts(struct books *books, const struct resource_quota *quota)
{
    struct account *accounts =
        arena_alloc(books->store->scratch, quota->line_count, sizeof(*accounts));
    const struct tie *tie = resource_quota_pods(books->store, books->namespace);

    for (; tie; tie = tie->next) {
        const struct pod_record *pod = (const struct pod_record *)tie->record;

        if (pod->record.retired || pod_record_is_finished(pod) || pod->spec.sizes ||
            !resource_quota_covers(quota, &pod->spec))
            continue;
        for (size_t i = 0; i < quota->line_count; i++)
            accounts[i].used =
                add_saturating(accounts[i].used, quota_line_charge(&quota->lines[i], &pod->spec));
    }
    for (size_t i = 0; i < quota->line_count; i++) {
        accounts[i].quota = quota;
        accounts[i].line = &quota->lines[i];
        accounts[i].used = max64(accounts[i].used, quota->lines[i].reported);
        list_add(&books->accounts, &accounts[i]);
    }
}

/* Of pods that are guessed, it is not known which scopes they are in. */
static bool concerns(const struct account *account, const struct absentees *absentees, size_t index)
{
    return absentees->guessed
               ? account->quota->scope_count == 0
               : resource_quota_covers(account->quota, &absentees->items[index].spec);
}

static int64_t need_of(const struct account *account, const struct absentees *absentees)
{
    int64_t need = 0;

    for (size_t i = 0; i < absentees->count; i++) {
        const struct absentee *some = &absentees->items[i];

        if (concerns(account, absentees, i))
            need = add_saturating(
                need,
                multiply_saturating(quota_line_charge(account->line, &some->spec), some->count));
    }
    return need;
}

static const char *find_omission(const struct books *books, const struct account *account,
                                 const struct absentees *absentees)
{
    for (size_t i = 0; i < absentees->count; i++) {
        if (concerns(account, absentees, i) &&
            quota_line_misses(books->store, books->namespace, account->line,
                              &absentees->items[i].spec))
            return arena_printf(books->store->scratch,
                                "the ResourceQuota %s limits %s, which not every container sets",
                                account->quota->record.name, account->line->key);
    }
    return NULL;
}

static const char *find_excess(const struct books *books, const struct account *account,
                               const struct absentees *absentees)
{
    const struct quota_line *line = account->line;
    int64_t left = max64(0, line->hard - account->used);
    int64_t need = need_of(account, absentees);
    struct buffer text = {0};

    if (need <= left - account->set_aside)
        return NULL;
    buffer_printf(&text, "its %d missing pod%s would take ", absentees->pods,
                  plural(absentees->pods));
    amount_write(&text, line->resource, need);
    buffer_printf(&text, " %.317s, but the ResourceQuota %s has ", line->key,
                  account->quota->record.name);
    amount_write(&text, line->resource, left - account->set_aside);
    buffer_add(&text, " of ");
    amount_write(&text, line->resource, line->hard);
    buffer_add(&text, account->set_aside ? " left after the gangs ahead of it" : " left");
    return buffer_finish(&text, books->store->scratch);
}

/* Returns why the quotas have no room. A group whose pods may never come keeps none from others. */
static const char *allot(const struct books *books, const struct allotment *allotment)
{
    const struct absentees *absentees = &allotment->absentees;
    const char *refusal = NULL;

    for (size_t i = 0; i < books->accounts.count && !refusal; i++) {
        refusal = find_omission(books, books->accounts.items[i], absentees);
        if (!refusal)
            refusal = find_excess(books, books->accounts.items[i], absentees);
    }
    if (refusal || !allotment->is_foreseen || absentees->guessed)
        return refusal;
    for (size_t i = 0; i < books->accounts.count; i++) {
        struct account *account = books->accounts.items[i];

        account->set_aside += need_of(account, absentees);
    }
    return NULL;
}

static int compare_turns(const void *a, const void *b)
{
    const struct allotment *first = a;
    const struct allotment *second = b;
    const struct gang_facts *one = &first->group->gang->facts;
    const struct gang_facts *other = &second->group->gang->facts;
    int order = compare64(second->has_begun, first->has_begun);

    if (order == 0)
        order = compare64(other->priority, one->priority);
    if (order == 0)
        order = compare64(one->created, other->created);
    if (order == 0)
        order = compare64(one->sequence, other->sequence);
    return order ? order : gang_compare_names(first->group->gang, second->group->gang);
}

static void review(struct store *store, struct tenant *tenant)
{
    struct books books = {.store = store, .namespace = tenant->namespace};
    struct list quotas = {0};

    resource_quotas_list(store, tenant->namespace, &quotas);
    for (size_t i = 0; i < quotas.count && tenant->allotments.count; i++)
        open_accounts(&books, quotas.items[i]);
    list_sort(&tenant->allotments, compare_turns);
    for (size_t i = 0; i < tenant->allotments.count; i++) {
        struct allotment *allotment = tenant->allotments.items[i];
        const char *refusal = allot(&books, allotment);

        allotment->index = i;
        if (text_compare(refusal, allotment->refusal) == 0)
            continue;
        allotment->refusal = refusal;
        group_touch(store, tenant->namespace, &allotment->group->link);
    }
    list_free(&books.accounts);
    list_free(&quotas);
}

/* No answer changes what a gang asks for, so one pass settles it. */
void allotments_review(struct store *store)
{
    for (size_t i = 0; i < store->stale_tenants.count; i++)
        review(store, store->stale_tenants.items[i]);
    groups_derive(store);
    while (store->stale_tenants.count) {
        struct tenant *tenant = list_pop(&store->stale_tenants);

        tenant->stale = false;
        if (tenant->allotments.count)
            continue;
        map_remove(&store->tenants, tenant->namespace);
        list_free(&tenant->allotments);
        free(tenant->namespace);
        free(tenant);
    }
}
