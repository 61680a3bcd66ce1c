/* Absentees: the pods that a gang needs for its minimum, and that the API server does not have. */
#pragma once

#include "api/pods/pods.h"

struct group;

/* Some of them, which are alike. */
struct absentee {
    struct pod_spec spec; /* Complete. */
    int count;
};

struct absentees {
    const struct absentee *items;
    size_t count;
    int pods;
    bool guessed; /* Only their number and their requests are known. */
};

/* Returns those of a gang with these facts. They are taken from its job's templates, else to be
 * like its members, else from its outline. They last as long as `arena` and the group's facts. */
struct absentees absentees_of(const struct group *group, const struct gang_facts *facts,
                              struct arena *arena);
