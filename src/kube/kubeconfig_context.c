#include "kube/kubeconfig_context.h"

#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/json.h"
#include "base/json_writer.h"
#include "kube/kubeconfig.h"
#include "kube/kubeconfig_files.h"
#include "kube/secret.h"

#define HOST_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_:"

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Returns what `KEY-data` holds, else what is in the file `KEY`, which `*path` then names. */
static const char *read_pem(const struct kubeconfig_entry *entry, const char *key,
                            const char **path)
{
    struct kubeconfig_files *files = entry->files;
    const char *data_key = arena_printf(files->arena, "%s-data", key);
    const char *data = entry_text(entry, data_key);
    const char *text;
    struct error err;

    *path = entry_path(entry, key);
    if (data && *path)
        entry_fail(entry, key, arena_printf(files->arena, "give it or %s, not both", data_key));
    if (files->failed || (!data && !*path))
        return NULL;
    if (data && (strcmp(data, "DATA+OMITTED") == 0 || strcmp(data, "REDACTED") == 0)) {
        entry_fail(entry, data_key, "it was left out; save `kubectl config view --raw` instead");
        return NULL;
    }
    text = data ? secret_decode(files->arena, data, &err)
                : secret_read(files->arena, files->io, *path, &err);
    if (!text)
        entry_fail(entry, data ? data_key : key, err.message);
    return text;
}

/* Returns what is wrong with a server's URL, or NULL. The URL may hold a password. */
static const char *check_server(const char *url)
{
    const char *host = strstr(url, "://") + strlen("://");
    size_t length = strcspn(host, "/");

    if (!starts_with(url, "https://") && !starts_with(url, "http://"))
        return "it must begin with https:// or http://";
    if (memchr(host, '@', length))
        return "a user or password in the URL is not supported";
    if (length == 0 || strspn(host, HOST_CHARACTERS "[]%") < length || strpbrk(host, " \t\r\n?#"))
        return "it is no URL of the form https://HOST:PORT";
    if (*host != '[' && memchr(host, ':', length) != memrchr(host, ':', length))
        return "an IPv6 address needs brackets, as in https://[fd00::1]:6443";
    return NULL;
}

static const char *read_server(const struct kubeconfig_entry *cluster)
{
    const char *text = entry_text(cluster, "server");
    const char *problem;
    char *url;

    if (!text) {
        entry_fail(cluster, "server", "it is missing");
        return "";
    }
    url = arena_printf(cluster->files->arena, "%s%s", strstr(text, "://") ? "" : "https://", text);
    problem = check_server(url);
    if (problem)
        entry_fail(cluster, "server", problem);
    for (size_t end = strlen(url); url[end - 1] == '/'; end--)
        url[end - 1] = '\0';
    return url;
}

/* Go's SOCKS client lets the proxy resolve names, for which curl has a scheme of its own. */
static const char *read_proxy(const struct kubeconfig_entry *cluster)
{
    const char *url = entry_text(cluster, "proxy-url");

    if (!url || starts_with(url, "http://") || starts_with(url, "https://"))
        return url;
    if (starts_with(url, "socks5://"))
        return arena_printf(cluster->files->arena, "socks5h%s", url + strlen("socks5"));
    entry_fail(cluster, "proxy-url", "it must begin with http://, https:// or socks5://");
    return NULL;
}

void kubeconfig_read_cluster(struct kubeconfig *config, const struct kubeconfig_entry *cluster)
{
    static const char *const known[] = {
        "server",          "certificate-authority",    "certificate-authority-data",
        "tls-server-name", "insecure-skip-tls-verify", "proxy-url",
        "extensions",      "disable-compression",      NULL,
    };
    struct io_peer *peer = &config->peer;
    const char *path;
    struct error err;

    entry_allow_only(cluster, known);
    config->server = read_server(cluster);
    peer->proxy_url = read_proxy(cluster);
    peer->server_name = entry_text(cluster, "tls-server-name");
    peer->insecure = entry_flag(cluster, "insecure-skip-tls-verify");
    peer->authority = read_pem(cluster, "certificate-authority", &path);
    if (peer->server_name && peer->server_name[strspn(peer->server_name, HOST_CHARACTERS)])
        entry_fail(cluster, "tls-server-name", "it is no host name");
    if (peer->authority && secret_check_certificate(peer->authority, &err) < 0)
        entry_fail(cluster, path ? "certificate-authority" : "certificate-authority-data",
                   err.message);
    if (peer->authority && peer->insecure)
        entry_fail(cluster, "insecure-skip-tls-verify", "it contradicts the certificate authority");
}

