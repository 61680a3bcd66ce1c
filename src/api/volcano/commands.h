/* Volcano's Commands, with which users abort and resume Jobs, and open and close Queues. Each is
 * tied to its target. */
#pragma once

#include "api/record.h"

struct command_record {
    struct record record;
    const char *action; /* The texts are empty where it says nothing. */
    const char *reason;
    const char *message;
    const struct kind *target_kind; /* Volcano's Job or Queue. */
    const char *target;
    const char *target_uid;
};

extern const struct record_type command_type;

/* Returns the oldest Command for the object of this name that is not being deleted, or NULL. */
const struct command_record *command_first(const struct store *store, enum kind_id kind,
                                           const char *namespace, const char *name);
