/* Cuts an expression into tokens. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct arena;
struct error;

enum token_kind {
    TOKEN_END, /* Also all that follows a fault. */
    TOKEN_NAME,
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_SIGN,
};

struct lexer {
    struct arena *arena; /* Holds the tokens' texts. */
    const char *source;
    const char *rest;
    struct error *err;
    bool failed;

    /* The current token. */
    enum token_kind kind;
    const char *start;
    const char *text; /* A string's is its content. */
    int64_t number;
};

/* Goes on to the next token. */
void lexer_next(struct lexer *lexer);

/* Returns whether the current token is this sign or word. */
bool lexer_is(const struct lexer *lexer, const char *text);

/* As lexer_is(), and if so goes on. */
bool lexer_accept(struct lexer *lexer, const char *text);

/* Blames the current token, unless a fault is known already. */
void lexer_fail(struct lexer *lexer, const char *format, ...) __attribute__((format(printf, 2, 3)));
