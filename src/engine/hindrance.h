/* What keeps a gang from asking for room at all. Each returns no obstacle if there is none. */
#pragma once

#include "model/reason.h"

struct arena;
struct engine;
struct gang_facts;
struct life;
struct roster;

/* Returns why the gang cannot run as it is written, or any more. */
struct obstacle hindrance_of_gang(const struct life *life, const struct roster *roster,
                                  struct arena *arena);

/* Returns why the gang lacks the members for `minimum`. */
struct obstacle hindrance_of_members(const struct life *life, const struct roster *roster,
                                     int minimum, struct arena *arena);

/* Returns why it is not the gang's time. The message lives in the scratch arena. */
struct obstacle hindrance_of_time(const struct engine *engine, const struct life *life);

/* Returns the obstacle, with why the gang's pods cannot be created if they are what it lacks. */
struct obstacle hindrance_explain_absence(struct obstacle obstacle, const struct gang_facts *facts,
                                          struct arena *arena);
