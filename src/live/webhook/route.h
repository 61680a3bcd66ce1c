/* The route: how the API server reaches the webhook server, as its configurations have to say. */
#pragma once

#include <stdbool.h>

struct buffer;
struct json;

struct route {
    const char *namespace; /* Of the Service. */
    const char *url;       /* "https://ADDR:PORT" in place of the Service, or NULL. */
    const char *bundle;    /* The authorities to trust, in base64. */
};

/* Returns whether every hook of a webhook configuration has the route's bundle. */
bool route_is_trusted(const struct route *route, const struct json *configuration);

/* Returns whether every hook has the route's address. */
bool route_is_taken(const struct route *route, const struct json *configuration);

/* Appends the strategic merge patch that gives every hook the bundle and, with `redirect`, the
 * address. All else, such as a selector that an operator has added, stays as it is. */
void route_write_patch(struct buffer *out, const struct route *route,
                       const struct json *configuration, bool redirect);
