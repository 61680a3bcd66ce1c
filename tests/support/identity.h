/* Throwaway certificates, so that no key is kept in the repository. */
#pragma once

struct arena;

/* Both are PEM. */
struct identity {
    const char *certificate;
    const char *key;
};

/* Returns a new key, and a certificate for the host `name` that is its own authority. */
struct identity identity_make(struct arena *arena, const char *name);
