/* The plugins that a Volcano Job names, and their arguments. */
#pragma once

#include <stdbool.h>

struct fields;
struct findings;
struct json;

#define SSH_ROOT_PATH "/root/.ssh"

/* In the order of `plugin_names`. */
enum plugin {
    PLUGIN_ENV,
    PLUGIN_SVC,
    PLUGIN_SSH,
    PLUGIN_PYTORCH,
    PLUGIN_MPI,
    PLUGIN_TENSORFLOW,
    PLUGIN_RAY,
    PLUGIN_HCCL_RANK, /* After PLUGIN_PYTORCH, whose RANK it reads. */
    PLUGIN_COUNT,
};

/* Those of Ray's head, in the order of `ray_port_names`. */
enum ray_port {
    RAY_PORT_GCS,
    RAY_PORT_DASHBOARD,
    RAY_PORT_CLIENT,
    RAY_PORT_COUNT,
};

/* Ends with NULL. */
extern const char *const plugin_names[];

extern const char *const ray_port_names[RAY_PORT_COUNT];

struct plugins {
    bool on[PLUGIN_COUNT]; /* Those that it names, and those that they need. */
    struct {
        bool publish_not_ready;
        bool no_network_policy;
        bool inject_hosts;
    } svc;
    struct {
        const char *path;
        const char *private_key; /* Empty, like the next, unless the Job brings its own. */
        const char *public_key;
        int port;
    } ssh;
    struct {
        const char *master;
        const char *worker;
        int port;
        bool wait;
        int wait_seconds;
        const char *wait_image;
    } pytorch;
    struct {
        const char *master;
        const char *worker;
        int port;
    } mpi;
    struct {
        const char *ps;
        const char *worker;
        const char *chief;
        const char *evaluator;
        int port;
    } tensorflow;
    struct {
        const char *head;
        const char *head_container;
        const char *worker;
        const char *worker_container;
        int ports[RAY_PORT_COUNT];
    } ray;
    struct {
        const char *master;
        const char *worker;
    } hccl_rank;
};

/* Reads the `plugins` of a Job's spec, into the arena of `findings`. */
struct plugins plugins_read(struct fields *fields, const struct json *spec,
                            struct findings *findings);
