#include "support/volcano_scene.h"

#include <stdlib.h>
#include <string.h>

#include "api/take_over.h"
#include "base/arena.h"
#include "base/json.h"
#include "base/text.h"
#include "base/timestamp.h"

enum {
    KUBELET_TURNS = 8
};

struct scene *volcano_scene(int nodes)
{
    struct scene *scene = scene_create(NULL);

    scene->options.take_over = TAKE_OVER_VOLCANO;
    scene_add_nodes(scene, nodes);
    scene_start(scene);
    scene_run(scene, 3 * SECOND);
    return scene;
}

void volcano_submit(struct scene *scene, const char *spec)
{
    server_put(scene->rig->server, VOLCANO_JOBS,
               tree_of(scene->rig->world->arena,
                       "{'metadata':{'namespace':'default','name':'j'},'spec':{%s}}", spec));
    volcano_settle(scene);
}

static int compare_names(const void *a, const void *b)
{
    return text_compare(tree_text(a, "metadata.name"), tree_text(b, "metadata.name"));
}

static struct list list_pods(struct scene *scene)
{
    const struct map *objects = &server_collection(scene->rig->server, "pods")->objects;
    struct list pods = {0};

    for (struct map_entry *entry = map_first(objects); entry; entry = map_next(entry))
        list_add(&pods, (void *)((const struct change *)map_value(entry))->after);
    list_sort(&pods, compare_names);
    return pods;
}

void volcano_settle(struct scene *scene)
{
    for (int turn = 0; turn < KUBELET_TURNS; turn++) {
        scene_run(scene, 2 * SECOND / KUBELET_TURNS);

        struct list pods = list_pods(scene);

        for (const struct json *pod; (pod = list_pop(&pods));) {
            if (json_at(pod, "metadata.deletionTimestamp"))
                server_remove(scene->rig->server, "pods", pod);
            else if (json_at(pod, "spec.nodeName") && tree_is(pod, "status.phase", "Pending"))
                scene_patch(scene, "pods", tree_text(pod, "metadata.name"),
                            "{'status':{'phase':'Running'}}");
        }
        list_free(&pods);
    }
}

void volcano_end_pod(struct scene *scene, const char *name, int exit_code)
{
    struct world *world = scene->rig->world;

    scene_patch(scene, "pods", name,
                arena_printf(world->arena,
                             "{'status':{'phase':'%s','containerStatuses':[{'state':"
                             "{'terminated':{'exitCode':%d,'finishedAt':'%s'}}}]}}",
                             exit_code ? "Failed" : "Succeeded", exit_code,
                             world_timestamp(world, 0)));
}

const char *volcano_field(struct scene *scene, const char *resource, const char *name,
                          const char *path)
{
    struct arena *arena = scene->rig->world->arena;
    const struct json *value = scene_get(scene, resource, name);
    char *rest = arena_strdup(arena, path);

    for (const char *step; (step = strsep(&rest, "."));) {
        bool is_array = json_type(value) == JSON_ARRAY;

        value = is_array ? json_first(value) : json_get(value, step);
        for (long index = is_array ? strtol(step, NULL, 10) : 0; value && index > 0; index--)
            value = json_next(value);
    }

    char *text = arena_strdup(arena, value ? tree_print(arena, value) : "");

    for (char *quote = text; (quote = strchr(quote, '"'));)
        *quote = '\'';
    return text;
}

const char *volcano_summary(struct scene *scene)
{
    const struct json *job = scene_get(scene, VOLCANO_JOBS, "j");
    struct list pods = list_pods(scene);
    struct buffer text = {0};

    buffer_printf(&text, "%s/%s", tree_text(job, "status.state.phase"),
                  volcano_field(scene, VOLCANO_JOBS, "j", "status.retryCount"));
    for (size_t i = 0; i < pods.count; i++) {
        buffer_printf(&text, " %s:%s", tree_text(pods.items[i], "metadata.name"),
                      tree_text(pods.items[i], "status.phase"));
    }
    list_free(&pods);
    return buffer_finish(&text, scene->rig->world->arena);
}