static void write_cluster_info(struct json_writer *json, const struct kubeconfig *config,
                               const struct kubeconfig_entry *cluster)
{
    static const char *const copied[] = {"tls-server-name", "proxy-url"};

    json_open_object(json, "cluster");
    json_write_string(json, "server", config->server);
    for (size_t i = 0; i < ARRAY_LEN(copied); i++) {
        if (entry_text(cluster, copied[i]))
            json_write_string(json, copied[i], entry_text(cluster, copied[i]));
    }
    if (config->peer.insecure)
        json_write_bool(json, "insecure-skip-tls-verify", true);
    if (config->peer.authority)
        json_write_string(json, "certificate-authority-data",
                          secret_encode(cluster->files->arena, config->peer.authority));
    for (const struct json *at = entry_first(cluster, "extensions"); at; at = json_next(at)) {
        const char *name = json_string(json_get(at, "name"));
        struct buffer text = {0};

        if (!name || strcmp(name, "client.authentication.k8s.io/exec") != 0)
            continue;
        json_print(&text, json_get(at, "extension"));
        json_write_raw(json, "config", buffer_finish(&text, cluster->files->arena));
        break;
    }
    json_close_object(json);
}

static const char *make_exec_info(const struct kubeconfig *config, const char *api_version,
                                  const struct kubeconfig_entry *exec,
                                  const struct kubeconfig_entry *cluster)
{
    struct buffer text = {0};
    struct json_writer json = {.out = &text};

    buffer_add(&text, "KUBERNETES_EXEC_INFO=");
    json_open_object(&json, NULL);
    json_write_string(&json, "kind", "ExecCredential");
    json_write_string(&json, "apiVersion", api_version);
    json_open_object(&json, "spec");
    json_write_bool(&json, "interactive", false);
    if (entry_flag(exec, "provideClusterInfo"))
        write_cluster_info(&json, config, cluster);
    json_close_object(&json);
    json_close_object(&json);
    return buffer_finish(&text, exec->files->arena);
}

/* Returns zeroed room for a list's items, one more, and a NULL. */
static const char **room_for(const struct kubeconfig_entry *exec, const char *key)
{
    return arena_alloc(exec->files->arena, json_count(json_get(exec->body, key)) + 2,
                       sizeof(const char *));
}

static const char *const *read_arguments(const struct kubeconfig_entry *exec)
{
    const char **arguments = room_for(exec, "args");
    const char *command = entry_text(exec, "command");
    size_t count = 0;

    if (!command)
        entry_fail(exec, "command", "it is missing");
    arguments[count++] = command && strchr(command, '/') ? entry_path(exec, "command") : command;
    for (const struct json *at = entry_first(exec, "args"); at; at = json_next(at)) {
        arguments[count] = json_scalar_text(exec->files->arena, at);
        if (!arguments[count++])
            entry_fail(exec, "args", "each must be text");
    }
    return arguments;
}

static const char *const *read_environment(const struct kubeconfig_entry *exec, const char *info)
{
    const char **environment = room_for(exec, "env");
    size_t count = 0;

    for (const struct json *at = entry_first(exec, "env"); at; at = json_next(at)) {
        struct kubeconfig_entry variable = entry_inside(exec, "env", at);
        const char *name = entry_text(&variable, "name");
        const char *value = entry_text(&variable, "value");

        if (name)
            environment[count++] =
                arena_printf(exec->files->arena, "%s=%s", name, value ? value : "");
        else
            entry_fail(&variable, "name", "it is missing");
    }
    environment[count] = info;
    return environment;
}

