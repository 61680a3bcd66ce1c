/* The records of DeviceClasses, and what a claim asks for before its classes are looked up. */
#pragma once

#include "api/record.h"
#include "model/devices/claim.h"

struct texts {
    const char *const *items;
    size_t count;
};

/* Parameters for a driver, which an allocation passes on. */
struct device_config {
    struct texts requests; /* Those that it is for; none for all. */
    const char *opaque;    /* As JSON. */
};

struct device_configs {
    const struct device_config *items;
    size_t count;
};

struct device_class {
    struct record record;
    struct texts selectors;
    struct device_configs configs;
};

struct option_wish {
    struct device_option option; /* Without its sieve. */
    struct texts selectors;
    const struct node_rules *tolerant;
    const char *tolerations; /* As JSON, or NULL. */
    bool takes_all;
};

struct request_wish {
    const char *name;
    struct option_wish *options;
    int option_count;
};

/* The `devices` of a claim's spec. Its memory is the record's. */
struct wishes {
    struct request_wish *requests;
    int request_count;
    const struct device_constraint *constraints;
    int constraint_count;
    struct device_configs configs;
    const char *unsupported; /* A field that Muster cannot honour, or NULL. */
};

/* Reads a claim's spec, and ties the record to the classes. */
struct wishes wishes_read(const struct reading *reading, const struct json *spec);

/* Returns the spec, held by `owner`; or NULL, and why not. */
const struct device_spec *wishes_resolve(struct store *store, struct arena *owner,
                                         const struct wishes *wishes, struct error *err);
