/* Which note counts for each meaning: that of the group object, else of the pods, else of the
 * Namespace, else of the config. Among pods the newest counts, so that a job can be changed as its
 * pods are replaced. */
#pragma once

#include "api/gangs/notes.h"

struct findings;
struct group;
struct store;

enum source {
    FROM_GANG,
    FROM_NAMESPACE,
    FROM_CONFIG,
};

struct choice {
    const struct note *note; /* NULL if no source has one. */
    enum source source;
    int64_t number; /* As note_parse() reads it; 0 if it is empty or cannot be read. */
};

struct chooser {
    const struct store *store;
    struct findings *findings;
    struct choice choices[NOTE_HONOURED_COUNT]; /* By meaning. */
};

/* Fills in the zeroed choices of `chooser`, given the notes of the group object. Its findings get
 * each value that cannot be read, and each note that is not honoured. */
void choices_make(struct chooser *chooser, const struct group *group, const struct notes *declared);

/* Returns what follows a key in a message to say where it is: " on the Namespace", or nothing. */
const char *source_place(enum source source);