static const struct exec_plugin *read_exec(const struct kubeconfig *config,
                                           const struct kubeconfig_entry *exec,
                                           const struct kubeconfig_entry *cluster)
{
    static const char *const known[] = {
        "apiVersion",         "command",         "args", "env", "installHint",
        "provideClusterInfo", "interactiveMode", NULL,
    };
    struct exec_plugin *plugin = arena_alloc(exec->files->arena, 1, sizeof(*plugin));
    const char *version = entry_text(exec, "apiVersion");
    const char *mode = entry_text(exec, "interactiveMode");

    entry_allow_only(exec, known);
    if (!version || (strcmp(version, "client.authentication.k8s.io/v1") != 0 &&
                     strcmp(version, "client.authentication.k8s.io/v1beta1") != 0))
        entry_fail(exec, "apiVersion", "it must be client.authentication.k8s.io/v1 or /v1beta1");
    if (mode && strcmp(mode, "Never") != 0 && strcmp(mode, "IfAvailable") != 0)
        entry_fail(exec, "interactiveMode",
                   "a plugin gets no terminal, so it must be Never or IfAvailable");
    plugin->api_version = version;
    plugin->install_hint = entry_text(exec, "installHint");
    plugin->arguments = read_arguments(exec);
    plugin->environment = read_environment(exec, make_exec_info(config, version, exec, cluster));
    return plugin;
}

static void refuse_unsupported(const struct kubeconfig_entry *user)
{
    static const char impersonation[] = "impersonation is not supported; log in as that user";
    static const char basic[] = "passwords are not supported; use a token or a certificate";
    static const struct {
        const char *key;
        const char *problem;
    } unsupported[] = {
        {"auth-provider", "it is not supported; use an exec plugin, such as kubelogin for OIDC"},
        {"as", impersonation},
        {"as-uid", impersonation},
        {"as-groups", impersonation},
        {"as-user-extra", impersonation},
        {"username", basic},
        {"password", basic},
    };

    for (size_t i = 0; i < ARRAY_LEN(unsupported); i++) {
        const struct json *field = json_get(user->body, unsupported[i].key);
        const char *text = json_string(field);

        if (json_first(field) || (text && *text))
            entry_fail(user, unsupported[i].key, unsupported[i].problem);
    }
}

static void read_token(struct kubeconfig *config, const struct kubeconfig_entry *user)
{
    struct kubeconfig_files *files = user->files;
    const char *token = entry_text(user, "token");
    struct error err;

    config->token_file = entry_path(user, "tokenFile");
    if (config->token_file)
        config->token = secret_read_token(files->arena, files->io, config->token_file, &err);
    else if (token && strcmp(token, "REDACTED") == 0)
        error_set(&err, "it was left out; save `kubectl config view --raw` instead");
    else if (token)
        config->token = secret_clean_token(files->arena, token, &err);
    if (!config->token && (token || config->token_file))
        entry_fail(user, config->token_file ? "tokenFile" : "token", err.message);
}

static void read_certificate(struct kubeconfig *config, const struct kubeconfig_entry *user)
{
    struct io_peer *peer = &config->peer;
    struct error err;

    peer->certificate = read_pem(user, "client-certificate", &config->certificate_file);
    peer->key = read_pem(user, "client-key", &config->key_file);
    if (!peer->certificate != !peer->key)
        entry_fail(user, peer->key ? "client-certificate" : "client-key", "it is missing");
    else if (peer->key && secret_check_pair(peer->certificate, peer->key, &err) < 0)
        entry_fail(user, config->key_file ? "client-key" : "client-key-data", err.message);
}

void kubeconfig_read_user(struct kubeconfig *config, const struct kubeconfig_entry *user,
                          const struct kubeconfig_entry *cluster)
{
    static const char *const known[] = {
        "token",
        "tokenFile",
        "client-certificate",
        "client-certificate-data",
        "client-key",
        "client-key-data",
        "exec",
        "extensions",
        NULL,
    };
    struct kubeconfig_entry exec = entry_inside(user, "exec", json_get(user->body, "exec"));

    refuse_unsupported(user);
    entry_allow_only(user, known);
    read_token(config, user);
    read_certificate(config, user);
    if (exec.body && !config->token && !config->peer.key) /* As for kubectl, those come first. */
        config->exec = read_exec(config, &exec, cluster);
}
