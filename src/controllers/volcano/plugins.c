/* What the plugins add to a pod. Their ports are in api/volcano/template.c. */
#include <ctype.h>
#include <string.h>

#include "api/volcano/template.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/json.h"
#include "base/json_build.h"
#include "base/json_edit.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "controllers/volcano/pass.h"

/* It takes the host, the port and the seconds as arguments, so that none is read as shell. */
static const char wait_script[] = "end=$(($(date +%s) + $3)); until nc -z -w 2 \"$1\" \"$2\"; do "
                                  "[ \"$(date +%s)\" -lt \"$end\" ] || { echo \"$1:$2 does not "
                                  "answer\"; exit 1; }; sleep 2; done";

struct draft {
    const struct pass *pass;
    struct arena *arena;
    const struct plugins *plugins;
    const struct volcano_task *task;
    int index;
    const struct json *pod;
};

const char *plugins_pod_name(const struct pass *pass, const struct volcano_task *task, int index)
{
    return arena_printf(pass->arena, "%s-%s-%d", pass->view->name, task->name, index);
}

const char *plugins_host(const struct pass *pass, const struct volcano_task *task, int index)
{
    return arena_printf(pass->arena, "%s.%s",
                        task->hostname ? task->hostname : plugins_pod_name(pass, task, index),
                        task->subdomain ? task->subdomain : pass->view->name);
}

int plugins_host_count(const struct volcano_task *task)
{
    return task->hostname && task->replicas > 0 ? 1 : task->replicas;
}

const char *plugins_hosts(const struct pass *pass, const struct volcano_task *task,
                          const char *separator)
{
    struct buffer hosts = {0};

    for (int i = 0; task && i < plugins_host_count(task); i++)
        buffer_printf(&hosts, "%s%s", i ? separator : "", plugins_host(pass, task, i));
    return buffer_finish(&hosts, pass->arena);
}

const char *plugins_key(const struct pass *pass, const char *before,
                        const struct volcano_task *task, const char *after, bool upper)
{
    char *key = arena_printf(pass->arena, "%s%s%s", before, task->name, after);

    for (char *at = key; *at; at++) {
        if (*at == '-')
            *at = '_';
        else if (upper)
            *at = (char)toupper((unsigned char)*at);
    }
    return key;
}

const char *plugins_object_name(const struct pass *pass, enum plugin plugin)
{
    return arena_printf(pass->arena, "%s-%s", pass->view->name, plugin_names[plugin]);
}

static const char *number_text(const struct draft *draft, int number)
{
    return arena_printf(draft->arena, "%d", number);
}

static bool is_task(const struct draft *draft, const char *name)
{
    return strcmp(draft->task->name, name) == 0;
}

static void add_to_containers(struct draft *draft, bool init_too, const char *key,
                              const struct json *items)
{
    draft->pod = template_add_to_containers(draft->arena, draft->pod, init_too, key, items);
}

static void add_variable(struct draft *draft, bool init_too, const char *name, const char *value)
{
    add_to_containers(draft, init_too, "env",
                      json_of_item(draft->arena, json_of_pairs(draft->arena, "name", name, "value",
                                                               value, NULL)));
}

/* Mounts a ConfigMap or a Secret in every container. `sub_path` may be NULL. */
static void mount(struct draft *draft, enum plugin plugin, const char *type,
                  const struct json *source, const char *path, const char *sub_path)
{
    struct arena *arena = draft->arena;
    const char *name = plugins_object_name(draft->pass, plugin);

    /* A volume's name has no dots, which a Job's may. */
    if (!is_dns_label(name))
        name = arena_printf(arena, "volcano-%s", plugin_names[plugin]);

    struct json *volume = json_of_pairs(arena, "name", name, NULL);

    json_add(arena, volume, type, source);
    draft->pod = template_add_volume(arena, draft->pod, volume);
    add_to_containers(draft, true, "volumeMounts",
                      json_of_item(arena, json_of_pairs(arena, "name", name, "mountPath", path,
                                                        "subPath", sub_path, NULL)));
}

static void equip_env(struct draft *draft)
{
    add_variable(draft, true, "VK_TASK_INDEX", number_text(draft, draft->index));
    add_variable(draft, true, "VC_TASK_INDEX", number_text(draft, draft->index));
}

static const struct json *variable_from_map(const struct draft *draft, const char *key)
{
    struct arena *arena = draft->arena;
    const char *map = plugins_object_name(draft->pass, PLUGIN_SVC);

    return json_with(arena, json_of_pairs(arena, "name", key, NULL), "valueFrom.configMapKeyRef",
                     json_of_pairs(arena, "name", map, "key", key, NULL));
}

