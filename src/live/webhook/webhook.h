/* The webhook of one replica, leader or standby: it serves the hooks over TLS, shares and rotates
 * the keyring, and keeps the route in the webhook configurations. No replica is in charge of that:
 * each takes the step that is due, and resourceVersions let only one of them succeed. */
#pragma once

#include <stdbool.h>

struct buffer;
struct error;
struct event_base;
struct listen_address;
struct live;
struct webhook;

/* Checks that an API server could be sent to `address`, as it must be outside a cluster. */
int webhook_check_address(const struct listen_address *address, struct error *err);

/* Starts serving for `live`, or returns NULL. In a cluster it is reached through its Service, and
 * otherwise at `address`. */
struct webhook *webhook_create(struct event_base *base, const struct listen_address *address,
                               bool in_cluster, struct live *live, struct error *err);

/* Stops serving. Destroy it before its replica. Accepts NULL. */
void webhook_destroy(struct webhook *webhook);

/* Appends a line for each thing in the way, until the configurations have first led here. */
void webhook_write_problems(const struct webhook *webhook, struct buffer *out);
