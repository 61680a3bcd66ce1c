/* The verifier's part that looks at devices. It shares nothing with the solver. */
#pragma once

struct arena;
struct cluster;
struct pod;

/* Returns what is wrong with the devices of a pod whose hold is HOLD_PREPARING, or NULL. */
const char *devices_check(const struct cluster *cluster, const struct pod *pod,
                          struct arena *arena);
