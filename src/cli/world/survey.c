#include "cli/world/survey.h"

#include <string.h>

#include "api/kinds.h"
#include "base/arena.h"
#include "base/list.h"
#include "cli/world/home.h"
#include "cli/world/remote.h"

struct pass {
    const struct surveyor *surveyor;
    const struct kind *kind;
    const char *version;
};

static void take(void *context, const struct json *object)
{
    const struct pass *pass = context;

    pass->surveyor->take(pass->surveyor->context, pass->kind, pass->version, object);
}

static void warn_forbidden(const struct surveyor *surveyor, const char *what)
{
    list_add(
        surveyor->warnings,
        arena_printf(surveyor->arena, "you may not read %s, so Muster may decide otherwise", what));
}

/* They are read by name, which takes no right to list. */
static int survey_home(struct remote *remote, const struct surveyor *surveyor, struct error *err)
{
    const struct kind *kind = &kinds[KIND_CONFIG_MAP];
    struct arena *arena = arena_create();
    const char *const *name = home_names(arena);

    for (; *name; name++) {
        struct request request = remote_request(kind, REQUEST_GET, remote_home(remote), *name);
        const struct json *object = remote_call(remote, arena, &request, err);

        if (object)
            surveyor->take(surveyor->context, kind, request.version, object);
        else if (remote_status(remote) != STATUS_NOT_FOUND)
            break;
    }

    bool forbidden = remote_status(remote) == STATUS_FORBIDDEN;
    int rc = *name && (!forbidden || surveyor->needs_home) ? -1 : 0;

    if (forbidden)
        warn_forbidden(surveyor, arena_printf(arena, "the ConfigMaps in %s", remote_home(remote)));
    arena_destroy(arena);
    return rc;
}

/* Returns 0, 1 if the kind is forbidden and can be done without, or -1. */
static int survey_kind(struct remote *remote, const struct surveyor *surveyor,
                       const struct kind *kind, const char *namespace, struct error *err)
{
    struct request request = remote_request(kind, REQUEST_LIST, namespace, NULL);

    for (const char *const *version = kind->versions; *version; version++) {
        struct pass pass = {surveyor, kind, *version};

        request.version = *version;
        if (remote_list(remote, &request, take, &pass, err) == 0)
            return 0;
        if (remote_status(remote) != STATUS_NOT_FOUND)
            break;
    }
    if (kind->id == KIND_NODE || kind->id == KIND_POD)
        return -1;
    if (remote_status(remote) == STATUS_FORBIDDEN)
        return 1;
    return remote_status(remote) == STATUS_NOT_FOUND ? 0 : -1;
}

/* No round reads tenants' Secrets or ConfigMaps, whatever a controller may keep of them. */
bool survey_lists(const struct kind *kind)
{
    return kind->type && kind->id != KIND_CONFIG_MAP && strcmp(kind->name, "Secret") != 0;
}

int survey(struct remote *remote, const struct surveyor *surveyor, struct error *err)
{
    if (survey_home(remote, surveyor, err) < 0)
        return -1;
    for (const struct kind *kind = kinds; kind < kinds + KIND_COUNT; kind++) {
        int rc = survey_lists(kind) ? survey_kind(remote, surveyor, kind, NULL, err) : 0;

        if (rc < 0)
            return -1;
        if (rc > 0 && kind_is_followed(kind, 0))
            warn_forbidden(surveyor, arena_printf(surveyor->arena, "%s%s%s", kind->plural,
                                                  *kind->group ? "." : "", kind->group));
    }
    return 0;
}

int survey_namespace(struct remote *remote, const struct surveyor *surveyor, const char *namespace,
                     struct error *err)
{
    for (const struct kind *kind = kinds; kind < kinds + KIND_COUNT; kind++) {
        if (kind->namespaced && survey_lists(kind) &&
            survey_kind(remote, surveyor, kind, namespace, err) < 0)
            return -1;
    }
    return 0;
}
