/* A device, as a DRA driver describes it. Every string here is interned. */
#pragma once

#include "model/shape.h"

enum trait_type {
    TRAIT_BOOL,
    TRAIT_INT,
    TRAIT_STRING,
    TRAIT_VERSION,
    TRAIT_QUANTITY,
};

/* An attribute or a capacity. Two have the same value if their types and texts are the same. */
struct trait {
    const char *key; /* "DOMAIN/NAME". */
    const char *text;
    int64_t number; /* Of TRAIT_BOOL and TRAIT_INT. */
    enum trait_type type;
};

struct traits {
    const struct trait *items;
    size_t count;
};

struct device {
    const char *id; /* "DRIVER/POOL/NAME". */
    const char *driver;
    const char *pool;
    const char *name;
    const char
        *resource;    /* What it counts as if it is an accelerator, "nvidia.com/gpu"; or NULL. */
    bool is_omitted;  /* It needs what Muster does not support, and so is never offered. */
    bool is_variant;  /* It is a part or another face of a GPU, as a MIG device is. */
    const char *uuid; /* May be NULL. */
    const char *root; /* Its PCIe root; may be NULL. */
    struct traits attributes;
    struct traits capacity;
    const struct taint *taints; /* Those that keep claims off. */
    size_t taint_count;
    struct amounts consumes; /* Of counters that it shares with others, each by an id. */
};

/* Returns the trait with the interned `key`, or NULL. */
const struct trait *traits_get(const struct traits *traits, const char *key);

/* Returns whether two traits, either of which may be NULL, are there and have the same value. */
bool traits_agree(const struct trait *a, const struct trait *b);

/* Returns whether both devices have the attribute, with the same value. */
bool devices_agree(const struct device *a, const struct device *b, const char *key);

/* Returns the name at the end of a device's id. */
const char *device_name_in(const char *id);
