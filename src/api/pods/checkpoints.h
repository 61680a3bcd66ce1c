/* What a pod's object has of the steps before its end: the request for a checkpoint, the job's
 * answer, and the time that it takes to terminate. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct arena;
struct map;
struct notes;
struct patch;
struct pod;
struct pod_record;
struct reading;
struct store;

#define ANNOTATION_CHECKPOINT_REQUESTED "muster.dev/checkpoint-requested"

struct handshake {
    const char *requested; /* Its ANNOTATION_CHECKPOINT_REQUESTED, or NULL. */
    int64_t answered;      /* Its last checkpoint, or 0. */
    int64_t termination;   /* Its grace period. */
};

/* Reads that of a pod with these notes. */
struct handshake handshake_read(const struct reading *reading, const struct notes *notes);

/* Lists the pod among store_asked_pods(), if it belongs there. */
void handshake_note(struct store *store, const struct pod_record *pod);

/* Takes it off that list. */
void handshake_forget(struct store *store, const struct pod_record *pod);

/* Returns the pods that are Muster's to stop and bear a request: "NAMESPACE/NAME" as the keys. */
const struct map *store_asked_pods(const struct store *store);

/* Returns how long a pod may take to terminate once it is deleted. */
int64_t store_pod_termination(const struct pod *pod);

/* Makes the patch that asks a pod for a checkpoint at or after `time`, or with 0 for none. Returns
 * false if it says so already. */
bool checkpoint_patch(struct arena *arena, const struct pod *pod, int64_t time,
                      struct patch *patch);
