/* A replica on the server in memory, with the few objects that tests of the live loop need. No
 * controller or kubelet runs: a test plays their part itself. */
#pragma once

#include "api/config.h"
#include "live/live.h"
#include "support/sim/rig.h"

/* Owners, as JSON for scene_add_gang(). */
#define NO_OWNER "[]"
#define REPLICA_SET                                                                                \
    "[{'apiVersion':'apps/v1','kind':'ReplicaSet','name':'set','uid':'set','controller':true}]"

struct scene {
    struct rig *rig;
    struct config config;        /* It may be changed until scene_start(). */
    struct live_options options; /* So may these. */
    struct live *live;
    struct buffer writes; /* "METHOD RESOURCE[/SUBRESOURCE] NAME\n" of each, but the Lease's. */

    /* `mishap` befalls the next `mishaps` requests whose line would hold `target`. */
    const char *target;
    struct mishap mishap;
    int mishaps;
};

/* Returns a replica that is not started, beside `neighbour` or, with NULL, in a new world. Its
 * permitTimeout is 30 seconds. */
struct scene *scene_create(const struct scene *neighbour);

/* Starts the replica. */
void scene_start(struct scene *scene);

/* Lets time pass. */
void scene_run(struct scene *scene, int64_t duration);

/* Kills the replica, and checks that it left no task behind. */
void scene_leave(struct scene *scene);

/* As scene_leave(), and frees the world. */
void scene_destroy(struct scene *scene);

/* Makes `count` requests go wrong, as `target` describes above. */
void scene_spoil(struct scene *scene, const char *target, int count, struct mishap mishap);

/* Adds nodes n0, n1 and so on, with one GPU each. */
void scene_add_nodes(struct scene *scene, int count);

/* Adds a Volcano PodGroup, and as many pods NAME-0, NAME-1, with one GPU each, as it needs. */
void scene_add_gang(struct scene *scene, const char *name, int size, const char *owners);

/* Returns an object of the namespace "default", or NULL. */
const struct json *scene_get(struct scene *scene, const char *resource, const char *name);

/* Patches such an object. The patch is JSON in which ' stands for ". */
void scene_patch(struct scene *scene, const char *resource, const char *name, const char *patch);

/* Returns how many pods have a node and are not being deleted. */
int scene_count_bound(struct scene *scene);

/* Returns how often `part` is in the log. */
int scene_count_logged(const struct scene *scene, const char *part);
