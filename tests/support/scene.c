#include "support/scene.h"

#include <string.h>

#include "base/arena.h"
#include "base/json.h"
#include "base/timestamp.h"
#include "support/unit.h"

static struct mishap on_sending(void *context, struct exchange *exchange)
{
    struct scene *scene = context;
    const char *line = arena_printf(scene->rig->world->arena, "%s %s%s%s %s\n", exchange->method,
                                    exchange->resource, exchange->subresource[0] ? "/" : "",
                                    exchange->subresource, exchange->name);

    if (exchange->is_dry_run)
        return (struct mishap){0};
    if (exchange->is_write && !strstr(line, " leases"))
        buffer_add(&scene->writes, line);
    if (scene->mishaps == 0 || !strstr(line, scene->target))
        return (struct mishap){0};
    scene->mishaps--;
    return scene->mishap;
}

struct scene *scene_create(const struct scene *neighbour)
{
    struct rig *rig = rig_create(neighbour ? neighbour->rig : NULL);
    struct scene *scene = arena_alloc(rig->world->arena, 1, sizeof(*scene));

    rig->host->sending = on_sending;
    rig->host->context = scene;
    rig->log.least = LOG_INFO;
    scene->rig = rig;
    scene->config = config_default();
    scene->config.settings.permit_timeout = 30 * SECOND;
    scene->options = (struct live_options){
        .kubeconfig = &rig->config,
        .config = &scene->config,
        .log = &rig->log,
        .namespace = "default",
        .identity = neighbour ? "second" : "first",
    };
    return scene;
}

void scene_start(struct scene *scene)
{
    scene->live = live_create(&scene->rig->host->io, &scene->options);
}

void scene_run(struct scene *scene, int64_t duration)
{
    world_run(scene->rig->world, duration);
}

void scene_leave(struct scene *scene)
{
    live_destroy(scene->live);
    buffer_free(&scene->writes);
    rig_leave(scene->rig);
}

void scene_destroy(struct scene *scene)
{
    scene_leave(scene);
    world_destroy(scene->rig->world);
}

void scene_spoil(struct scene *scene, const char *target, int count, struct mishap mishap)
{
    scene->target = target;
    scene->mishaps = count;
    scene->mishap = mishap;
}

void scene_add_nodes(struct scene *scene, int count)
{
    for (int i = 0; i < count; i++) {
        server_put(
            scene->rig->server, "nodes",
            tree_of(scene->rig->world->arena,
                    "{'metadata':{'name':'n%d'},'status':{'allocatable':{'pods':'9',"
                    "'nvidia.com/gpu':'1'},'conditions':[{'type':'Ready','status':'True'}]}}",
                    i));
    }
}

void scene_add_gang(struct scene *scene, const char *name, int size, const char *owners)
{
    struct arena *arena = scene->rig->world->arena;

    server_put(scene->rig->server, "podgroups.scheduling.volcano.sh",
               tree_of(arena,
                       "{'metadata':{'namespace':'default','name':'%s'},"
                       "'spec':{'minMember':%d}}",
                       name, size));
    for (int i = 0; i < size; i++) {
        server_put(scene->rig->server, "pods",
                   tree_of(arena,
                           "{'metadata':{'namespace':'default','name':'%s-%d','ownerReferences':%s,"
                           "'annotations':{'scheduling.k8s.io/group-name':'%s'}},"
                           "'spec':{'schedulerName':'muster','containers':[{'name':'main',"
                           "'resources':{'requests':{'nvidia.com/gpu':'1'}}}]},"
                           "'status':{'phase':'Pending'}}",
                           name, i, owners, name));
    }
}

const struct json *scene_get(struct scene *scene, const char *resource, const char *name)
{
    return server_get(scene->rig->server, resource, "default", name);
}

void scene_patch(struct scene *scene, const char *resource, const char *name, const char *patch)
{
    server_patch(scene->rig->server, resource, scene_get(scene, resource, name),
                 tree_of(scene->rig->world->arena, "%s", patch));
}

int scene_count_bound(struct scene *scene)
{
    const struct map *pods = &server_collection(scene->rig->server, "pods")->objects;
    int count = 0;

    for (struct map_entry *entry = map_first(pods); entry; entry = map_next(entry)) {
        const struct json *pod = ((const struct change *)map_value(entry))->after;

        count += json_at(pod, "spec.nodeName") && !json_at(pod, "metadata.deletionTimestamp");
    }
    return count;
}

int scene_count_logged(const struct scene *scene, const char *part)
{
    return count_occurrences(&scene->rig->logged, part);
}
