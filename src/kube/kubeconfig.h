/* Finds the API server and a login, as kubectl does: in the file that was named, else in the files
 * of $KUBECONFIG merged, else in the pod's service account, else in ~/.kube/config.
 * A setting that cannot be honoured is an error, and no error holds a credential. */
#pragma once

#include <stdbool.h>

#include "kube/io.h"

struct arena;
struct error;

/* Where to look. Each may be NULL. */
struct kubeconfig_search {
    const char *path;         /* --kubeconfig */
    const char *context;      /* --context */
    const char *path_list;    /* $KUBECONFIG */
    const char *service_host; /* $KUBERNETES_SERVICE_HOST */
    const char *service_port; /* $KUBERNETES_SERVICE_PORT */
    const char *home;         /* $HOME */
};

/* A program that prints credentials. */
struct exec_plugin {
    const char *api_version;
    const char *const *arguments;   /* As in `struct io_command`. */
    const char *const *environment; /* With KUBERNETES_EXEC_INFO. */
    const char *install_hint;       /* May be NULL. */
};

/* One context, resolved. What does not apply is NULL. */
struct kubeconfig {
    const char *origin;    /* For people: "context dev in /home/me/.kube/config". */
    const char *server;    /* A URL, with no slash at its end. */
    const char *namespace; /* The context's, or the pod's own. */
    struct io_peer peer;
    const char *token;
    /* What `token` and `peer` were read from, to be read again as they are rotated. */
    const char *token_file;
    const char *certificate_file;
    const char *key_file;
    const struct exec_plugin *exec;
    bool in_cluster;
};

/* Returns the search that the two flags, either of which may be NULL, and the environment give. */
struct kubeconfig_search kubeconfig_search_default(const char *path, const char *context);

/* Returns the chosen context, which lives in `arena`; or NULL, naming the file and the field. */
const struct kubeconfig *kubeconfig_load(struct arena *arena, struct io *io,
                                         const struct kubeconfig_search *search, struct error *err);
