/* What a one-shot command looks at: manifests, a live cluster or a snapshot with its config and
 * Muster's records, or manifests on top of that.
 *
 *     struct world world;
 *     enum exit_status status = world_load(&world, arguments, WORLD_AS_LEADER, err);
 *
 *     if (status == EXIT_DONE) {
 *         world_decide(&world);
 *         ...
 *     }
 *     world_leave(&world);
 *
 * The command lists `world_flags` and `remote_flags` among its shared flags. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "api/config.h"
#include "base/list.h"
#include "cli/command.h"
#include "cli/world/home.h"
#include "cli/world/remote.h"

/* -f, --live, --config and --now. */
extern const struct flag_set world_flags;

/* -n and -A, for commands that show gangs. */
extern const struct flag_set namespace_flags;

enum world_view {
    /* Every unbound pod is placed, whatever scheduler it names, and jobs without pods are given
     * some. A cluster is read only with --live, --kubeconfig or --context. */
    WORLD_AS_PLAN,
    /* Without -f a cluster is read, and seen as its leader sees it. Manifests make it a plan. */
    WORLD_AS_LEADER,
    /* As that, for a command that has no `world_flags`. Muster's ConfigMaps must be readable. */
    WORLD_OF_CLUSTER,
    WORLD_OF_ALL_KINDS, /* The same, with the kinds that the leader does not follow. */
    /* As a plan, of a cluster or of the files that --nodes names. It takes --config too. */
    WORLD_OF_NODES,
};

struct world {
    struct arena *arena;
    struct remote *remote; /* NULL unless a cluster was asked for. */
    struct home home;
    struct config config;
    int64_t now;
    bool as_leader;
    bool takes_all_kinds; /* Also those of systems that are not taken over. */
    bool as_tenant;
    struct cluster *cluster;
    struct store *store;
    struct list warnings; /* Texts, for the user. */
    double load_seconds;

    /* From world_decide(). */
    struct engine *engine;
    const struct plan *plan;
    double schedule_seconds;
};

/* Fills the store and the cluster. Whatever it returns, the world is then to be freed. */
enum exit_status world_load(struct world *world, const struct arguments *arguments,
                            enum world_view view, struct error *err);

/* Returns whether world_load() failed because the user may not list all nodes or all pods. */
bool world_is_forbidden(const struct world *world);

/* Returns the namespace that `namespace_flags` choose, as kubectl does; or NULL for all. Without a
 * cluster, that is the default. */
const char *world_namespace(const struct world *world, const struct arguments *arguments);

/* Returns whether the load was forbidden, and no manifests were to go on top, so that a tenant's
 * view will do. */
bool world_may_be_tenants(const struct world *world);

/* After such a load, loads what a tenant may read of `namespace`, or with NULL of
 * all. That gives gangs and what the leader wrote on them, but nothing to decide on. */
enum exit_status world_load_as_tenant(struct world *world, const char *namespace,
                                      struct error *err);

/* Returns the engine, which the first call makes and gives the records. */
struct engine *world_engine(struct world *world);

/* Has it run one round. That changes nothing in the cluster. */
void world_decide(struct world *world);

/* Writes the warnings to standard error, with one for each kind of manifest that seems to hold pods
 * and was skipped. */
void world_warn(struct world *world);

/* Frees all of it. */
void world_free(struct world *world);

/* For a command that is about to exit: closes the connection, and leaves the memory to the system,
 * since taking a large cluster apart costs a sixth of a plan. A sanitized build frees all. */
void world_leave(struct world *world);
