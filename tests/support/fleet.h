/* A small cluster for tests and benchmarks of the engine, built on the model directly, with a
 * driver that plays the API server's part one step at a time. */
#pragma once

#include "base/buffer.h"
#include "engine/engine.h"
#include "model/cluster.h"

#define FLEET_GPU "example.com/gpu"
#define FLEET_HOST "host"
#define FLEET_ZONE "zone"

struct fleet {
    struct arena *arena; /* All facts live here. */
    struct cluster *cluster;
    struct engine *engine; /* Made by the first round. */
    struct settings settings;
    int64_t now;
    struct list pods;
    const struct plan *plan;
    struct map records; /* What the engine has saved. */
    struct map figures;
};

struct node_spec {
    const char *name;
    int gpus;
    int cpus; /* 0 for plenty. */
    const char *zone;
    const char *spine;
    const char *rack;
    const char *clique;
    struct taint taint; /* Its strings need not be interned. */
    bool unreachable;
};

/* Returns an empty fleet with the levels zone, spine and rack. */
struct fleet *fleet_create(void);

/* Frees it, which also checks that no string was leaked. */
void fleet_destroy(struct fleet *fleet);

/* cmocka's set-up and tear-down for a test whose state is a fleet. */
int fleet_set_up(void **state);
int fleet_tear_down(void **state);

/* Returns the interned `text`. */
const char *fleet_text(struct fleet *fleet, const char *text);

/* Adds or replaces a node. It has the labels FLEET_HOST and, with a zone, FLEET_ZONE. */
void fleet_node(struct fleet *fleet, struct node_spec spec);

/* Adds nodes n0, n1, ... from their GPUs, as in "8 8 | 4 / 8": a bar begins a rack (r0, r1, ...)
 * and a slash a spine (s0, s1, ...). */
void fleet_nodes(struct fleet *fleet, const char *layout);

/* Returns the shape of `draft`, whose strings are interned, with these requests. */
const struct shape *fleet_shape(struct fleet *fleet, int gpus, int cpus, struct shape draft);

/* Returns the shape of a pod with these GPUs, one CPU and no constraints. */
const struct shape *fleet_gpus(struct fleet *fleet, int gpus);

/* Returns a term for the pods of the gang `name`, by the label that fleet_pods() gives them. */
struct pod_term fleet_term(struct fleet *fleet, const char *name, const char *topology_key);

/* Adds a gang that is younger than every earlier one. */
struct gang *fleet_gang(struct fleet *fleet, const char *name, int minimum,
                        struct gang_rules rules);

/* Adds `count` unbound, controlled pods to a gang, named NAME-0, NAME-1, ... from the lowest number
 * that is free. Returns the first. */
struct pod *fleet_pods(struct fleet *fleet, struct gang *gang, int count,
                       const struct shape *shape);

/* Adds a gang of `count` pods with `gpus` each, all of which it needs. */
struct gang *fleet_job(struct fleet *fleet, const char *name, int count, int gpus);

/* Sets a gang's limits and the like. */
void fleet_set_timing(struct fleet *fleet, struct gang *gang, struct gang_timing timing);

/* Returns the pod with this name, or NULL. */
struct pod *fleet_pod(const struct fleet *fleet, const char *name);

/* Binds a pod and starts it, as the API server and a kubelet would. */
void fleet_run(struct fleet *fleet, struct pod *pod, const char *node);

/* Sets a pod's phase. */
void fleet_set_phase(struct fleet *fleet, struct pod *pod, enum pod_phase phase);

/* Begins a pod's deletion, with this much grace. */
void fleet_terminate(struct fleet *fleet, struct pod *pod, int64_t grace);

/* Removes a pod. */
void fleet_delete(struct fleet *fleet, struct pod *pod);

/* Removes a gang and its pods. */
void fleet_delete_gang(struct fleet *fleet, struct gang *gang);

/* Adds a gang of this priority that runs, with one pod of `gpus` on each of "n0 n1". */
struct gang *fleet_resident(struct fleet *fleet, const char *name, int priority, int gpus,
                            const char *nodes);

/* As fleet_job(), with a priority. */
struct gang *fleet_urgent(struct fleet *fleet, const char *name, int count, int gpus, int priority);

/* Returns the facts of a queue whose GPUs have this quota; `parent` may be NULL. */
struct queue_facts fleet_queue_facts(struct fleet *fleet, const char *name, const char *parent,
                                     struct quota gpus);

/* Adds or replaces a queue, under its name. */
void fleet_queue(struct fleet *fleet, struct queue_facts facts);

/* Puts a gang in a queue, and returns it. */
struct gang *fleet_enqueue(struct fleet *fleet, struct gang *gang, const char *queue);

/* Has a pod report a checkpoint at this time. */
void fleet_checkpoint(struct fleet *fleet, struct pod *pod, int64_t time);

/* Removes each pod that is terminating, and with `remade` adds an unbound one in its place. */
void fleet_reap(struct fleet *fleet, bool remade);

/* Replaces the engine with one that knows only the saved records. */
void fleet_restart(struct fleet *fleet);

/* Runs a round, and does nothing about its plan but keep the records. */
const struct plan *fleet_round(struct fleet *fleet);

/* Runs a round, and returns its actions but for the records: "prepare a, bind a-0 n1". */
const char *fleet_step(struct fleet *fleet);

/* Runs rounds, permitting and binding whatever is asked, until nothing more happens. Evicted pods
 * begin to terminate. Returns all the actions but for those that lead up to a start. */
const char *fleet_settle(struct fleet *fleet);

/* Lets time pass, and then does as fleet_settle(). */
const char *fleet_after(struct fleet *fleet, int64_t duration);

/* Returns the nodes that a gang's pods have, or have room on, by rank: "n0 n0 n1"; "" for none. */
const char *fleet_nodes_of(struct fleet *fleet, const struct gang *gang);

/* Returns `part` if the gang's explanation holds it, and else the explanation: for an assertion
 * that shows what was said when it fails. */
const char *fleet_says(struct fleet *fleet, struct gang *gang, const char *part);

/* Returns "Decision Reason: message" for a gang. */
const char *fleet_explain(struct fleet *fleet, struct gang *gang);
