/* A store with its cluster, filled from YAML, and the model that results as text for comparing. */
#pragma once

#include "api/store.h"
#include "model/cluster.h"

/* The time of objects that give none: 2026-01-15T12:00:00Z. */
#define STOCK_NOW INT64_C(1768478400000)

/* The start of a document in flow style. Its fields and the closing brace follow. */
#define OBJECT(api_version, kind) "\n--- {apiVersion: " api_version ", kind: " kind ", "
#define NODE OBJECT("v1", "Node")
#define POD OBJECT("v1", "Pod")
#define JOB OBJECT("batch/v1", "Job")
#define VOLCANO_GROUP OBJECT("scheduling.volcano.sh/v1beta1", "PodGroup")

/* The least of a pod's spec, with which it names Muster. */
#define OURS "schedulerName: muster, containers: []"

struct stock {
    struct cluster *cluster;
    struct store *store;
    struct arena *arena; /* Holds every text that is returned here. */
};

/* Returns an empty stock. */
struct stock stock_open(enum store_mode mode);

/* Frees all of it. */
void stock_close(struct stock *stock);

/* Puts the objects of the file "f.yaml" and syncs. Returns the error, or empty text. */
const char *stock_load(struct stock *stock, const char *yaml);

/* Applies a config, which must be valid, and syncs. */
void stock_configure(struct stock *stock, const char *yaml);

/* Deletes an object from the namespace "default", and does not sync. */
void stock_delete(struct stock *stock, enum kind_id kind, const char *name);

/* Returns the gang with this name, or NULL. */
struct gang *stock_gang(const struct stock *stock, const char *name);

/* Returns a shape: "cpu=1 pods=1; node selector a=b". */
const char *stock_shape_text(const struct stock *stock, const struct shape *shape);

/* Returns each gang in order with its pods by rank, leaving out what is as by default:
 * "a min=2 required=rack [a-0 a-1@n0]; b min=1 [b]". */
const char *stock_gangs_text(const struct stock *stock);

/* Returns each node's place in order: "n0 zone=a rack=r; n1". */
const char *stock_places_text(const struct stock *stock);

/* Returns a window's problem, or else its facts, with times in seconds from now:
 * "w pool=a start=+60 end=+120 drain=86400 nodes=2 for=team". */
char *stock_window_text(const struct stock *stock, const struct window *window);

/* Returns all that the model holds, in an order that depends on nothing else. */
const char *stock_model_text(const struct stock *stock);

/* Fails the test, naming the row, unless `got` equals `want`. */
void expect_text(const char *row, const char *got, const char *want);

/* Fails the test, naming the row, unless `got` contains `want`. */
void expect_part(const char *row, const char *got, const char *want);