static void equip_svc(struct draft *draft)
{
    struct arena *arena = draft->arena;
    const struct pass *pass = draft->pass;
    const struct volcano_task *task = draft->task;
    struct json *variables = json_make(arena, JSON_ARRAY, NULL, 0);

    if (!task->hostname)
        draft->pod = json_with(arena, draft->pod, "spec.hostname",
                               json_of_text(arena, plugins_pod_name(pass, task, draft->index)));
    if (!task->subdomain)
        draft->pod =
            json_with(arena, draft->pod, "spec.subdomain", json_of_text(arena, pass->view->name));
    for (task = pass->spec->tasks; task < pass->spec->tasks + pass->spec->task_count; task++) {
        json_add(arena, variables, NULL,
                 variable_from_map(draft, plugins_key(pass, "VC_", task, "_HOSTS", true)));
        json_add(arena, variables, NULL,
                 variable_from_map(draft, plugins_key(pass, "VC_", task, "_NUM", true)));
    }
    if (draft->plugins->svc.inject_hosts)
        add_to_containers(draft, true, "env", variables);
    mount(draft, PLUGIN_SVC, "configMap",
          json_of_pairs(arena, "name", plugins_object_name(pass, PLUGIN_SVC), NULL), "/etc/volcano",
          NULL);
}

static void equip_ssh(struct draft *draft)
{
    static const char *const files[] = {"id_rsa", "id_rsa.pub", "authorized_keys", "config"};
    struct arena *arena = draft->arena;
    const char *path = draft->plugins->ssh.path;
    struct json *items = json_make(arena, JSON_ARRAY, NULL, 0);
    struct json *source =
        json_of_pairs(arena, "secretName", plugins_object_name(draft->pass, PLUGIN_SSH), NULL);

    for (size_t i = 0; i < ARRAY_LEN(files); i++) {
        json_append(items, NULL,
                    json_of_pairs(arena, "key", files[i], "path",
                                  arena_printf(arena, ".ssh/%s", files[i]), NULL));
    }
    json_append(source, "items", items);
    /* The files are root's, and any other path is the home of someone who has to read them. */
    json_add(arena, source, "defaultMode",
             json_of_int(arena, strcmp(path, SSH_ROOT_PATH) == 0 ? 0600 : 0644));
    mount(draft, PLUGIN_SSH, "secret", source, path, ".ssh");
}

static const struct json *command_of(struct arena *arena, const char *const *words, size_t count)
{
    struct json *command = json_make(arena, JSON_ARRAY, NULL, 0);

    for (size_t i = 0; i < count; i++)
        json_add(arena, command, NULL, json_of_text(arena, words[i]));
    return command;
}

static void add_waiter(struct draft *draft, const char *master)
{
    struct arena *arena = draft->arena;
    const char *words[] = {"sh",
                           "-c",
                           wait_script,
                           "wait-for-master",
                           master,
                           number_text(draft, draft->plugins->pytorch.port),
                           number_text(draft, draft->plugins->pytorch.wait_seconds)};
    struct json *container = json_of_pairs(arena, "name", "wait-for-master", "image",
                                           draft->plugins->pytorch.wait_image, NULL);

    json_add(arena, container, "command", command_of(arena, words, ARRAY_LEN(words)));
    draft->pod = json_with(arena, draft->pod, "spec.initContainers",
                           json_joined(arena, json_at(draft->pod, "spec.initContainers"),
                                       json_of_item(arena, container)));
}

/* Returns NULL for a pod that is neither a master nor a worker. */
static const char *rank_among(const struct draft *draft, const char *master, const char *worker)
{
    const struct volcano_task *masters = volcano_find_task(draft->pass->spec, master);

    if (draft->task == masters)
        return number_text(draft, draft->index);
    return is_task(draft, worker)
               ? number_text(draft, (masters ? masters->replicas : 0) + draft->index)
               : NULL;
}

static void equip_pytorch(struct draft *draft)
{
    const struct volcano_spec *spec = draft->pass->spec;
    const struct volcano_task *master = volcano_find_task(spec, draft->plugins->pytorch.master);
    const struct volcano_task *worker = volcano_find_task(spec, draft->plugins->pytorch.worker);

    if (!master)
        return;
    if (worker == master)
        worker = NULL;

    const char *address = plugins_host(draft->pass, master, 0);
    const char *rank = rank_among(draft, master->name, draft->plugins->pytorch.worker);

    add_variable(draft, false, "MASTER_ADDR", address);
    add_variable(draft, false, "MASTER_PORT", number_text(draft, draft->plugins->pytorch.port));
    add_variable(draft, false, "WORLD_SIZE",
                 number_text(draft, master->replicas + (worker ? worker->replicas : 0)));
    if (rank)
        add_variable(draft, false, "RANK", rank);
    if (draft->task == worker && draft->plugins->pytorch.wait)
        add_waiter(draft, address);
}

static void equip_mpi(struct draft *draft)
{
    const struct pass *pass = draft->pass;
    const struct volcano_task *worker = volcano_find_task(pass->spec, draft->plugins->mpi.worker);

    if (is_task(draft, draft->plugins->mpi.master))
        add_variable(draft, true, "MPI_HOST", plugins_hosts(pass, worker, ","));
}

