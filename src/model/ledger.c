#include "model/ledger.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/intern.h"
#include "base/number.h"
#include "model/cluster.h"
#include "model/devices/grant.h"
#include "model/purse.h"

/* The most that one node adds to a column's sum, which therefore cannot overflow. */
#define SPARE_MAX (INT64_C(1) << 45)

struct undo {
    struct hold *hold;
    bool added;
};

static struct column *find_column(const struct ledger *ledger, const char *resource)
{
    for (size_t i = 0; i < ledger->columns.count; i++) {
        struct column *column = ledger->columns.items[i];

        if (column->resource == resource)
            return column;
    }
    return NULL;
}

const int64_t *ledger_column(const struct ledger *ledger, const char *resource)
{
    const struct column *column = find_column(ledger, resource);

    return column ? column->free : NULL;
}

int64_t ledger_free(const struct ledger *ledger, const struct node *node, const char *resource)
{
    const struct column *column = find_column(ledger, resource);

    return column ? column->free[node->id] : 0;
}

int64_t ledger_spare(const struct ledger *ledger, const char *resource)
{
    const struct column *column = find_column(ledger, resource);

    return column ? column->spare : 0;
}

bool ledger_is_too_small(const struct ledger *ledger, const struct amounts *requests)
{
    for (size_t i = 0; i < requests->count; i++) {
        const struct column *column = find_column(ledger, requests->items[i].resource);

        if (column && column->most < requests->items[i].value)
            return true;
    }
    return false;
}

static void set_free(const struct ledger *ledger, struct column *column, size_t id, int64_t left)
{
    if (ledger->accounts[id].in_service) {
        column->spare +=
            min64(max64(left, 0), SPARE_MAX) - min64(max64(column->free[id], 0), SPARE_MAX);
    }
    column->free[id] = left;
}

/* Works out one cell from scratch. What a node offers stays below a request that overflowed. */
static void recount(const struct ledger *ledger, struct column *column, const struct node *node)
{
    const struct list *holds = &ledger->accounts[node->id].holds;
    int64_t left = min64(amounts_get(&node->facts.allocatable, column->resource), INT64_MAX - 1);

    column->most = max64(column->most, left);
    for (size_t i = 0; i < holds->count; i++) {
        const struct hold *hold = holds->items[i];

        left = add_saturating(left, -amounts_get(&hold->shape->requests, column->resource));
    }
    set_free(ledger, column, node->id, left);
}

static void add_column(struct ledger *ledger, const char *resource)
{
    const struct list *nodes = &ledger->cluster->nodes;
    struct column *column = xcalloc(1, sizeof(*column));

    column->resource = strings_hold(ledger->cluster->strings, resource);
    column->free = xcalloc(ledger->node_capacity, sizeof(*column->free));
    list_add(&ledger->columns, column);
    for (size_t id = 0; id < nodes->count; id++) {
        if (nodes->items[id])
            recount(ledger, column, nodes->items[id]);
    }
}

static void make_room_for_nodes(struct ledger *ledger)
{
    size_t old = ledger->node_capacity;

    ledger->accounts = array_grow(ledger->accounts, &ledger->node_capacity,
                                  ledger->cluster->nodes.count, sizeof(*ledger->accounts));
    for (size_t i = 0; i < ledger->columns.count; i++) {
        struct column *column = ledger->columns.items[i];
        size_t capacity = old;

        column->free = array_grow(column->free, &capacity, ledger->node_capacity, sizeof(int64_t));
    }
}

void ledger_follow_node(struct ledger *ledger, const struct node *node)
{
    make_room_for_nodes(ledger);
    for (size_t i = 0; i < node->facts.allocatable.count; i++) {
        if (!find_column(ledger, node->facts.allocatable.items[i].resource))
            add_column(ledger, node->facts.allocatable.items[i].resource);
    }
    for (size_t i = 0; i < ledger->columns.count; i++)
        set_free(ledger, ledger->columns.items[i], node->id, 0);
    ledger->accounts[node->id].in_service = node_is_in_service(node);
    for (size_t i = 0; i < ledger->columns.count; i++)
        recount(ledger, ledger->columns.items[i], node);
    recency_touch(&ledger->touched, node->id);
    recency_touch(&ledger->freed, node->id);
    ledger->revision++;
}

static int compare_ends(const void *a, const void *b)
{
    return compare64(((const struct hold *)a)->until, ((const struct hold *)b)->until);
}

static void note_index_in_time(void *hold, size_t index)
{
    ((struct hold *)hold)->index_in_time = index;
}

