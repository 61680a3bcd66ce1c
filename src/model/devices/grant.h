/* Which devices a hold takes.
 *
 *     floating     its shape says what it needs, and the search keeps that possible
 *     granted      the engine has chosen the devices, as it does when it places a gang
 *     allocated    its pod's claims name them, which overrides a grant
 *
 * Holds of a trial, kept seats and bookings only ever float, so whoever adds one need not know of
 * devices, and the order in which they are added cannot rule a placement out. */
#pragma once

#include "model/devices/device_set.h"
#include "model/shape.h"

struct hold;
struct list;

struct granted {
    const char *device; /* Its id, from strings_hold(). */
    int claim;          /* Indexes into the pod's claims, that spec's requests, and its options. */
    int request;
    int option;
};

struct grant {
    size_t references;
    int count;
    struct granted items[];
};

/* Returns a grant with one reference, with no item and room for `capacity`. */
struct grant *grant_create(int capacity);

/* Adds a reference. Accepts NULL. */
void grant_hold(struct grant *grant);

/* Drops a reference, and frees the grant with the last one. Accepts NULL. */
void grant_drop(struct grant *grant);

/* Returns whether the hold needs devices that are not chosen yet. */
bool hold_floats(const struct hold *hold);

/* Returns the devices that a hold takes of its node, which has an inventory. */
struct device_set hold_devices(const struct hold *hold);

/* Adds to `ids` those of all devices that a hold has, claim by claim. */
void hold_list_devices(const struct hold *hold, struct list *ids);
