/* Arguments are spelled as Go's flags are: -name or --name, with =VALUE or the value next. */
#include "api/volcano/plugins.h"

#include <limits.h>
#include <string.h>

#include "api/gangs/findings.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/fields.h"
#include "base/json.h"
#include "model/labels.h"

const char *const plugin_names[] = {
    "env", "svc", "ssh", "pytorch", "mpi", "tensorflow", "ray", "hcclrank", NULL,
};

const char *const ray_port_names[RAY_PORT_COUNT] = {"gcs", "dashboard", "client-server"};

static const struct plugins defaults = {
    .svc = {.inject_hosts = true},
    .ssh = {.path = SSH_ROOT_PATH, .private_key = "", .public_key = "", .port = 22},
    .pytorch = {"master", "worker", 23456, .wait_seconds = 300, .wait_image = "busybox:1.36.1"},
    .mpi = {"master", "worker", 22},
    .tensorflow = {"ps", "worker", "chief", "evaluator", 2222},
    .ray = {"head", "head", "worker", "worker", {6379, 8265, 10001}},
    .hccl_rank = {"master", "worker"},
};

/* It has one of the four places for its value. */
struct plugin_flag {
    enum plugin plugin;
    const char *name;
    const char **text;
    bool *truth;
    int *port;
    int *count;
};

/* Its `name` is NULL if there is no such flag. */
static struct plugin_flag find_flag(struct plugins *all, enum plugin plugin, const char *name)
{
    const struct plugin_flag flags[] = {
        {PLUGIN_SVC, "publish-not-ready-addresses", .truth = &all->svc.publish_not_ready},
        {PLUGIN_SVC, "disable-network-policy", .truth = &all->svc.no_network_policy},
        {PLUGIN_SVC, "inject-hosts-env", .truth = &all->svc.inject_hosts},
        {PLUGIN_SSH, "ssh-key-file-path", .text = &all->ssh.path},
        {PLUGIN_SSH, "ssh-private-key", .text = &all->ssh.private_key},
        {PLUGIN_SSH, "ssh-public-key", .text = &all->ssh.public_key},
        {PLUGIN_SSH, "ssh-port", .port = &all->ssh.port},
        {PLUGIN_PYTORCH, "master", .text = &all->pytorch.master},
        {PLUGIN_PYTORCH, "worker", .text = &all->pytorch.worker},
        {PLUGIN_PYTORCH, "port", .port = &all->pytorch.port},
        {PLUGIN_PYTORCH, "wait-master-enabled", .truth = &all->pytorch.wait},
        {PLUGIN_PYTORCH, "wait-master-timeout", .count = &all->pytorch.wait_seconds},
        {PLUGIN_PYTORCH, "wait-master-image", .text = &all->pytorch.wait_image},
        {PLUGIN_MPI, "master", .text = &all->mpi.master},
        {PLUGIN_MPI, "worker", .text = &all->mpi.worker},
        {PLUGIN_MPI, "port", .port = &all->mpi.port},
        {PLUGIN_TENSORFLOW, "ps", .text = &all->tensorflow.ps},
        {PLUGIN_TENSORFLOW, "worker", .text = &all->tensorflow.worker},
        {PLUGIN_TENSORFLOW, "chief", .text = &all->tensorflow.chief},
        {PLUGIN_TENSORFLOW, "evaluator", .text = &all->tensorflow.evaluator},
        {PLUGIN_TENSORFLOW, "port", .port = &all->tensorflow.port},
        {PLUGIN_RAY, "head", .text = &all->ray.head},
        {PLUGIN_RAY, "headContainer", .text = &all->ray.head_container},
        {PLUGIN_RAY, "worker", .text = &all->ray.worker},
        {PLUGIN_RAY, "workerContainer", .text = &all->ray.worker_container},
        {PLUGIN_RAY, "port", .port = &all->ray.ports[RAY_PORT_GCS]},
        {PLUGIN_RAY, "dashboardPort", .port = &all->ray.ports[RAY_PORT_DASHBOARD]},
        {PLUGIN_RAY, "clientPort", .port = &all->ray.ports[RAY_PORT_CLIENT]},
        {PLUGIN_HCCL_RANK, "master", .text = &all->hccl_rank.master},
        {PLUGIN_HCCL_RANK, "worker", .text = &all->hccl_rank.worker},
    };

