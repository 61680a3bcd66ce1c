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
    PLUGIN_COUNT,
};

/* Ends with NULL. */
extern const char *const plugin_names[];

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
};

/* Reads the `plugins` of a Job's spec, into the arena of `findings`. */
struct plugins plugins_read(struct fields *fields, const struct json *spec,
                            struct findings *findings);
