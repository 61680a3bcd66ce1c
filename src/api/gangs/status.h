/* Status back: from where a gang stands to the patches that make its objects say so. Each function
 * is pure, and returns false if the stored object says so already, or is not Muster's to write. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "api/kinds.h"
#include "model/reason.h"

struct arena;
struct gang;
struct group_record;
struct json_writer;
struct pod;
struct record;
struct store;

#define ANNOTATION_PLACEMENT "muster.dev/placement"

/* A hint for people and tools. Nothing depends on it, since tenants can change it. */
#define ANNOTATION_BOUND_AT "muster.dev/bound-at"

/* Where a gang stands. */
struct standing {
    bool placed;           /* Its minimum is bound. */
    bool let_in;           /* Its pods should appear, if they have not. */
    bool preempts;         /* It has no reason to wait but that its victims are still there. */
    enum reason reason;    /* Why its unbound pods wait, if they do. */
    const char *message;   /* May be NULL. */
    const char *placement; /* Its span as JSON; NULL leaves the annotation as it is. */
    int64_t now;
};

/* A PATCH. Its body lives in the arena that it was made in, and `object` until a sync. */
struct patch {
    struct object_ref object;
    const char *subresource; /* "status", or NULL for the object itself. */
    bool strategic;          /* A strategic merge patch, and else a JSON merge patch. */
    const char *body; /* It holds the object's UID, so it cannot reach a successor of that name. */
};

/* Returns the object whose status speaks for the gang, or NULL. */
const struct group_record *status_object_of(const struct gang *gang);

/* Makes the patch for the status of the gang's Volcano or Coscheduling PodGroup. */
bool status_patch_group(struct arena *arena, const struct gang *gang,
                        const struct standing *standing, struct patch *patch);

/* Makes the patch for ANNOTATION_PLACEMENT on the gang's PodGroup or Job. */
bool status_patch_placement(struct arena *arena, const struct gang *gang,
                            const struct standing *standing, struct patch *patch);

/* Makes the patch for the PodScheduled condition of a member that waits. Its reason is
 * Unschedulable, which autoscalers act on, only where more nodes could help. The patch holds the
 * pod's resourceVersion, so it fails with 409 and does no harm if a bind overtakes it. */
bool status_patch_pod(struct arena *arena, const struct pod *pod, const struct standing *standing,
                      struct patch *patch);

/* Makes the patch for the status of the Reservation called `name`, once the engine has seen it. */
bool status_patch_reservation(struct arena *arena, const struct store *store, const char *name,
                              int64_t now, struct patch *patch);

/* For src/api: opens the patch of an object, and its metadata, which the caller closes. */
void patch_open(struct json_writer *json, const struct record *record);

/* Closes that patch, and sets `*patch` to it. */
void patch_close(struct arena *arena, struct json_writer *json, const struct record *record,
                 struct patch *patch);
