/* A notice: what one gang's objects are to say, and the writes that make them say it. Each patch is
 * made when its turn comes, against the object as it is then, so only what differs is written. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "live/writer.h"
#include "model/reason.h"

struct gang;
struct term;

/* Its owner sets the first group of fields, and then calls notice_post(). */
struct notice {
    bool placed;
    bool let_in;
    bool preempts;
    enum reason reason;
    char *message;      /* On the heap, or NULL. */
    char *placement;    /* On the heap; NULL leaves the annotation as it is. */
    bool reason_is_new; /* Each pod that is told of it gets an event too. */

    /* Called when a write has failed, and notice_post() has to be called again some time. */
    void (*failed)(struct term *term, struct notice *notice);

    struct term *term;
    const char *key;
    struct walk {
        struct write write;
        size_t next; /* The next of the group's patches, or the next pod. */
        bool again;  /* The notice was posted during the walk. */
    } group, pods;
};

/* Prepares a zeroed notice for the gang with this key, which it borrows. */
void notice_init(struct notice *notice, struct term *term, const char *key);

/* Drops its writes and texts. */
void notice_clear(struct notice *notice);

/* Writes the group's status and placement, and the conditions of the pods that wait. An `urgent`
 * notice goes ahead of those that are queued. */
void notice_post(struct notice *notice, bool urgent);
