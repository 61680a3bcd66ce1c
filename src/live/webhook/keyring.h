/* The keyring: the credentials that the replicas share through a Secret, and how they rotate.
 *
 *     current  ->  current + next  ->  retired + current  ->  current
 *
 * The API server trusts the authority of each. A step is taken only when it has had time to learn
 * of the last, so no replica ever shows a certificate that is not trusted. */
#pragma once

#include "base/timestamp.h"
#include "live/webhook/certificate.h"

struct error;
struct json;
struct json_writer;

#define KEYRING_VALIDITY (365 * DAY)

/* A rotation begins when this much is left. */
#define KEYRING_RENEWAL (120 * DAY)

/* Zeroed, it is empty. */
struct keyring {
    struct credential current;
    struct credential next;
    const char *retired; /* The authority of the credential before `current`, or NULL. */
};

/* Reads the `data` of the Secret, which may be NULL, leaving out what is damaged. Fails only if a
 * later version of Muster wrote it. */
int keyring_read(struct arena *arena, const struct json *data, struct keyring *keyring,
                 struct error *err);

/* Writes the `data` of the Secret. */
void keyring_write(struct json_writer *json, const struct keyring *keyring);

/* Returns the authorities to trust, in PEM. */
const char *keyring_bundle(struct arena *arena, const struct keyring *keyring);

/* What a replica knows apart from the keyring. */
struct keyring_scene {
    const char *host;
    int64_t now;
    bool settled;             /* The API server has had the bundle for a while. */
    struct credential served; /* What the replica shows now; may be zeroed. */
};

/* Takes the step that is due, and returns a few words on it; or NULL if none is. */
const char *keyring_advance(struct arena *arena, struct keyring *keyring,
                            const struct keyring_scene *scene);
