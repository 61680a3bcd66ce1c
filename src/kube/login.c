#include "kube/login.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/error.h"
#include "base/json.h"
#include "base/log.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "kube/backoff.h"
#include "kube/kubeconfig.h"
#include "kube/secret.h"

#define FILE_REREAD MINUTE
#define PLUGIN_TIMEOUT MINUTE
#define PLUGIN_LEAD MINUTE /* How long before the expiry the plugin is run again. */
#define CALM (5 * MINUTE)  /* After this long with no refresh, the next need not wait. */

struct login {
    struct io *io;
    const struct kubeconfig *config;
    const struct log *log;
    io_tick *settled;
    void *context;

    struct credentials current;
    struct arena *arena; /* Holds what `current` does not borrow from `config`. */
    bool present;
    struct error problem; /* Of the plugin's latest run. */
    struct io_task *plugin;

    /* On the monotonic clock. */
    int64_t expires;
    int64_t refresh_at;
    int64_t not_before; /* Paces refreshes, whatever asks for them. */
    struct backoff pace;
};

static int64_t login_now(const struct login *login)
{
    return login->io->monotonic(login->io);
}

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* Takes over `arena`, in which `fresh` lives. */
static void login_adopt(struct login *login, struct credentials fresh, struct arena *arena)
{
    bool same = same_text(fresh.token, login->current.token) &&
                same_text(fresh.peer.certificate, login->current.peer.certificate);

    fresh.generation = login->current.generation + !same;
    arena_destroy(login->arena);
    login->arena = arena;
    login->current = fresh;
    login->present = true;
}

static int read_files(const struct login *login, struct arena *arena, struct credentials *fresh,
                      struct error *err)
{
    const struct kubeconfig *config = login->config;
    struct io_peer *peer = &fresh->peer;

    if (config->token_file) {
        fresh->token = secret_read_token(arena, login->io, config->token_file, err);
        if (!fresh->token)
            return -1;
    }
    if (!config->certificate_file && !config->key_file)
        return 0;
    if (config->certificate_file)
        peer->certificate = secret_read(arena, login->io, config->certificate_file, err);
    if (config->key_file)
        peer->key = secret_read(arena, login->io, config->key_file, err);
    if (!peer->certificate || !peer->key)
        return -1;
    return secret_check_pair(peer->certificate, peer->key, err);
}

static void refresh_from_files(struct login *login)
{
    struct credentials fresh = {.peer = login->config->peer, .token = login->config->token};
    struct arena *arena = arena_create();
    struct error err;

    login->refresh_at = login_now(login) + FILE_REREAD;
    login->not_before = login_now(login) + SECOND;
    if (read_files(login, arena, &fresh, &err) == 0) {
        login_adopt(login, fresh, arena);
        return;
    }
    log_write(login->log, LOG_WARNING, "cannot read the credentials again; keeping the old ones",
              "error", err.message, NULL);
    arena_destroy(arena);
}

/* The output is secret, so no error quotes it. */
static int read_exec_credential(const struct exec_plugin *plugin, const struct io_result *result,
                                struct arena *arena, struct credentials *fresh, int64_t *expiry,
                                struct error *err)
{
    const struct json *root = json_parse(arena, result->body, result->length, err);
    const char *token = json_string(json_at(root, "status.token"));
    const char *certificate = json_string(json_at(root, "status.clientCertificateData"));
    const char *key = json_string(json_at(root, "status.clientKeyData"));
    const char *time = json_string(json_at(root, "status.expirationTimestamp"));

