/* What is wrong with something that is retried for ever. It is logged when it begins, once a minute
 * while it lasts, and when it ends, so that an outage does not flood the log. */
#pragma once

#include <stdint.h>

struct client;

/* Zeroed, all is well. */
struct trouble {
    char *message; /* NULL while all is well. */
    int status;
    int64_t logged_at;
};

/* Records a failure. `status` is HTTP's, or 0. */
void trouble_report(struct trouble *trouble, const struct client *client, int status,
                    const char *message);

/* Records a success of what `subject` names. */
void trouble_clear(struct trouble *trouble, const struct client *client, const char *subject);

/* Frees what it holds. */
void trouble_free(struct trouble *trouble);
