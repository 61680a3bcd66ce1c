/* Checks on tokens, certificates and keys, wherever they come from. No error quotes them. */
#pragma once

struct arena;
struct error;
struct io;

/* Returns `text` without the space around it; or NULL if it cannot be sent as a bearer token. */
const char *secret_clean_token(struct arena *arena, const char *text, struct error *err);

/* Returns a file's text, or NULL. */
const char *secret_read(struct arena *arena, struct io *io, const char *path, struct error *err);

/* Returns the token in a file, or NULL. */
const char *secret_read_token(struct arena *arena, struct io *io, const char *path,
                              struct error *err);

/* Returns what base64 `text` stands for, or NULL. */
const char *secret_decode(struct arena *arena, const char *text, struct error *err);

/* Returns `text` in base64. */
const char *secret_encode(struct arena *arena, const char *text);

/* Checks that `text` holds a PEM certificate. */
int secret_check_certificate(const char *text, struct error *err);

/* Checks that a PEM certificate and a PEM key can be read, and belong together. */
int secret_check_pair(const char *certificate, const char *key, struct error *err);
