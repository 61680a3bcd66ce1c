#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/error.h"
#include "kube/secret.h"
#include "support/identity.h"
#include "support/sim/rig.h"
#include "support/unit.h"

#define SERVER "server: 'https://api'"
#define EXEC "exec: {apiVersion: client.authentication.k8s.io/v1, "
#define ACCOUNT "/var/run/secrets/kubernetes.io/serviceaccount/"

struct fixture {
    struct rig *rig;
    struct arena *arena;
    struct identity own;
    struct error err;
};

static int set_up(void **state)
{
    struct rig *rig = rig_create(NULL);
    struct fixture *fixture = arena_alloc(rig->world->arena, 1, sizeof(*fixture));

    fixture->rig = rig;
    fixture->arena = rig->world->arena;
    fixture->own = identity_make(fixture->arena, "me");
    host_write_file(rig->host, "/kube/me.crt", fixture->own.certificate);
    host_write_file(rig->host, "/kube/me.key", fixture->own.key);
    host_write_file(rig->host, "/kube/other.key", identity_make(fixture->arena, "other").key);
    host_write_file(rig->host, "/kube/token",
                    "\xEF\xBB\xBF"
                    "from-file\r\n");
    *state = fixture;
    return 0;
}

static int tear_down(void **state)
{
    rig_destroy(((struct fixture *)*state)->rig);
    return 0;
}

static const struct kubeconfig *search(struct fixture *fixture, struct kubeconfig_search where)
{
    return kubeconfig_load(fixture->arena, &fixture->rig->host->io, &where, &fixture->err);
}

static const struct kubeconfig *load_text(struct fixture *fixture, const char *text)
{
    host_write_file(fixture->rig->host, "/kube/config", text);
    return search(fixture, (struct kubeconfig_search){.path = "/kube/config"});
}

/* The cluster is on line 3, and the user on line 4. */
static const char *file_of(struct fixture *fixture, const char *cluster, const char *user)
{
    return arena_printf(fixture->arena,
                        "current-context: x\r\n"
                        "contexts: [{name: x, context: {cluster: c, user: u, namespace: n}}]\r\n"
                        "clusters: [{name: c, cluster: {%s}}]\r\n"
                        "users: [{name: u, user: {%s}}]\r\n",
                        cluster, user);
}

static const struct kubeconfig *load(struct fixture *fixture, const char *cluster, const char *user)
{
    const struct kubeconfig *config = load_text(fixture, file_of(fixture, cluster, user));

    if (!config)
        fail_msg("%s", fixture->err.message);
    return must_have((void *)config);
}

static void expect_error(struct fixture *fixture, const void *config, const char *want)
{
    if (config || !strstr(fixture->err.message, want) || strstr(fixture->err.message, "SECRET"))
        fail_msg("got \"%s\", want \"%s\"", config ? "success" : fixture->err.message, want);
}

static void test_servers(void **state)
{
    static const char *const cases[][2] = {
        {"server: 'https://api:6443/'", "https://api:6443"},
        {"server: 'api:6443'", "https://api:6443"},
        {"server: 'https://[fd00::1]:6443'", "https://[fd00::1]:6443"},
        {"server: 'https://rancher/k8s/clusters/c-1'", "https://rancher/k8s/clusters/c-1"},
        {"server: 'http://127.0.0.1:8001'", "http://127.0.0.1:8001"},
    };

    for (size_t i = 0; i < ARRAY_LEN(cases); i++)
        assert_string_equal(load(*state, cases[i][0], "")->server, cases[i][1]);
}

static void test_logins(void **state)
{
    struct fixture *fixture = *state;
    const char *key = secret_encode(fixture->arena, fixture->own.key);
    const struct kubeconfig *config =
        load(fixture, SERVER ", certificate-authority: me.crt, proxy-url: 'socks5://p:1'",
             arena_printf(fixture->arena, "client-certificate: me.crt, client-key-data: %s", key));

    assert_string_equal(config->origin, "context x in /kube/config");
    assert_string_equal(config->namespace, "n");
    assert_string_equal(config->peer.authority, fixture->own.certificate);
    assert_string_equal(config->peer.key, fixture->own.key);
    assert_string_equal(config->peer.proxy_url, "socks5h://p:1");
    assert_string_equal(config->certificate_file, "/kube/me.crt");
    assert_string_equal(load(fixture, SERVER, "token: 0123, as-user-extra: {}")->token, "0123");
    assert_string_equal(load(fixture, SERVER, "token: a, tokenFile: token")->token, "from-file");
}

static void test_a_plugin(void **state)
{
    const struct exec_plugin *plugin =
        load(*state,
             SERVER ", extensions: [{name: client.authentication.k8s.io/exec, "
                    "extension: {audience: a}}]",
             EXEC "command: bin/login, args: [--port, 80], env: [{name: A, value: b}], "
                  "provideClusterInfo: true, interactiveMode: IfAvailable}")
            ->exec;

    assert_string_equal(plugin->arguments[0], "/kube/bin/login");
    assert_string_equal(plugin->arguments[2], "80");
    assert_null(plugin->arguments[3]);
    assert_string_equal(plugin->environment[0], "A=b");
    assert_string_equal(
        plugin->environment[1],
        "KUBERNETES_EXEC_INFO={\"kind\":\"ExecCredential\",\"apiVersion\":"
        "\"client.authentication.k8s.io/v1\",\"spec\":{\"interactive\":false,"
        "\"cluster\":{\"server\":\"https://api\",\"config\":{\"audience\":\"a\"}}}}");
    plugin = load(*state, SERVER, EXEC "command: aws, args: null, env: null}")->exec;
    assert_string_equal(plugin->arguments[0], "aws");
}

