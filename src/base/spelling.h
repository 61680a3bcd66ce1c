/* Finds the word that a mistyped one was meant to be.
 *
 *     struct spelling spelling = {.typed = name};
 *
 *     for (...)
 *         spelling_offer(&spelling, candidate);
 *     if (spelling.nearest) ...
 */
#pragma once

#include <stddef.h>

struct spelling {
    const char *typed;
    const char *nearest; /* The first of the nearest words; NULL if none was near. */
    size_t distance;
};

/* Considers `word`, which it borrows. A word is near if about one edit in three letters, whatever
 * their case, turns it into what was typed, or if it begins with that. */
void spelling_offer(struct spelling *spelling, const char *word);
