#include "api/volcano/template.h"

#include <string.h>

#include "api/volcano/spec.h"
#include "base/arena.h"
#include "base/json.h"
#include "base/json_build.h"
#include "base/json_edit.h"
#include "base/text.h"

static const struct json *with_items(struct arena *arena, const struct json *object,
                                     const char *key, const struct json *items)
{
    return json_with_key(arena, object, key, json_joined(arena, json_get(object, key), items));
}

static const struct json *add_to_each(struct arena *arena, const struct json *template,
                                      const char *path, const char *key, const struct json *items)
{
    const struct json *one = json_first(json_at(template, path));
    struct json *changed = one ? json_make(arena, JSON_ARRAY, NULL, 0) : NULL;

    for (; one; one = json_next(one))
        json_add(arena, changed, NULL, with_items(arena, one, key, items));
    return json_with(arena, template, path, changed);
}

const struct json *template_add_to_containers(struct arena *arena, const struct json *template,
                                              bool init_too, const char *key,
                                              const struct json *items)
{
    if (init_too)
        template = add_to_each(arena, template, "spec.initContainers", key, items);
    return add_to_each(arena, template, "spec.containers", key, items);
}

const struct json *template_add_volume(struct arena *arena, const struct json *template,
                                       const struct json *volume)
{
    return json_with(
        arena, template, "spec",
        with_items(arena, json_get(template, "spec"), "volumes", json_of_item(arena, volume)));
}

const struct json *template_find_container(const struct json *template, const char *name)
{
    const struct json *one = json_first(json_at(template, "spec.containers"));

    while (one && text_compare(json_string(json_get(one, "name")), name) != 0)
        one = json_next(one);
    return one;
}

const struct json *template_with_container(struct arena *arena, const struct json *template,
                                           const struct json *container)
{
    const struct json *old =
        template_find_container(template, json_string(json_get(container, "name")));
    const struct json *one = json_first(json_at(template, "spec.containers"));
    struct json *changed = json_make(arena, JSON_ARRAY, NULL, 0);

    for (; one; one = json_next(one))
        json_add(arena, changed, NULL, one == old ? container : one);
    return json_with(arena, template, "spec.containers", changed);
}

static const struct json *with_default(struct arena *arena, const struct json *template,
                                       const char *path, const char *text)
{
    const char *given = json_string(json_at(template, path));

    return given && *given ? template : json_with(arena, template, path, json_of_text(arena, text));
}

/* A claim that is mounted at several paths is one volume, as a kubelet needs it to be. */
static const struct json *mount_claims(struct arena *arena, const struct volcano_spec *spec,
                                       const struct json *template)
{
    struct json *mounts = json_make(arena, JSON_ARRAY, NULL, 0);

    for (size_t i = 0; i < spec->volume_count; i++) {
        const struct volcano_volume *volume = &spec->volumes[i];
        size_t first = 0;

        if (!volume->claim_name)
            continue;
        while (text_compare(spec->volumes[first].claim_name, volume->claim_name) != 0)
            first++;

        const char *name = arena_printf(arena, "volcano-volume-%zu", first);
        struct json *source = json_of_pairs(arena, "name", name, NULL);

        json_append(source, "persistentVolumeClaim",
                    json_of_pairs(arena, "claimName", volume->claim_name, NULL));
        if (first == i)
            template = template_add_volume(arena, template, source);
        json_append(mounts, NULL,
                    json_of_pairs(arena, "name", name, "mountPath", volume->path, NULL));
    }
    return json_first(mounts)
               ? template_add_to_containers(arena, template, false, "volumeMounts", mounts)
               : template;
}

static bool has_port(const struct json *container, int port)
{
    const struct json *one = json_first(json_get(container, "ports"));

    for (int64_t number = 0; one; one = json_next(one)) {
        if (json_int(json_get(one, "containerPort"), &number) && number == port)
            return true;
    }
    return false;
}

static const struct json *with_port(struct arena *arena, const struct json *container,
                                    const char *name, int number)
{
    struct json *port = json_of_pairs(arena, "name", name, NULL);

    json_add(arena, port, "containerPort", json_of_int(arena, number));
    return has_port(container, number)
               ? container
               : with_items(arena, container, "ports", json_of_item(arena, port));
}

/* The API server refuses a pod in the host's network of which two containers have one port. */
static const struct json *open_port(struct arena *arena, const struct json *template,
                                    const char *name, int number)
{
    const struct json *first = json_first(json_at(template, "spec.containers"));
    bool only_one = json_is_true(json_at(template, "spec.hostNetwork"));
    struct json *changed = first ? json_make(arena, JSON_ARRAY, NULL, 0) : NULL;

    for (const struct json *one = first; one; one = json_next(one)) {
        if (only_one && has_port(one, number))
            return template;
        json_add(arena, changed, NULL,
                 one == first || !only_one ? with_port(arena, one, name, number) : one);
    }
    return json_with(arena, template, "spec.containers", changed);
}

static const struct json *open_ray_ports(struct arena *arena, const struct plugins *plugins,
                                         const struct json *template)
{
    const struct json *head = template_find_container(template, plugins->ray.head_container);

    if (!head)
        return template;
    for (enum ray_port port = 0; port < RAY_PORT_COUNT; port++)
        head = with_port(arena, head, ray_port_names[port], plugins->ray.ports[port]);
    return template_with_container(arena, template, head);
}

const struct json *volcano_template(struct arena *arena, const struct volcano_spec *spec,
                                    const struct volcano_task *task, const struct json *template)
{
    const struct plugins *plugins = &spec->plugins;

    template = with_default(arena, template, "spec.schedulerName", spec->scheduler);
    template = with_default(arena, template, "spec.priorityClassName", spec->priority_class);
    if (json_is_true(json_at(template, "spec.hostNetwork")))
        template = with_default(arena, template, "spec.dnsPolicy", "ClusterFirstWithHostNet");
    if (plugins->on[PLUGIN_MPI])
        template = open_port(arena, template, "mpijob-port", plugins->mpi.port);
    if (plugins->on[PLUGIN_PYTORCH] && volcano_find_task(spec, plugins->pytorch.master))
        template = open_port(arena, template, "pytorchjob-port", plugins->pytorch.port);
    if (plugins->on[PLUGIN_RAY] && strcmp(task->name, plugins->ray.head) == 0)
        template = open_ray_ports(arena, plugins, template);
    return mount_claims(arena, spec, template);
}
