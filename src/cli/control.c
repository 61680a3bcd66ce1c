#include "cli/control.h"

#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/json.h"
#include "base/json_writer.h"
#include "cli/world/naming.h"
#include "live/status/events.h"
#include "model/cluster.h"

#define ROLE_ADVICE "controls take the roles muster-operator, which an administrator can bind"

enum {
    REASON_LENGTH_MAX = 256,
    NAMED_PODS_MAX = 32, /* All decrees share one ConfigMap, which holds 1 MiB. */
};

static const struct flag flags[] = {
    {"reason", 0, "TEXT", "Why, for the gang's owner to read"},
};

const struct flag_set control_flags = {flags, ARRAY_LEN(flags)};

/* The name is for people to read. The API server's audit log is the proof of who it was. */
static const char *who_am_i(struct world *world)
{
    struct request request = {
        .verb = REQUEST_CREATE,
        .group = "authentication.k8s.io",
        .version = "v1",
        .resource = "selfsubjectreviews",
        .body = "{\"apiVersion\":\"authentication.k8s.io/v1\",\"kind\":\"SelfSubjectReview\"}",
    };
    struct error err;
    const struct json *review = remote_call(world->remote, world->arena, &request, &err);
    const char *name = json_string(json_at(review, "status.userInfo.username"));

    return name ? name : "an operator";
}

static enum exit_status find_and_act(struct control *control, control_act *act, struct error *err)
{
    const struct arguments *arguments = control->arguments;
    const char *reason = argument_value(arguments, "reason", "");
    struct world *world = &control->world;
    struct gang_query query = {
        .typed = arguments->operands.items[0],
        .namespace = world_namespace(world, arguments),
    };

    control->gang = gang_query_answer(world->cluster, query, err);
    if (!control->gang)
        return EXIT_BAD_INPUT;
    control->note =
        arena_printf(world->arena, "by %s%s%s", who_am_i(world), *reason ? ": " : "", reason);
    world_decide(world);

    enum exit_status status = act(control, err);

    command_warn(&world->warnings);
    return status;
}

enum exit_status control_run(const struct arguments *arguments, control_act *act, struct error *err)
{
    struct control control = {.arguments = arguments};

    if (strlen(argument_value(arguments, "reason", "")) > REASON_LENGTH_MAX) {
        error_set(err, "--reason: it may be at most %d bytes long", REASON_LENGTH_MAX);
        return EXIT_BAD_INPUT;
    }

    enum exit_status status = world_load(&control.world, arguments, WORLD_OF_CLUSTER, err);

    if (status == EXIT_DONE)
        status = find_and_act(&control, act, err);
    else if (world_is_forbidden(&control.world))
        error_set(err, "%s; " ROLE_ADVICE, err->message);
    world_free(&control.world);
    return status;
}

struct decree control_draft(const struct control *control, enum decree_kind kind)
{
    const struct list *pods = &control->gang->pods;
    const char **uids = arena_alloc(control->world.arena, NAMED_PODS_MAX, sizeof(*uids));
    struct decree decree = {
        .kind = kind, .gang = control->gang->facts.key, .note = control->note, .pods = uids};

    for (size_t i = 0; i < pods->count && decree.pod_count < NAMED_PODS_MAX; i++) {
        const struct pod *pod = pods->items[i];

        if (kind == DECREE_HOLD || (kind == DECREE_REQUEUE && pod_is_active(pod)))
            uids[decree.pod_count++] = pod->facts.uid;
    }
    return decree;
}

/* Returns a ConfigMap with these entries, which serves as a merge patch too. */
static const char *entries_as_json(struct arena *arena, const struct decree *decrees, size_t count,
                                   bool removes)
{
    struct buffer body = {0};
    struct json_writer json = {.out = &body};

    json_open_object(&json, NULL);
    json_open_object(&json, "metadata");
    json_write_string(&json, "name", DECREES_CONFIG_MAP);
    json_close_object(&json);
    json_open_object(&json, "data");
    for (size_t i = 0; i < count; i++)
        json_write_string(&json, decree_entry_name(arena, &decrees[i]),
                          removes ? NULL : decree_entry_text(arena, &decrees[i]));
    json_close_object(&json);
    json_close_object(&json);
    return buffer_finish(&body, arena);
}

static int write_entries(struct world *world, enum request_verb verb, const char *body,
                         struct error *err)
{
    struct request request =
        remote_request(&kinds[KIND_CONFIG_MAP], verb, remote_home(world->remote),
                       verb == REQUEST_CREATE ? NULL : DECREES_CONFIG_MAP);

    request.body = body;
    if (remote_call(world->remote, world->arena, &request, err))
        return 0;
    return world_is_forbidden(world) ? error_set(err, "%s; " ROLE_ADVICE, err->message) : -1;
}

int control_give(struct control *control, const struct decree *decrees, size_t count,
                 struct error *err)
{
    struct world *world = &control->world;
    const char *body = entries_as_json(world->arena, decrees, count, false);

    if (write_entries(world, REQUEST_MERGE_PATCH, body, err) == 0)
        return 0;
    if (remote_status(world->remote) != STATUS_NOT_FOUND)
        return -1;
    if (write_entries(world, REQUEST_CREATE, body, err) == 0)
        return 0;
    /* Another operator may have made it in between. */
    if (remote_status(world->remote) == STATUS_CONFLICT)
        return write_entries(world, REQUEST_MERGE_PATCH, body, err);
    return -1;
}

int control_revoke(struct control *control, const struct decree *decree, struct error *err)
{
    struct world *world = &control->world;

    return write_entries(world, REQUEST_MERGE_PATCH, entries_as_json(world->arena, decree, 1, true),
                         err);
}

void control_leave_event(struct control *control, const char *reason, const char *what)
{
    struct world *world = &control->world;
    struct event_facts event = {
        .about = event_subject(control->gang),
        .type = EVENT_NORMAL,
        .reason = reason,
        .message = arena_printf(world->arena, "%s %s", what, control->note),
        .time = world->now,
    };
    struct error err;

    if (!event.about.kind)
        return;

    struct request request = event_request(world->arena, remote_io(world->remote), &event);

    if (!remote_call(world->remote, world->arena, &request, &err))
        list_add(&world->warnings,
                 arena_printf(world->arena, "it is done, but left no event: %s", err.message));
}

enum exit_status control_tell(const struct control *control, const char *what, struct error *err)
{
    const struct gang_facts *facts = &control->gang->facts;
    struct buffer out = {0};

    escape_terminal(
        &out, arena_printf(control->world.arena, "%s/%s %s.", facts->namespace, facts->name, what));
    buffer_add(&out, "\n");
    return command_print(&out, err);
}

enum exit_status control_refuse(const struct control *control, const char *why, struct error *err)
{
    error_set(err, "%s/%s %s", control->gang->facts.namespace, control->gang->facts.name, why);
    return EXIT_FAILED;
}