static void test_bad_entries(void **state)
{
    static const char *const cases[][3] = {
        {"", "", "/kube/config: line 3: cluster c: server: it is missing"},
        {"server: 'https://me:SECRET@api'", "", "a user or password in the URL"},
        {"server: 'https://fd00::1'", "", "needs brackets"},
        {"server: 'https://${HOST}'", "", "it is no URL"},
        {"server: 'http://api'", "token: SECRET", "not sent in the clear"},
        {SERVER ", proxy-url: 'ftp://me:SECRET@p'", "", "proxy-url: it must begin with"},
        {SERVER ", insecure-skip-tls-verify: 'true'", "", "must be true or false"},
        {SERVER ", insecure-skip-tls-verify: true, certificate-authority: me.crt", "", "contradic"},
        {SERVER ", certificate-authority: gone", "", "authority: /kube/gone: No such file"},
        {SERVER ", certificate-authority: token", "", "it holds no PEM certificate"},
        {SERVER ", certificate-authority-data: DATA+OMITTED", "", "config view --raw"},
        {SERVER, "client-certificate: me.crt, client-key-data: SECRET!", "it is not base64"},
        {SERVER, "client-certificate: me.crt", "line 4: user u: client-key: it is missing"},
        {SERVER, "client-certificate: me.crt, client-key: other.key", "does not belong"},
        {SERVER, "token: 'Bearer SECRET'", "token: the token has a space"},
        {SERVER, "token: [SECRET]", "token: it must be text"},
        {SERVER, "tokenfile: SECRET", "tokenfile: there is no such setting"},
        {SERVER, "auth-provider: {name: oidc, config: {id-token: SECRET}}", "use an exec plugin"},
        {SERVER, "token: SECRET, as: admin", "as: impersonation is not supported"},
        {SERVER, "username: me, password: SECRET", "passwords are not supported"},
        {SERVER, EXEC "args: [SECRET]}", "user u: exec: command: it is missing"},
        {SERVER, EXEC "command: a, interactiveMode: Always}", "gets no terminal"},
        {SERVER, "exec: {command: a, apiVersion: v1alpha1}", "apiVersion: it must be"},
    };

    for (size_t i = 0; i < ARRAY_LEN(cases); i++)
        expect_error(*state, load_text(*state, file_of(*state, cases[i][0], cases[i][1])),
                     cases[i][2]);
}

static void test_bad_files(void **state)
{
    static const char *const cases[][2] = {
        {"", "/kube/config: no current-context"},
        {"SECRET", "/kube/config: it is no kubeconfig"},
        {"a: 1\nusers: [\"SECRET", "/kube/config: line 2: not valid YAML"},
        {"kind: Pod", "line 1: kubeconfig: kind: it must be Config"},
        {"users: {name: a}", "users: it must be a list"},
        {"users: [{name: a}, {name: a}]", "a is defined twice"},
        {"current-context: y\ncontexts: [{name: x}]", "no context is named y (there are: x)"},
        {"current-context: x\ncontexts: [{name: x, context: {cluster: c}}]",
         "line 2: context x: cluster: none is named c"},
    };

    for (size_t i = 0; i < ARRAY_LEN(cases); i++)
        expect_error(*state, load_text(*state, cases[i][0]), cases[i][1]);
    expect_error(*state, search(*state, (struct kubeconfig_search){.path = "/no"}), "/no: No such");
    expect_error(*state, search(*state, (struct kubeconfig_search){.path_list = "/a:/b"}),
                 "no file in $KUBECONFIG exists");
    expect_error(*state, search(*state, (struct kubeconfig_search){.home = "/h"}),
                 "there is no /h/.kube/config");
}

static void test_the_first_file_wins_and_keeps_its_folder(void **state)
{
    struct fixture *fixture = *state;
    struct kubeconfig_search where = {.path_list = "/gone::/mine/config:/kube/config"};

    load(fixture, SERVER, "tokenFile: token");
    host_write_file(fixture->rig->host, "/mine/config",
                    "clusters: [{name: c, cluster: {server: 'https://mine'}}]\n"
                    "contexts: [{name: anonymous, context: {cluster: c}}]\n");
    assert_string_equal(search(fixture, where)->server, "https://mine");
    assert_string_equal(search(fixture, where)->token_file, "/kube/token");
    where.context = "anonymous";
    assert_null(search(fixture, where)->token);
}

static void test_the_order_of_sources(void **state)
{
    struct fixture *fixture = *state;
    struct host *host = fixture->rig->host;
    struct kubeconfig_search where = {"/1", NULL, "/2", "fd00::1", "443", "/h"};

    host_write_file(host, "/1", file_of(fixture, "server: flag", ""));
    host_write_file(host, "/2", file_of(fixture, "server: variable", ""));
    host_write_file(host, "/h/.kube/config", file_of(fixture, "server: home", ""));
    assert_string_equal(search(fixture, where)->server, "https://flag");
    where.path = NULL;
    assert_string_equal(search(fixture, where)->server, "https://variable");
    where.path_list = NULL;
    expect_error(fixture, search(fixture, where), "automountServiceAccountToken");
    host_write_file(host, ACCOUNT "token", "t");
    host_write_file(host, ACCOUNT "ca.crt", fixture->own.certificate);
    host_write_file(host, ACCOUNT "namespace", "muster-system");
    assert_string_equal(search(fixture, where)->server, "https://[fd00::1]:443");
    assert_string_equal(search(fixture, where)->namespace, "muster-system");
    where.service_host = NULL;
    assert_string_equal(search(fixture, where)->server, "https://home");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(test_servers, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_logins, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_a_plugin, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_bad_entries, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_bad_files, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_the_first_file_wins_and_keeps_its_folder, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(test_the_order_of_sources, set_up, tear_down),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
