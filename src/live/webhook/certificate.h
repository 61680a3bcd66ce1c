/* X.509 for the webhook server. Certificates and keys are PEM, and times are of the wall clock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct arena;

/* A server's certificate, with its key and the authority that signed it. Zeroed, there is none. */
struct credential {
    const char *certificate;
    const char *key;
    const char *authority;
};

/* Returns a credential for `host`, which is a name or an address, and for the hosts of the
 * certificate `earlier` unless that is NULL. Its authority is new, and the authority's key is
 * thrown away, so that nothing else can ever be signed with it. */
struct credential certificate_issue(struct arena *arena, const char *host, const char *earlier,
                                    int64_t from, int64_t until);

/* Returns when a credential expires; or 0 if its parts cannot be read, or do not belong
 * together. */
int64_t certificate_expiry(const struct credential *credential);

/* Returns whether a client that asked for `host` would accept the certificate's name. */
bool certificate_covers(const char *certificate, const char *host);
