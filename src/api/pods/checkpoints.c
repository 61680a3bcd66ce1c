#include "api/pods/checkpoints.h"

#include <string.h>

#include "api/gangs/status.h"
#include "api/pods/pods.h"
#include "base/buffer.h"
#include "base/json.h"
#include "base/json_writer.h"
#include "base/number.h"
#include "base/timestamp.h"

enum {
    TERMINATION_DEFAULT_SECONDS = 30
};

struct handshake handshake_read(const struct reading *reading, const struct notes *notes)
{
    const struct note *answer = notes_find(notes, NOTE_CHECKPOINTED);
    struct handshake handshake = {
        .requested = reading_copy(reading, field_text(reading->fields, reading->annotations,
                                                      ANNOTATION_CHECKPOINT_REQUESTED)),
    };
    const struct json *period = json_get(reading->spec, "terminationGracePeriodSeconds");
    int64_t seconds = TERMINATION_DEFAULT_SECONDS;
    struct error err;

    /* An answer that cannot be read is reported for the gang. */
    if (answer && note_parse(answer, &handshake.answered, &err) < 0)
        handshake.answered = 0;
    if (period && !json_int(period, &seconds))
        seconds = INT64_MAX;
    handshake.termination = multiply_saturating(max64(seconds, 0), SECOND);
    return handshake;
}

static void set_asked(struct store *store, const struct pod_record *pod, bool asked)
{
    struct buffer key = {0};

    if (!pod->handshake.requested)
        return;
    record_write_key(&key, pod->record.namespace, pod->record.name);
    if (asked)
        map_put(&store->asked_pods, buffer_text(&key), (void *)pod);
    else
        map_remove(&store->asked_pods, buffer_text(&key));
    buffer_free(&key);
}

void handshake_note(struct store *store, const struct pod_record *pod)
{
    set_asked(store, pod, pod->served && pod_record_is_live(pod));
}

void handshake_forget(struct store *store, const struct pod_record *pod)
{
    set_asked(store, pod, false);
}

const struct map *store_asked_pods(const struct store *store)
{
    return &store->asked_pods;
}

int64_t store_pod_termination(const struct pod *pod)
{
    return ((const struct pod_record *)pod->record)->handshake.termination;
}

bool checkpoint_patch(struct arena *arena, const struct pod *pod, int64_t time, struct patch *patch)
{
    const struct pod_record *record = pod->record;
    const char *stored = record->handshake.requested;
    struct buffer text = {0};
    struct json_writer json = {.out = &text};

    /* Rounded up, so that a job may answer with the very text of the request. */
    timestamp_write(&text, time + SECOND - 1);

    const char *wanted = buffer_finish(&text, arena);

    if (time ? stored && strcmp(stored, wanted) == 0 : !stored)
        return false;
    patch_open(&json, &record->record);
    json_open_object(&json, "annotations");
    json_write_string(&json, ANNOTATION_CHECKPOINT_REQUESTED, time ? wanted : NULL);
    json_close_object(&json);
    json_close_object(&json);
    patch_close(arena, &json, &record->record, patch);
    return true;
}
