/* One look at a cluster, and the parts that take it. The first failure sticks and later requests
 * find nothing, so a part is straight-line code. */
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "cli/install/manifests.h"
#include "cli/world/remote.h"

struct cluster;

enum gravity {
    GRAVITY_OBSTACLE, /* Until it is fixed, Muster cannot do its work or jobs would suffer. */
    GRAVITY_NOTE,
};

struct hurdle {
    enum gravity gravity;
    const char *problem;
    const char *fix;
};

struct inspection {
    const struct installation *installation;
    struct remote *remote;
    struct arena *arena; /* Holds the hurdles and their texts. */
    struct list hurdles;
    struct map said; /* Their problems. */
    unsigned alive;  /* The systems of which a pod was seen. */
    bool failed;
    struct error failure;
};

/* Adds a hurdle, unless it has one with that problem. The texts must last as long as the arena. */
void inspection_add(struct inspection *inspection, enum gravity gravity, const char *problem,
                    const char *fix);

/* Sends a request. Returns NULL if there is no such thing, or if it is forbidden, which is an
 * obstacle: a check that could not look has not passed. */
const struct json *inspection_call(struct inspection *inspection, const struct request *request);

/* Lists likewise. Returns false only if the server does not have the resource. */
bool inspection_list(struct inspection *inspection, const struct request *request,
                     remote_take *take, void *context);

/* Returns the text at `path` in an object, or empty text. */
const char *text_at(const struct json *object, const char *path);

/* The server's age, and the user's rights. */
void inspect_server(struct inspection *inspection);

/* The CRDs of what is taken over. */
void inspect_crds(struct inspection *inspection);

/* Whether a pod is a program of a real system, or would be left without a scheduler. */
void inspect_pod(struct inspection *inspection, const struct json *pod);

/* The real systems' Leases, webhooks and API services. It comes after all pods. */
void inspect_incumbents(struct inspection *inspection);

/* Objects of the real systems that Muster has no controller for. */
void inspect_orphans(struct inspection *inspection);

/* The gangs and nodes as Muster would read them. */
void inspect_model(struct inspection *inspection, struct cluster *cluster);
