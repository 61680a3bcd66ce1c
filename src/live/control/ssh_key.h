/* The key with which the pods of one job log in to each other. */
#pragma once

struct arena;

/* Makes an RSA key of 2,048 bits in `arena`: as PKCS #1 in PEM, and as a line of
 * authorized_keys. */
void ssh_key_make(struct arena *arena, const char **private, const char **public);
