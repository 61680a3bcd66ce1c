#include "kube/trouble.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/timestamp.h"
#include "kube/client.h"

void trouble_report(struct trouble *trouble, const struct client *client, int status,
                    const char *message)
{
    struct io *io = client_io(client);
    int64_t now = io->monotonic(io);

    if (!trouble->message || status != trouble->status || now - trouble->logged_at >= MINUTE) {
        log_write(client_log(client), LOG_WARNING, "a request failed, and will be retried", "error",
                  message, NULL);
        trouble->logged_at = now;
    }
    free(trouble->message);
    trouble->message = xstrdup(message);
    trouble->status = status;
}

void trouble_clear(struct trouble *trouble, const struct client *client, const char *subject)
{
    if (trouble->message)
        log_write(client_log(client), LOG_INFO, "requests succeed again", "resource", subject,
                  NULL);
    trouble_free(trouble);
}

void trouble_free(struct trouble *trouble)
{
    free(trouble->message);
    *trouble = (struct trouble){0};
}
