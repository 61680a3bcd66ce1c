/* A site: one node's devices, what is taken of them, and the pods that still need some. */
#pragma once

#include "model/devices/inventory.h"

struct device_index;
struct gang;
struct hold;
struct ledger;

/* The claims of one pod. */
struct task {
    const struct device_spec *const *specs;
    int spec_count;
    const struct gang *gang;
    struct nearness nearness;
    bool is_own;   /* It is of the gang that asks. */
    bool is_later; /* It is a booking, and may have devices that are `leaving`. */
};

/* Which of the floating holds a site has as tasks. Each takes in the ones before. */
enum company {
    COMPANY_NONE,
    COMPANY_PRESENT,
    COMPANY_BOOKED,
};

struct site {
    struct inventory *inventory;
    struct device_index *index; /* The cluster's; see memo.h. */
    const struct gang *gang;    /* The one that asks; NULL for one that holds nothing. */
    struct nearness nearness;
    struct device_set taken;
    struct device_set leaving; /* Taken, but sure to be free when the bookings begin. */
    struct device_set near;    /* Taken by the gang that asks. */
    bool is_crowded;           /* There were more tasks than any node has devices. */
    int task_count;
    struct task tasks[DEVICES_MAX];
};

/* Fills in a site from the holds on a node that has an inventory. The gang's own floating holds
 * are tasks whatever the company. */
void site_open(struct site *site, const struct ledger *ledger, const struct node *node,
               const struct gang *gang, struct nearness nearness, enum company company);

/* Adds a task of the gang that asks. It borrows `specs`. */
void site_add(struct site *site, const struct device_spec *const *specs, size_t count);

/* Returns the index of the first task of the gang that the task at `index` is of. */
int site_lead(const struct site *site, int index);

/* Returns whether two tasks could trade their devices. */
bool tasks_are_twins(const struct task *a, const struct task *b);
