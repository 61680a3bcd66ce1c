/* Leader election on a coordination.k8s.io Lease, between replicas whose clocks need not agree.
 *
 *     renewal sent        LEASE_RENEW_DEADLINE     LEASE_DURATION
 *     |-- the leader may write --|-- its writes land --|-- a standby may take over -->
 *
 * The leader counts from before it sent a renewal, and a standby from after it saw that renewal,
 * each on its own monotonic clock. A leader whose time has run out is a standby like any other: it
 * writes nothing, not even the Lease, before it has read the Lease. An elector never gives up. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/timestamp.h"
#include "kube/io.h"

struct client;
struct lease;

#define LEASE_DURATION (15 * SECOND)
#define LEASE_RENEW_DEADLINE (10 * SECOND)
#define LEASE_RETRY (2 * SECOND)

/* The texts are copied. */
struct lease_options {
    const char *namespace;
    const char *name;
    const char *identity; /* Of this process alone: add something random to the host's name. */
    /* Called with true and false in turn, true first; after lease_release(), no more. It may come
     * late, as after a freeze, so only lease_is_held() says whether to write. */
    void (*changed)(void *context, bool leading);
    void *context;
    /* Once another holder has been seen, the Lease is taken only while this returns true, so that
     * it goes to a standby that can use it. May be NULL. */
    bool (*is_fit)(void *context);
};

/* Starts campaigning. */
struct lease *lease_create(struct client *client, const struct lease_options *options);

/* Stops without telling the server, and frees the elector. Accepts NULL. */
void lease_destroy(struct lease *lease);

/* Returns whether this process may write now. It reads the clock: ask before every write. Once
 * false, it stays so until `changed` has been called with false and then with true. */
bool lease_is_held(const struct lease *lease);

/* Returns the monotonic time from which lease_is_held() is false, for a request's `send_by`. */
int64_t lease_deadline(const struct lease *lease);

/* Stops campaigning and, if it leads, empties the Lease so that a standby takes over at once.
 * Let writes in flight end first. `done` is called within a few seconds, whatever happens. */
void lease_release(struct lease *lease, io_tick *done, void *context);

/* Returns the holder that was last seen, or "". */
const char *lease_holder(const struct lease *lease);

/* Returns why its latest request failed, or NULL if all is well. */
const char *lease_problem(const struct lease *lease);
