/* A draw: a choice of devices in the making, and the rules that it must keep. */
#pragma once

#include "engine/devices/site.h"

/* One request of one task. */
struct wanted {
    int task;
    int spec;
    int request;
    int option;
    int count;
    int first; /* Its place among the devices that are taken. */
    int twin;  /* Of a task's first: the first of an equal task just before, or else -1. */
    struct device_set candidates;
    struct device_set untried; /* Those that were not ruled out when it took its first. */
};

/* The accelerators that a task, or a gang, has so far. */
struct reach {
    struct device_set devices;
    int domains[LINK_COUNT];
};

struct draw {
    const struct site *site;
    const struct inventory *inventory;
    struct device_set free; /* The accelerators that were so at the start. */
    struct device_set drawn;
    int order[DEVICES_MAX]; /* The devices, as they were drawn. */
    int wanted_count;
    struct wanted wanted[DEVICES_MAX]; /* A task's are together, those of accelerators first. */
    int leads[DEVICES_MAX];            /* By task: the first task of its gang. */
    struct reach of_gang[DEVICES_MAX]; /* By lead. */
    struct reach of_task[DEVICES_MAX];
    struct device_set others[DEVICES_MAX]; /* By task: its devices that are no accelerators. */
};

/* Returns whether a device lies in a domain that `reach` does not have yet. */
static inline bool draw_opens(const struct draw *draw, const struct reach *reach, int link,
                              int device)
{
    const struct device_set *mates = draw->inventory->shelved[device].mates[link];

    return !mates || !sets_meet(mates, &reach->devices);
}

/* Begins a draw with every request of the site, at no option yet. Returns false if there are more
 * requests than devices. */
bool draw_open(struct draw *draw, const struct site *site);

/* Returns the spec that a request is of. */
const struct device_spec *draw_spec(const struct draw *draw, const struct wanted *wanted);

/* Gives the request at `index` an option. Returns false if counting shows that it and the requests
 * before it cannot all be met. */
bool draw_set_option(struct draw *draw, int index, int option);

/* Takes out of `open` what the request may not have, given the `count` that have been drawn. */
void draw_narrow(const struct draw *draw, int index, int count, struct device_set *open);

/* Returns false if counting shows that the `count` devices which have been drawn leave too little
 * for the requests from `index` on. */
bool draw_may_finish(const struct draw *draw, int index, int count);

/* Takes out of `open` a device, and all that nothing tells from it. */
void draw_rule_out(const struct draw *draw, int device, struct device_set *open);

/* Gives a task a device (+1), or takes the latest back (-1). */
void draw_count(struct draw *draw, int task, int device, int sign);
