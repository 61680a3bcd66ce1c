/* What is to be said of a gang's settings: why it cannot run, and what Muster does not honour. */
#pragma once

#include <stddef.h>

struct arena;

struct finding {
    const char *text;
    const struct finding *next;
};

struct findings {
    struct arena *arena; /* Holds the texts. */
    const char *invalid; /* The first reason why the gang is Invalid, or NULL. */
    const struct finding *warnings;
};

/* Makes the gang Invalid, unless it is so already. */
void findings_refuse(struct findings *findings, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Adds a warning. */
void findings_warn(struct findings *findings, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Returns the warnings in order, each once, and at most a screenful. */
const char *const *findings_list(const struct findings *findings, size_t *count);