    if (!same_text(json_string(json_get(root, "kind")), "ExecCredential"))
        return error_set(err, "it did not print an ExecCredential in JSON");
    if (!same_text(json_string(json_get(root, "apiVersion")), plugin->api_version))
        return error_set(err, "its apiVersion is not the kubeconfig's, %s", plugin->api_version);
    if (time && timestamp_parse(time, expiry, err) < 0)
        return error_set(err, "its status.expirationTimestamp is no RFC 3339 time");
    if (certificate && *certificate) {
        if (secret_check_pair(certificate, key ? key : "", err) < 0)
            return -1;
        fresh->peer.certificate = certificate;
        fresh->peer.key = key;
        if (!token || !*token)
            return 0;
    }
    if (!token)
        return error_set(err, "it gave neither a token nor a client certificate");
    fresh->token = secret_clean_token(arena, token, err);
    return fresh->token ? 0 : -1;
}

static int take_plugin_result(struct login *login, const struct io_result *result,
                              struct error *err)
{
    const struct exec_plugin *plugin = login->config->exec;
    struct credentials fresh = {.peer = login->config->peer};
    int64_t expiry = TIME_NEVER;
    struct arena *arena;

    if (result->outcome == IO_NOT_SENT && plugin->install_hint)
        return error_set(err, "%s. %s", result->problem, plugin->install_hint);
    if (result->outcome != IO_ANSWERED)
        return error_set(err, "%s", result->problem);
    if (result->status != 0)
        return error_set(err, "it ended with exit status %d", result->status);
    arena = arena_create();
    if (read_exec_credential(plugin, result, arena, &fresh, &expiry, err) < 0) {
        arena_destroy(arena);
        return -1;
    }
    login_adopt(login, fresh, arena);
    login->expires = add_saturating(login_now(login), expiry - login->io->wall(login->io));
    login->refresh_at = login->expires - PLUGIN_LEAD;
    return 0;
}

static void on_plugin_done(void *context, const struct io_result *result)
{
    struct login *login = context;
    int64_t now = login_now(login);

    login->plugin = NULL;
    if (now - login->not_before > CALM)
        backoff_reset(&login->pace);
    login->not_before = now + backoff_next(&login->pace, login->io, 0);
    if (take_plugin_result(login, result, &login->problem) < 0) {
        error_wrap(&login->problem, "credential plugin %s", login->config->exec->arguments[0]);
        log_write(login->log, LOG_ERROR, "cannot log in", "error", login->problem.message, NULL);
    }
    login->settled(login->context);
}

static void refresh_if_due(struct login *login)
{
    const struct exec_plugin *plugin = login->config->exec;
    int64_t now = login_now(login);

    if (login->plugin || now < login->refresh_at || now < login->not_before)
        return;
    if (plugin) {
        struct io_command command = {plugin->arguments, plugin->environment, PLUGIN_TIMEOUT};

        login->plugin = login->io->spawn(login->io, &command, on_plugin_done, login);
    } else {
        refresh_from_files(login);
    }
}

const struct credentials *login_get(struct login *login, const char **problem)
{
    refresh_if_due(login);
    *problem = NULL;
    if (login->plugin && login_now(login) >= login->expires)
        return NULL;
    if (login->present)
        return &login->current; /* Even if they seem to have expired: the server is the judge. */
    *problem = login->problem.message;
    return NULL;
}

bool login_refused(struct login *login, unsigned generation)
{
    if (generation == login->current.generation) {
        login->expires = 0;
        login->refresh_at = 0;
        refresh_if_due(login);
    }
    return login->plugin || generation != login->current.generation;
}

struct login *login_create(struct io *io, const struct kubeconfig *config, const struct log *log,
                           io_tick *settled, void *context)
{
    struct login *login = xcalloc(1, sizeof(*login));

    *login = (struct login){
        .io = io,
        .config = config,
        .log = log,
        .settled = settled,
        .context = context,
        .current = {.peer = config->peer, .token = config->token},
        .present = !config->exec,
        .pace = {.first = SECOND, .most = 20 * SECOND},
    };
    return login;
}

void login_destroy(struct login *login)
{
    if (!login)
        return;
    login->io->cancel(login->io, login->plugin);
    arena_destroy(login->arena);
    free(login);
}
