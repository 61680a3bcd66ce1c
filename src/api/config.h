/* The config file, which docs/config.md describes. */
#pragma once

#include <stddef.h>

#include "model/labels.h"
#include "model/settings.h"

struct arena;
struct error;

/* A level of the topology, and the node label that holds its domain. */
struct config_level {
    const char *name;
    const char *label;
};

struct config {
    struct settings settings;
    const struct config_level *levels; /* Widest first. With none, levels are detected. */
    size_t level_count;
    const struct label *gang_defaults; /* Annotations without their prefix; not interned. */
    size_t gang_default_count;
    bool all_gpu_jobs;
    const char *provisioning_class; /* NULL if no ProvisioningRequests are to be made. */
    bool fair_sharing;              /* Kueue's queues preempt to even out their shares. */
    const char *const *unmetered;   /* Prefixes of the resources that those queues do not count. */
    size_t unmetered_count;
    const char *const *warnings; /* One for each key that is set and that Muster does not honour. */
    size_t warning_count;
    const char *text; /* What it was read from, or NULL. */
};

/* Returns the config of an empty file. */
struct config config_default(void);

/* Reads `length` bytes of YAML from the file called `file`. What `config` points to lives in
 * `arena`. An error names the file, line and key, and leaves `config` as it was. */
int config_parse(struct arena *arena, const char *file, const char *text, size_t length,
                 struct config *config, struct error *err);