struct ledger *ledger_create(struct cluster *cluster)
{
    struct ledger *ledger = xcalloc(1, sizeof(*ledger));

    ledger->cluster = cluster;
    ledger->timeline = (struct heap){.order = compare_ends, .moved = note_index_in_time};
    list_add(&cluster->ledgers, ledger);
    for (size_t id = 0; id < cluster->nodes.count; id++) {
        if (cluster->nodes.items[id])
            ledger_follow_node(ledger, cluster->nodes.items[id]);
    }
    return ledger;
}

void ledger_destroy(struct ledger *ledger)
{
    if (!ledger)
        return;
    while (ledger->entry_count)
        ledger_remove(ledger, ledger->entries[ledger->entry_count - 1].hold);
    for (struct column *column; (column = list_pop(&ledger->columns));) {
        strings_drop(column->resource);
        free(column->free);
        free(column);
    }
    for (size_t id = 0; id < ledger->node_capacity; id++) {
        list_free(&ledger->accounts[id].holds);
        list_free(&ledger->accounts[id].booked);
    }
    list_free(&ledger->timeline.items);
    list_remove(&ledger->cluster->ledgers, ledger);
    list_free(&ledger->columns);
    list_free(&ledger->guards);
    recency_free(&ledger->touched);
    recency_free(&ledger->freed);
    free(ledger->accounts);
    free(ledger->entries);
    free(ledger->log);
    free(ledger);
}

bool hold_is_of_a_job(const struct hold *hold)
{
    return hold->gang || hold->shape->accelerator;
}

static void count_guard(struct ledger *ledger, const struct shape *shape, int sign)
{
    size_t index = ledger->guards.count;

    while (index > 0 && ((struct guard *)ledger->guards.items[index - 1])->shape != shape)
        index--;
    if (index == 0)
        index = list_add(&ledger->guards, xcalloc(1, sizeof(struct guard))) + 1;

    struct guard *guard = ledger->guards.items[index - 1];

    guard->shape = shape;
    guard->holds += sign;
    if (guard->holds == 0) {
        list_swap_out(&ledger->guards, index - 1);
        free(guard);
    }
}

/* Counts a hold that has just joined (+1) or left (-1) its account. */
static void charge(const struct hold *hold, int sign)
{
    if (hold->kind == HOLD_BOOKED)
        tab_book(hold->tab, hold->shape, sign);
    else
        tab_use(hold->tab, hold->shape, sign);
    if (hold->is_claim)
        tab_claim(hold->tab, hold->shape, sign);
}

static void count_hold(struct ledger *ledger, const struct hold *hold, int sign)
{
    const struct amounts *requests = &hold->shape->requests;
    size_t id = hold->node->id;
    struct account *account = &ledger->accounts[id];

    for (size_t i = 0; i < requests->count; i++) {
        struct column *column = find_column(ledger, requests->items[i].resource);

        if (column && column->free[id] == INT64_MIN) /* It saturated, and lost the true sum. */
            recount(ledger, column, hold->node);
        else if (column)
            set_free(ledger, column, id,
                     add_saturating(column->free[id], -sign * requests->items[i].value));
    }
    charge(hold, sign);
    account->exclusive_holds += hold->exclusive ? sign : 0;
    account->port_holds += hold->shape->port_count ? sign : 0;
    account->job_holds += hold_is_of_a_job(hold) ? sign : 0;
    if (hold->shape->anti_affinity.count)
        count_guard(ledger, hold->shape, sign);
    recency_touch(&ledger->touched, id);
}

static void attach(struct ledger *ledger, struct hold *hold)
{
    if (hold->kind == HOLD_BOOKED) {
        list_add(&ledger->accounts[hold->node->id].booked, hold);
        charge(hold, +1);
        recency_touch(&ledger->touched, hold->node->id);
        return;
    }
    if (hold->until)
        heap_push(&ledger->timeline, hold);
    ledger->entries = array_grow(ledger->entries, &ledger->entry_capacity, ledger->entry_count + 1,
                                 sizeof(*ledger->entries));
    hold->index = ledger->entry_count++;
    ledger->entries[hold->index].hold = hold;
    ledger->entries[hold->index].labels = hold->pod ? hold->pod->facts.labels.digest : 0;
    hold->index_on_node = list_add(&ledger->accounts[hold->node->id].holds, hold);
    count_hold(ledger, hold, +1);
}