static void equip_tensorflow(struct draft *draft)
{
    const struct plugins *plugins = draft->plugins;
    const char *roles[][2] = {
        {"ps", plugins->tensorflow.ps},
        {"worker", plugins->tensorflow.worker},
        {"chief", plugins->tensorflow.chief},
        {"evaluator", plugins->tensorflow.evaluator},
    };
    const char *type = draft->task->name;
    struct arena *arena = draft->arena;
    struct buffer config = {0};
    struct json_writer json = {.out = &config};

    if (draft->pass->spec->replicas == 1)
        return;
    json_open_object(&json, NULL);
    json_open_object(&json, "cluster");
    for (size_t i = 0; i < ARRAY_LEN(roles); i++) {
        const struct volcano_task *task = volcano_find_task(draft->pass->spec, roles[i][1]);

        if (!task || task->replicas == 0)
            continue;
        type = task == draft->task ? roles[i][0] : type;
        json_open_array(&json, roles[i][0]);
        for (int index = 0; index < task->replicas; index++) {
            json_write_string(&json, NULL,
                              arena_printf(arena, "%s:%d", plugins_host(draft->pass, task, index),
                                           plugins->tensorflow.port));
        }
        json_close_array(&json);
    }
    json_close_object(&json);
    json_open_object(&json, "task");
    json_write_string(&json, "type", type);
    json_write_int(&json, "index", draft->index);
    json_close_object(&json);
    json_close_object(&json);
    add_variable(draft, false, "TF_CONFIG", buffer_finish(&config, arena));
}

static void run_in_shell(struct draft *draft, const char *name, const char *script)
{
    struct arena *arena = draft->arena;
    const struct json *container = template_find_container(draft->pod, name);
    const char *words[] = {"sh", "-c", script};

    if (container)
        draft->pod = template_with_container(
            arena, draft->pod,
            json_with(arena, container, "command", command_of(arena, words, ARRAY_LEN(words))));
}

static void equip_ray(struct draft *draft)
{
    const struct plugins *plugins = draft->plugins;
    const struct volcano_task *head = volcano_find_task(draft->pass->spec, plugins->ray.head);
    const int *ports = plugins->ray.ports;

    if (draft->task == head)
        run_in_shell(draft, plugins->ray.head_container,
                     arena_printf(draft->arena,
                                  "ray start --head --block --dashboard-host=0.0.0.0 --port=%d "
                                  "--dashboard-port=%d --ray-client-server-port=%d",
                                  ports[RAY_PORT_GCS], ports[RAY_PORT_DASHBOARD],
                                  ports[RAY_PORT_CLIENT]));
    else if (is_task(draft, plugins->ray.worker))
        run_in_shell(draft, plugins->ray.worker_container,
                     arena_printf(draft->arena, "ray start --block --address=%s:%d",
                                  plugins_host(draft->pass, head, 0), ports[RAY_PORT_GCS]));
}

/* Returns the value in the first container that has the variable, or NULL. */
static const char *find_variable(const struct json *pod, const char *name)
{
    const struct json *container = json_first(json_at(pod, "spec.containers"));

    for (; container; container = json_next(container)) {
        const struct json *one = json_first(json_get(container, "env"));

        for (; one; one = json_next(one)) {
            if (text_compare(json_string(json_get(one, "name")), name) == 0)
                return json_string(json_get(one, "value"));
        }
    }
    return NULL;
}

static void equip_hccl_rank(struct draft *draft)
{
    static const char path[] = "metadata.annotations.hccl/rankIndex";
    const struct plugins *plugins = draft->plugins;
    const char *rank = json_string(json_at(draft->pod, path));

    if (!rank || !*rank)
        rank = find_variable(draft->pod, "RANK");
    if (!rank || !*rank)
        rank = rank_among(draft, plugins->hccl_rank.master, plugins->hccl_rank.worker);
    draft->pod = json_with(draft->arena, draft->pod, path, json_of_text(draft->arena, rank));
}

const struct json *plugins_equip(const struct pass *pass, const struct volcano_task *task,
                                 int index, const struct json *pod)
{
    static void (*const equip[PLUGIN_COUNT])(struct draft *) = {
        [PLUGIN_ENV] = equip_env,         [PLUGIN_SVC] = equip_svc,
        [PLUGIN_SSH] = equip_ssh,         [PLUGIN_MPI] = equip_mpi,
        [PLUGIN_PYTORCH] = equip_pytorch, [PLUGIN_TENSORFLOW] = equip_tensorflow,
        [PLUGIN_RAY] = equip_ray,         [PLUGIN_HCCL_RANK] = equip_hccl_rank,
    };
    struct draft draft = {pass, pass->arena, &pass->spec->plugins, task, index, pod};

    for (enum plugin plugin = 0; plugin < PLUGIN_COUNT; plugin++) {
        if (draft.plugins->on[plugin])
            equip[plugin](&draft);
    }
    return draft.pod;
}
