/* The profile: what the leader runs with. It publishes this in a ConfigMap, so that one-shot
 * commands decide as it does, whatever its flags are and wherever its config file is. */
#pragma once

#include <stddef.h>

struct arena;
struct error;
struct json;
struct publisher;
struct term;

#define PROFILE_CONFIG_MAP "muster-leader"

struct profile {
    const char *const *scheduler_names;
    size_t scheduler_name_count;
    unsigned take_over; /* Those that it was asked for. */
    unsigned in_force;
    const char *config; /* The text of the config file. */
};

/* Reads the ConfigMap's `data`. The profile borrows from that and from `arena`. */
int profile_read(struct arena *arena, const struct json *data, struct profile *profile,
                 struct error *err);

/* Returns a term's publisher, which has nothing to say yet. */
struct publisher *publisher_create(struct term *term);

/* Drops what is not written yet. */
void publisher_destroy(struct publisher *publisher);

/* Sees to it that the ConfigMap says this. It is copied. */
void publisher_post(struct publisher *publisher, const struct profile *profile);
