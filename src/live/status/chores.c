#include "live/status/chores.h"

#include <stdlib.h>
#include <string.h>

#include "api/gangs/status.h"
#include "base/alloc.h"
#include "base/timestamp.h"
#include "live/objects.h"
#include "live/term.h"
#include "live/writer.h"

/* After a refusal that a person has to mend, such as a missing right. */
#define REFUSAL_REST (30 * SECOND)

/* A conflict that came from a webhook or a proxy is followed by no newer version. */
#define VERSION_WAIT (30 * SECOND)

struct chore {
    struct chores *chores;
    struct write write;
    char *name;
    char *version; /* Of the object that was last patched, while the store should get a newer. */
    int64_t sent_at;
};

static void free_chore(void *value)
{
    struct chore *chore = value;

    write_cancel(&chore->write);
    free(chore->name);
    free(chore->version);
    free(chore);
}

static bool compose(void *context, struct arena *arena, struct request *request)
{
    struct chore *chore = context;
    struct chores *chores = chore->chores;
    struct patch patch;

    if (!chores->make(chores->context, arena, chore->name, &patch)) {
        free_chore(map_remove(&chores->by_name, chore->name));
        return false;
    }
    if (chore->version && strcmp(chore->version, patch.object.version) == 0 &&
        term_now(chores->term) - chore->sent_at < VERSION_WAIT) {
        writer_retry(chores->term->writer, &chore->write, 0);
        return false;
    }
    text_replace(&chore->version, patch.object.version);
    chore->sent_at = term_now(chores->term);
    *request = patch_request(&patch);
    return true;
}

static void on_reply(void *context, const struct reply *reply)
{
    struct chore *chore = context;
    bool changed = reply->outcome == REPLY_DONE || reply->status == STATUS_CONFLICT;

    if (!changed)
        text_replace(&chore->version, NULL);
    writer_retry(chore->chores->term->writer, &chore->write,
                 changed || reply->transient ? reply->retry_after : REFUSAL_REST);
}

void chores_post(struct chores *chores, struct arena *scratch, const char *name)
{
    struct patch patch;

    if (map_get(&chores->by_name, name) || !chores->make(chores->context, scratch, name, &patch))
        return;

    struct chore *chore = xcalloc(1, sizeof(*chore));

    *chore = (struct chore){
        .chores = chores,
        .write = {.lane = chores->urgent ? LANE_STOP : LANE_GANG,
                  .compose = compose,
                  .answered = on_reply,
                  .context = chore},
        .name = xstrdup(name),
    };
    map_put(&chores->by_name, name, chore);
    writer_add(chores->term->writer, &chore->write);
}

void chores_clear(struct chores *chores)
{
    map_clear(&chores->by_name, free_chore);
}