    for (size_t i = 0; i < ARRAY_LEN(flags); i++) {
        if (flags[i].plugin == plugin && strcmp(flags[i].name, name) == 0)
            return flags[i];
    }
    return (struct plugin_flag){0};
}

/* Returns what the flag takes, if `value` is not that; else NULL. */
static const char *set_flag(const struct plugin_flag *flag, const char *value, struct arena *arena)
{
    static const char *const yes[] = {"true", "True", "TRUE", "t", "T", "1", NULL};
    static const char *const no[] = {"false", "False", "FALSE", "f", "F", "0", NULL};
    int64_t number = 0;

    if (flag->truth) {
        *flag->truth = !value || word_index(value, yes) >= 0;
        return *flag->truth || word_index(value, no) >= 0 ? NULL : "true or false";
    }
    if (!value)
        return "a value";
    if (flag->text) {
        *flag->text = arena_strdup(arena, value);
        return NULL;
    }
    if (!label_number(value, &number) || number < 1 || number > (flag->port ? UINT16_MAX : INT_MAX))
        return flag->port ? "a port, from 1 to 65535" : "a whole number above zero";
    *(flag->port ? flag->port : flag->count) = (int)number;
    return NULL;
}

/* No message quotes a value, which may be a private key. */
static void read_arguments(struct fields *fields, const struct json *arguments, enum plugin plugin,
                           struct plugins *plugins, struct findings *findings)
{
    for (const struct json *one = json_first(arguments); one; one = json_next(one)) {
        const char *text = value_text(fields, one);
        const char *start = text + strspn(text, "-");
        const char *equals = strchr(start, '=');
        const char *name = arena_strndup(fields->scratch, start, strcspn(start, "="));
        const char *value = equals ? equals + 1 : NULL;
        struct plugin_flag flag = find_flag(plugins, plugin, name);

        if (!flag.name || start == text) {
            if (*text)
                findings_warn(findings, "spec.plugins.%s: \"%.*s\" is not an argument that it has",
                              plugin_names[plugin], (int)strcspn(text, "= \n"), text);
            continue;
        }
        if (!value && !flag.truth && json_next(one)) {
            one = json_next(one);
            value = value_text(fields, one);
        }

        const char *wanted = set_flag(&flag, value, findings->arena);

        if (wanted)
            findings_refuse(findings, "spec.plugins.%s: --%s takes %s", plugin_names[plugin],
                            flag.name, wanted);
    }
}

struct plugins plugins_read(struct fields *fields, const struct json *spec,
                            struct findings *findings)
{
    const struct json *named = field_object(fields, spec, "plugins");
    struct plugins plugins = defaults;
    bool *on = plugins.on;

    for (const struct json *one = json_first(named); one; one = json_next(one)) {
        int plugin = word_index(json_key(one), plugin_names);

        if (plugin < 0) {
            findings_refuse(findings,
                            "spec.plugins: Muster has no plugin \"%.100s\"; it has env, svc, ssh, "
                            "pytorch, mpi, tensorflow, ray and hcclrank",
                            json_key(one));
            break;
        }
        on[plugin] = true;
        read_arguments(fields, field_array(fields, named, json_key(one)), (enum plugin)plugin,
                       &plugins, findings);
    }
    on[PLUGIN_SVC] |=
        on[PLUGIN_PYTORCH] || on[PLUGIN_MPI] || on[PLUGIN_TENSORFLOW] || on[PLUGIN_RAY];
    on[PLUGIN_SSH] |= on[PLUGIN_MPI];
    if (!*plugins.ssh.private_key != !*plugins.ssh.public_key)
        findings_warn(findings, "spec.plugins.ssh: without both --ssh-private-key and "
                                "--ssh-public-key, a new pair of keys is made");
    return plugins;
}
