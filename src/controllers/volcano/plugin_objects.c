/* The objects that the plugins svc, ssh and ray make for a Job. Muster does not watch their kinds,
 * and they go when the Job is deleted. */
#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/escape.h"
#include "base/json.h"
#include "base/json_build.h"
#include "base/json_edit.h"
#include "controllers/volcano/pass.h"

/* Makes an object with `data` and `first_data`. One that exists gets `data`, and the Job as its
 * owner: it may be that of an earlier Job of this name, and about to be collected. */
static void order_mounted(struct pass *pass, enum kind_id kind, enum plugin plugin,
                          const struct json *data, const struct json *first_data)
{
    struct arena *arena = pass->arena;
    const struct json *object =
        belonging_begin(pass, kind, plugins_object_name(pass, plugin), NULL, NULL);
    struct order *creation = belonging_create(
        pass, kind, json_with(arena, object, "data", json_overlaid(arena, first_data, data)));

    creation->may_exist = true;
    orders_add(pass->orders, ORDER_PATCH, creation->object,
               json_pack(arena, json_with(arena, object, "data", data)));
}

static void order_hosts(struct pass *pass)
{
    struct arena *arena = pass->arena;
    struct json *data = json_of_pairs(arena, NULL);

    for (size_t i = 0; i < pass->spec->task_count; i++) {
        const struct volcano_task *task = &pass->spec->tasks[i];

        json_add(arena, data, plugins_key(pass, "", task, ".host", false),
                 json_of_text(arena, plugins_hosts(pass, task, "\n")));
        json_add(arena, data, plugins_key(pass, "VC_", task, "_HOSTS", true),
                 json_of_text(arena, plugins_hosts(pass, task, ",")));
        json_add(arena, data, plugins_key(pass, "VC_", task, "_NUM", true),
                 json_of_text(arena, arena_printf(arena, "%d", plugins_host_count(task))));
    }
    order_mounted(pass, KIND_CONFIG_MAP, PLUGIN_SVC, data, NULL);
}

static const char *in_base64(struct arena *arena, const char *text)
{
    struct buffer encoded = {0};

    escape_base64(&encoded, text);
    return buffer_finish(&encoded, arena);
}

static const char *ssh_config(const struct pass *pass)
{
    struct buffer config = {0};

    buffer_add(&config, "StrictHostKeyChecking no\nUserKnownHostsFile /dev/null\n");
    for (size_t i = 0; i < pass->spec->task_count; i++) {
        const struct volcano_task *task = &pass->spec->tasks[i];

        for (int index = 0; index < plugins_host_count(task); index++) {
            const char *host = plugins_host(pass, task, index);

            buffer_printf(&config, "Host %s %s\n  HostName %s\n  Port %d\n",
                          task->hostname ? task->hostname : plugins_pod_name(pass, task, index),
                          host, host, pass->spec->plugins.ssh.port);
        }
    }
    return buffer_finish(&config, pass->arena);
}

static const struct json *key_files(struct arena *arena, const char *private, const char *public)
{
    const char *encoded = in_base64(arena, public);

    return json_of_pairs(arena, "id_rsa", in_base64(arena, private), "id_rsa.pub", encoded,
                         "authorized_keys", encoded, NULL);
}

/* A key that Muster makes is never replaced, so that all pods have the same. */
static void order_secret(struct pass *pass)
{
    struct arena *arena = pass->arena;
    const char *private = pass->spec->plugins.ssh.private_key;
    const char *public = pass->spec->plugins.ssh.public_key;
    const struct json *config =
        json_of_pairs(arena, "config", in_base64(arena, ssh_config(pass)), NULL);

    if (*private && *public) {
        order_mounted(pass, KIND_SECRET, PLUGIN_SSH,
                      json_overlaid(arena, key_files(arena, private, public), config), NULL);
        return;
    }
    pass->view->make_ssh_key(pass->view, &private, &public);
    order_mounted(pass, KIND_SECRET, PLUGIN_SSH, config, key_files(arena, private, public));
}

void plugins_order_mounts(struct pass *pass)
{
    if (pass->spec->plugins.on[PLUGIN_SVC])
        order_hosts(pass);
    if (pass->spec->plugins.on[PLUGIN_SSH])
        order_secret(pass);
}

static void order_unless_there(struct pass *pass, enum kind_id kind, const char *name,
                               const struct json *spec)
{
    struct json *object = belonging_begin(pass, kind, name, NULL, NULL);

    json_add(pass->arena, object, "spec", spec);
    belonging_create(pass, kind, object)->may_exist = true;
}

static void order_service(struct pass *pass, const struct json *labels)
{
    struct arena *arena = pass->arena;
    struct json *spec = json_of_pairs(arena, "clusterIP", "None", NULL);

    json_add(arena, spec, "selector", labels);
    if (pass->spec->plugins.svc.publish_not_ready)
        json_append(spec, "publishNotReadyAddresses", json_make_bool(arena, true, "true", 0));
    order_unless_there(pass, KIND_SERVICE, pass->view->name, spec);
}

static void order_head_service(struct pass *pass, const struct json *labels)
{
    struct arena *arena = pass->arena;
    const struct plugins *plugins = &pass->spec->plugins;
    struct json *spec = json_of_pairs(arena, NULL);
    struct json *ports = json_make(arena, JSON_ARRAY, NULL, 0);

    for (enum ray_port index = 0; index < RAY_PORT_COUNT; index++) {
        struct json *port = json_of_pairs(arena, "name", ray_port_names[index], NULL);

        json_add(arena, port, "port", json_of_int(arena, plugins->ray.ports[index]));
        json_append(ports, NULL, port);
    }
    json_add(arena, spec, "selector",
             json_with_text(arena, labels, VOLCANO_KEY "task-spec", plugins->ray.head));
    json_append(spec, "ports", ports);
    order_unless_there(pass, KIND_SERVICE, arena_printf(arena, "%s-head-svc", pass->view->name),
                       spec);
}

static void order_network_policy(struct pass *pass, const struct json *labels)
{
    struct arena *arena = pass->arena;
    const struct json *own_pods = json_with(arena, NULL, "podSelector.matchLabels", labels);
    const struct json *rule = json_with(arena, NULL, "from", json_of_item(arena, own_pods));
    const struct json *spec = json_with(arena, own_pods, "ingress", json_of_item(arena, rule));

    order_unless_there(
        pass, KIND_NETWORK_POLICY, pass->view->name,
        json_with(arena, spec, "policyTypes", json_of_item(arena, json_of_text(arena, "Ingress"))));
}

void plugins_order_network(struct pass *pass)
{
    const struct plugins *plugins = &pass->spec->plugins;
    const struct json *labels =
        json_of_pairs(pass->arena, VOLCANO_KEY "job-name", pass->view->name,
                      VOLCANO_KEY "job-namespace", pass->view->namespace, NULL);

    if (!plugins->on[PLUGIN_SVC])
        return;
    order_service(pass, labels);
    if (plugins->on[PLUGIN_RAY])
        order_head_service(pass, labels);
    if (!plugins->svc.no_network_policy)
        order_network_policy(pass, labels);
}
