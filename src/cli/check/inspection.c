#include "cli/check/inspection.h"

#include "base/arena.h"
#include "base/json.h"

void inspection_add(struct inspection *inspection, enum gravity gravity, const char *problem,
                    const char *fix)
{
    struct hurdle hurdle = {gravity, problem, fix};

    if (!map_put(&inspection->said, problem, inspection))
        list_add(&inspection->hurdles, arena_copy(inspection->arena, &hurdle, 1, sizeof(hurdle)));
}

static void note_failure(struct inspection *inspection, const struct request *request)
{
    int status = remote_status(inspection->remote);

    if (status == STATUS_FORBIDDEN)
        inspection_add(inspection, GRAVITY_OBSTACLE,
                       arena_printf(inspection->arena,
                                    "You may not read %s%s%s, so they were not checked.",
                                    request->resource, *request->group ? "." : "", request->group),
                       "Check again as an administrator of the cluster.");
    else
        inspection->failed = status != STATUS_NOT_FOUND;
}

const struct json *inspection_call(struct inspection *inspection, const struct request *request)
{
    if (inspection->failed)
        return NULL;

    const struct json *answer =
        remote_call(inspection->remote, inspection->arena, request, &inspection->failure);

    if (!answer)
        note_failure(inspection, request);
    return answer;
}

bool inspection_list(struct inspection *inspection, const struct request *request,
                     remote_take *take, void *context)
{
    if (inspection->failed ||
        remote_list(inspection->remote, request, take, context, &inspection->failure) == 0)
        return true;
    note_failure(inspection, request);
    return remote_status(inspection->remote) != STATUS_NOT_FOUND;
}

const char *text_at(const struct json *object, const char *path)
{
    const char *text = json_string(json_at(object, path));

    return text ? text : "";
}
