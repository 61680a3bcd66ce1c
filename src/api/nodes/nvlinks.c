#include "api/nodes/nvlinks.h"

#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/json.h"

enum {
    TEXT_MAX = 65536
};

static int read_group(const struct reading *reading, const struct json *array, struct map *seen,
                      struct nvlink_group *group, struct error *err)
{
    const char **gpus = arena_alloc(reading->record->arena, json_count(array), sizeof(*gpus));

    if (json_type(array) != JSON_ARRAY)
        return error_set(err, "a group is not a list");
    *group = (struct nvlink_group){.gpus = gpus};
    for (const struct json *one = json_first(array); one; one = json_next(one)) {
        const char *name = json_string(one);

        if (!name || !*name)
            return error_set(err, "a GPU is not given by its UUID or device name, in quotes");
        if (map_put(seen, name, group))
            return error_set(err, "it names \"%.100s\" twice", name);
        gpus[group->count++] = reading_intern(reading, name);
    }
    return 0;
}

static int read_groups(const struct reading *reading, const char *text, struct nvlinks *links,
                       struct error *err)
{
    if (strlen(text) > TEXT_MAX)
        return error_set(err, "it is longer than %d bytes", TEXT_MAX);

    const struct json *root = json_parse(reading->fields->scratch, text, strlen(text), err);

    if (json_type(root) != JSON_ARRAY)
        return error_set(err, "\"%.60s\" is not a JSON list", text);

    struct nvlink_group *groups =
        arena_alloc(reading->record->arena, json_count(root), sizeof(*groups));
    struct map seen = {0};
    int rc = 0;

    links->groups = groups;
    for (const struct json *one = json_first(root); one && rc == 0; one = json_next(one)) {
        struct nvlink_group *group = &groups[links->count];

        rc = read_group(reading, one, &seen, group, err);
        links->count += group->count > 0;
        if (group->count > links->widest)
            links->widest = group->count;
    }
    map_clear(&seen, NULL);
    return rc;
}

struct nvlinks nvlinks_read(const struct reading *reading)
{
    const struct json *value = json_get(reading->annotations, ANNOTATION_NVLINK_GROUPS);
    const char *text = json_string(value);
    struct buffer unquoted = {0};
    struct error err;

    if (!value || (text && !*text))
        return (struct nvlinks){0};
    if (!text) { /* In YAML, the lists are easily typed without quotes around them. */
        json_print(&unquoted, value);
        text = buffer_finish(&unquoted, reading->fields->scratch);
    }

    struct nvlinks links = {.text = reading_intern(reading, text)};

    if (read_groups(reading, text, &links, &err) == 0)
        return links;
    return (struct nvlinks){
        .text = links.text,
        .problem = arena_printf(reading->record->arena,
                                "the annotation " ANNOTATION_NVLINK_GROUPS " is passed over: %s; "
                                "it should look like [[\"gpu-0\",\"gpu-1\"],[\"gpu-2\",\"gpu-3\"]]",
                                err.message),
    };
}
