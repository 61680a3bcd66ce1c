#include "kube/kubeconfig.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "kube/kubeconfig_context.h"
#include "kube/kubeconfig_files.h"
#include "kube/secret.h"

#define SERVICE_ACCOUNT "/var/run/secrets/kubernetes.io/serviceaccount/"

static const char *unless_empty(const char *text)
{
    return text && *text ? text : NULL;
}

struct kubeconfig_search kubeconfig_search_default(const char *path, const char *context)
{
    return (struct kubeconfig_search){
        .path = path,
        .context = unless_empty(context),
        .path_list = unless_empty(getenv("KUBECONFIG")),
        .service_host = unless_empty(getenv("KUBERNETES_SERVICE_HOST")),
        .service_port = unless_empty(getenv("KUBERNETES_SERVICE_PORT")),
        .home = unless_empty(getenv("HOME")),
    };
}

static const struct kubeconfig *load_in_cluster(struct arena *arena, struct io *io,
                                                const struct kubeconfig_search *search,
                                                struct error *err)
{
    struct kubeconfig *config = arena_alloc(arena, 1, sizeof(*config));
    bool ipv6 = strchr(search->service_host, ':') != NULL;
    struct error ignored;

    config->origin = "the pod's service account";
    config->in_cluster = true;
    config->server = arena_printf(arena, ipv6 ? "https://[%s]:%s" : "https://%s:%s",
                                  search->service_host, search->service_port);
    config->namespace = secret_read_token(arena, io, SERVICE_ACCOUNT "namespace", &ignored);
    config->token_file = SERVICE_ACCOUNT "token";
    config->token = secret_read_token(arena, io, config->token_file, err);
    if (config->token)
        config->peer.authority = secret_read(arena, io, SERVICE_ACCOUNT "ca.crt", err);
    if (!config->peer.authority) {
        error_wrap(err, "cannot log in as the pod (is automountServiceAccountToken off?)");
        return NULL;
    }
    if (secret_check_certificate(config->peer.authority, err) < 0) {
        error_wrap(err, SERVICE_ACCOUNT "ca.crt");
        return NULL;
    }
    return config;
}

/* Returns false if there is no such file. Any other fault is recorded in `files`. */
static bool add_file(struct kubeconfig_files *files, const char *path)
{
    struct buffer text = {0};
    bool exists = true;

    if (files->io->read_file(files->io, path, &text, files->err) == 0)
        kubeconfig_files_add(files, path, buffer_text(&text), text.length);
    else if (errno == ENOENT)
        exists = false;
    else
        files->failed = true;
    buffer_free(&text);
    return exists;
}

static bool add_listed_files(struct kubeconfig_files *files, const char *list)
{
    char *rest = arena_strdup(files->arena, list);
    bool any = false;

    while (rest && !files->failed) {
        const char *path = strsep(&rest, ":");

        if (*path && add_file(files, path))
            any = true;
    }
    return any;
}

/* Returns the files' names, for messages; or NULL. */
static const char *add_files(struct kubeconfig_files *files, const struct kubeconfig_search *search)
{
    const char *path = search->path;

    if (path && !add_file(files, path)) {
        error_wrap(files->err, "cannot read the kubeconfig");
        return NULL;
    }
    if (!path && search->path_list) {
        path = search->path_list;
        if (!add_listed_files(files, path)) {
            error_set(files->err, "no file in $KUBECONFIG exists: %s", path);
            return NULL;
        }
    }
    if (!path) {
        path = arena_printf(files->arena, "%s/.kube/config", search->home ? search->home : "~");
        if (!search->home || !add_file(files, path)) {
            error_set(files->err,
                      "no kubeconfig: there is no %s; name one with --kubeconfig or $KUBECONFIG",
                      path);
            return NULL;
        }
    }
    return files->failed ? NULL : path;
}

static const struct kubeconfig_entry *find_context(const struct kubeconfig_files *files,
                                                   const char *where, const char *name)
{
    const struct kubeconfig_entry *context =
        name ? map_get(&files->entries[SECTION_CONTEXT], name) : NULL;
    const char *names = kubeconfig_files_names(files, SECTION_CONTEXT);

    if (!name)
        error_set(files->err, "%s: no current-context; choose one with --context (there are: %s)",
                  where, names);
    else if (!context)
        error_set(files->err, "%s: no context is named %s (there are: %s)", where, name, names);
    return context;
}

/* Returns the entry that a context names under `key`, or NULL. */
static const struct kubeconfig_entry *find_named(const struct kubeconfig_entry *context,
                                                 const char *key, enum section section)
{
    struct kubeconfig_files *files = context->files;
    const char *name = entry_text(context, key);
    const struct kubeconfig_entry *entry = name ? map_get(&files->entries[section], name) : NULL;

    if (name && !entry)
        entry_fail(context, key,
                   arena_printf(files->arena, "none is named %s (there are: %s)", name,
                                kubeconfig_files_names(files, section)));
    return entry;
}

static const struct kubeconfig *resolve(struct kubeconfig_files *files, const char *where,
                                        const char *name)
{
    static const char *const known[] = {"cluster", "user", "namespace", "extensions", NULL};
    struct kubeconfig *config = arena_alloc(files->arena, 1, sizeof(*config));
    const struct kubeconfig_entry *context = find_context(files, where, name);
    const struct kubeconfig_entry *cluster;
    const struct kubeconfig_entry *user;

    if (!context)
        return NULL;
    entry_allow_only(context, known);
    cluster = find_named(context, "cluster", SECTION_CLUSTER);
    user = find_named(context, "user", SECTION_USER);
    if (!cluster) {
        entry_fail(context, "cluster", "it is missing");
        return NULL;
    }
    config->origin = arena_printf(files->arena, "%s in %s", context->title, context->file);
    config->namespace = entry_text(context, "namespace");
    kubeconfig_read_cluster(config, cluster);
    if (user)
        kubeconfig_read_user(config, user, cluster);
    if (strncmp(config->server, "http://", strlen("http://")) == 0 &&
        (config->token || config->exec || config->peer.key))
        entry_fail(cluster, "server", "credentials are not sent in the clear; use https://");
    return files->failed ? NULL : config;
}

const struct kubeconfig *kubeconfig_load(struct arena *arena, struct io *io,
                                         const struct kubeconfig_search *search, struct error *err)
{
    struct kubeconfig_files files = {.arena = arena, .io = io, .err = err};
    const struct kubeconfig *config = NULL;
    const char *where;

    if (!search->path && !search->path_list && !search->context && search->service_host &&
        search->service_port)
        return load_in_cluster(arena, io, search, err);
    where = add_files(&files, search);
    if (where)
        config = resolve(&files, where, search->context ? search->context : files.current_context);
    kubeconfig_files_free(&files);
    return config;
}