static void detach(struct ledger *ledger, const struct hold *hold)
{
    if (hold->kind == HOLD_BOOKED) {
        list_remove(&ledger->accounts[hold->node->id].booked, hold);
        charge(hold, -1);
        recency_touch(&ledger->touched, hold->node->id);
        return;
    }
    if (hold->until)
        heap_remove(&ledger->timeline, hold->index_in_time);

    struct hold *moved =
        list_swap_out(&ledger->accounts[hold->node->id].holds, hold->index_on_node);

    if (moved)
        moved->index_on_node = hold->index_on_node;
    ledger->entries[hold->index] = ledger->entries[--ledger->entry_count];
    ledger->entries[hold->index].hold->index = hold->index;
    count_hold(ledger, hold, -1);
}

static void free_hold(struct ledger *ledger, struct hold *hold)
{
    sharing_drop(&hold->shape->sharing);
    grant_drop(hold->grant);
    cluster_drop_node(ledger->cluster, hold->node);
    free(hold);
}

/* Finishes a change that can no longer be undone. */
static void settle(struct ledger *ledger, struct undo change)
{
    ledger->revision++;
    if (change.added)
        return;
    recency_touch(&ledger->freed, change.hold->node->id);
    free_hold(ledger, change.hold);
}

static void note_change(struct ledger *ledger, struct undo change)
{
    if (ledger->open_marks == 0) {
        settle(ledger, change);
        return;
    }
    ledger->log =
        array_grow(ledger->log, &ledger->log_capacity, ledger->log_count + 1, sizeof(change));
    ledger->log[ledger->log_count++] = change;
}

struct hold *ledger_add(struct ledger *ledger, const struct hold *draft)
{
    struct hold *hold = must_have(malloc(sizeof(*hold)));

    *hold = *draft;
    hold->node->references++;
    sharing_hold(&hold->shape->sharing);
    grant_hold(hold->grant);
    attach(ledger, hold);
    note_change(ledger, (struct undo){.hold = hold, .added = true});
    return hold;
}

void ledger_remove(struct ledger *ledger, struct hold *hold)
{
    detach(ledger, hold);
    note_change(ledger, (struct undo){.hold = hold, .added = false});
}

void ledger_set_kind(struct ledger *ledger, struct hold *hold, enum hold_kind kind)
{
    /* Topology spread does not count terminating pods. */
    if (kind == HOLD_TERMINATING && hold->kind != kind)
        ledger->revision++;
    hold->kind = kind;
}

bool ledger_has(const struct ledger *ledger, const struct hold *hold)
{
    return hold->index < ledger->entry_count && ledger->entries[hold->index].hold == hold;
}

void ledger_set_tab(struct hold *hold, const struct tab *tab)
{
    if (tab == hold->tab)
        return;
    charge(hold, -1);
    hold->tab = tab;
    charge(hold, +1);
}

/* A change of time moves room between before and after a booking's start. */
static void note_new_time(struct ledger *ledger, const struct node *node, bool frees)
{
    ledger->revision++;
    if (ledger->accounts[node->id].booked.count == 0)
        return;
    recency_touch(&ledger->touched, node->id);
    if (frees)
        recency_touch(&ledger->freed, node->id);
}

void ledger_set_until(struct ledger *ledger, struct hold *hold, int64_t until)
{
    if (until == hold->until)
        return;
    note_new_time(ledger, hold->node, until && (!hold->until || until < hold->until));
    if (hold->until)
        heap_remove(&ledger->timeline, hold->index_in_time);
    hold->until = until;
    if (until)
        heap_push(&ledger->timeline, hold);
}

void ledger_set_grant(struct ledger *ledger, struct hold *hold, struct grant *grant)
{
    assert(!hold->grant);
    hold->grant = grant;
    recency_touch(&ledger->touched, hold->node->id);
}

void ledger_set_from(struct ledger *ledger, struct hold *hold, int64_t from)
{
    if (from != hold->from)
        note_new_time(ledger, hold->node, from > hold->from);
    hold->from = from;
}

size_t ledger_mark(struct ledger *ledger)
{
    ledger->open_marks++;
    return ledger->log_count;
}

void ledger_undo(struct ledger *ledger, size_t mark)
{
    assert(ledger->open_marks > 0 && mark <= ledger->log_count);
    while (ledger->log_count > mark) {
        struct undo change = ledger->log[--ledger->log_count];

        if (change.added) {
            detach(ledger, change.hold);
            free_hold(ledger, change.hold);
        } else {
            attach(ledger, change.hold);
        }
    }
    ledger->open_marks--;
}

void ledger_commit(struct ledger *ledger)
{
    assert(ledger->open_marks > 0);
    if (--ledger->open_marks > 0)
        return;
    for (size_t i = 0; i < ledger->log_count; i++)
        settle(ledger, ledger->log[i]);
    ledger->log_count = 0;
}
