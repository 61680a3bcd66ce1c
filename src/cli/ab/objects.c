/* Makes and removes the objects of an A/B run. Only what carries the experiment's own label is ever
 * deleted, which also settles a creation whose answer was lost. */
#include <string.h>

#include "ab/manifest.h"
#include "api/kinds.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/json.h"
#include "base/json_writer.h"
#include "base/number.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "cli/ab/parts.h"
#include "cli/interrupt.h"

#define REMOVAL_TIMEOUT (10 * MINUTE)
#define FIRST_PAUSE (SECOND / 20)
#define LONGEST_PAUSE (2 * SECOND)

static struct request request_for(const struct experiment *experiment, struct arena *arena,
                                  const struct job_object *object, enum request_verb verb)
{
    const char *slash = strchr(object->api_version, '/');
    size_t group_length = slash ? (size_t)(slash - object->api_version) : 0;

    return (struct request){
        .verb = verb,
        .group = arena_strndup(arena, object->api_version, group_length),
        .version = slash ? slash + 1 : object->api_version,
        .resource = object->resource,
        .namespace = object->namespaced ? experiment->manifest->namespace : NULL,
        .name = verb == REQUEST_CREATE ? NULL : object->name,
    };
}

struct request ab_pods_request(const struct experiment *experiment, struct arena *arena)
{
    struct request request =
        remote_request(&kinds[KIND_POD], REQUEST_LIST, experiment->manifest->namespace, NULL);
    struct buffer query = {0};

    buffer_add(&query, "labelSelector=");
    escape_url(&query, arena_printf(arena, LABEL_AB_RUN "=%s", experiment->id));
    request.query = buffer_finish(&query, arena);
    return request;
}

static const char *run_of(const struct json *object)
{
    return json_string(json_get(json_at(object, "metadata.labels"), LABEL_AB_RUN));
}

static enum exit_status discover(struct experiment *experiment, struct arena *scratch,
                                 struct job_object *object, struct error *err)
{
    struct request request = request_for(experiment, scratch, object, REQUEST_GET);

    request.resource = "";
    request.name = NULL;

    const struct json *answer = remote_call(experiment->world.remote, scratch, &request, err);

    if (!answer && remote_status(experiment->world.remote) != STATUS_NOT_FOUND)
        return EXIT_FAILED;
    for (const struct json *one = json_first(json_get(answer, "resources")); one;
         one = json_next(one)) {
        const char *name = json_string(json_get(one, "name"));

        if (name && !strchr(name, '/') &&
            text_compare(json_string(json_get(one, "kind")), object->kind) == 0) {
            object->resource = arena_strdup(experiment->arena, name);
            object->namespaced = json_is_true(json_get(one, "namespaced"));
            return EXIT_DONE;
        }
    }
    error_set(err, "the cluster has no kind %s in %s", object->kind, object->api_version);
    return EXIT_FAILED;
}

static enum exit_status look_up(struct experiment *experiment, struct arena *scratch,
                                struct job_object *object, struct error *err)
{
    struct request request = request_for(experiment, scratch, object, REQUEST_GET);
    const struct json *found = remote_call(experiment->world.remote, scratch, &request, err);

    if (!found && remote_status(experiment->world.remote) != STATUS_NOT_FOUND)
        return EXIT_FAILED;
    if (found && object->is_of_job) {
        error_set(err, "the %s %s/%s exists already%s; delete it, or give the job another name",
                  object->kind, experiment->manifest->namespace, object->name,
                  run_of(found) ? ", made by another muster ab" : "");
        return EXIT_FAILED;
    }
    if (!found && !object->namespaced) {
        error_set(err,
                  "the %s %s is in no namespace, so it is not made for one test; apply it "
                  "first",
                  object->kind, object->name);
        return EXIT_BAD_INPUT;
    }
    object->is_borrowed = found != NULL;
    if (found)
        ab_say("using the cluster's %s %s as it is", object->kind, object->name);
    return EXIT_DONE;
}

enum exit_status ab_look_up(struct experiment *experiment, struct error *err)
{
    const struct list *objects = &experiment->manifest->objects;
    struct arena *scratch = arena_create();
    enum exit_status status = EXIT_DONE;

    for (size_t i = 0; status == EXIT_DONE && i < objects->count; i++, arena_reset(scratch)) {
        status = discover(experiment, scratch, objects->items[i], err);
        if (status == EXIT_DONE)
            status = look_up(experiment, scratch, objects->items[i], err);
    }
    arena_destroy(scratch);
    return status;
}

static enum exit_status create(struct experiment *experiment, struct arena *scratch,
                               const struct job_object *object,
                               const struct arrangement *arrangement, struct error *err)
{
    struct remote *remote = experiment->world.remote;
    struct request request = request_for(experiment, scratch, object, REQUEST_CREATE);
    struct buffer body = {0};

    if (interrupt_wait(0)) {
        error_set(err, "interrupted");
        return EXIT_FAILED;
    }
    json_print(&body, arrange(scratch, experiment->manifest, object, arrangement));
    request.body = buffer_finish(&body, scratch);
    request.query = "fieldValidation=Strict";
    if (remote_call(remote, scratch, &request, err))
        return EXIT_DONE;
    return remote_status(remote) == STATUS_BAD_REQUEST || remote_status(remote) == STATUS_INVALID
               ? EXIT_BAD_INPUT
               : EXIT_FAILED;
}

enum exit_status ab_create(struct experiment *experiment, const struct side *side,
                           struct error *err)
{
    const struct list *objects = &experiment->manifest->objects;
    const struct arrangement plain = {.id = experiment->id};
    struct arena *scratch = arena_create();
    enum exit_status status = EXIT_DONE;

    for (size_t i = 0; status == EXIT_DONE && i < objects->count; i++, arena_reset(scratch)) {
        const struct job_object *object = objects->items[i];

        if (object->is_of_job == (side != NULL) && !object->is_borrowed)
            status = create(experiment, scratch, object, side ? &side->arrangement : &plain, err);
    }
    arena_destroy(scratch);
    return status;
}

/* In the foreground, so that all that an operator made for it has gone when it has. */
static const char *delete_options(struct arena *arena, const struct json *object)
{
    struct buffer out = {0};
    struct json_writer json = {.out = &out};

    json_open_object(&json, NULL);
    json_write_string(&json, "propagationPolicy", "Foreground");
    json_open_object(&json, "preconditions");
    json_write_string(&json, "uid", json_string(json_at(object, "metadata.uid")));
    json_close_object(&json);
    json_close_object(&json);
    return buffer_finish(&out, arena);
}

/* Deletes the object if it is the experiment's. Returns 0 once it has gone; else `err` says why
 * not. */
static int remove_object(struct experiment *experiment, struct arena *scratch,
                         const struct job_object *object, struct error *err)
{
    struct remote *remote = experiment->world.remote;
    struct request request = request_for(experiment, scratch, object, REQUEST_GET);
    const struct json *found = remote_call(remote, scratch, &request, err);

    if (!found)
        return remote_status(remote) == STATUS_NOT_FOUND ? 0 : -1;
    if (text_compare(run_of(found), experiment->id) != 0)
        return 0;
    request.verb = REQUEST_DELETE;
    request.body = delete_options(scratch, found);
    if (!json_at(found, "metadata.deletionTimestamp") &&
        !remote_call(remote, scratch, &request, err))
        return -1;
    return error_set(err, "the %s %s is still being deleted", object->kind, object->name);
}

static void count_pod(void *count, const struct json *pod)
{
    (void)pod;
    ++*(int *)count;
}

/* Makes one pass. Returns 0 if nothing is left, and sets `*forbidden` if something never
 * will go. */
static int sweep(struct experiment *experiment, bool of_job, bool *forbidden, struct error *err)
{
    const struct list *objects = &experiment->manifest->objects;
    struct remote *remote = experiment->world.remote;
    struct arena *scratch = arena_create();
    int pods = 0;
    int rc = 0;

    for (size_t i = objects->count; i-- > 0 && !*forbidden; arena_reset(scratch)) {
        const struct job_object *object = objects->items[i];
        struct error why;

        if (object->is_of_job != of_job || object->is_borrowed ||
            remove_object(experiment, scratch, object, &why) == 0)
            continue;
        *forbidden = remote_status(remote) == STATUS_FORBIDDEN;
        rc = error_set(err, "%s", why.message);
    }

    struct request request = ab_pods_request(experiment, scratch);

    if (rc == 0 && of_job)
        rc = remote_list(remote, &request, count_pod, &pods, err);
    arena_destroy(scratch);
    return rc == 0 && pods > 0 ? error_set(err, "%d of the job's pods are left", pods) : rc;
}

int ab_remove(struct experiment *experiment, bool of_job, struct error *err)
{
    struct io *io = remote_io(experiment->world.remote);
    int64_t deadline = io->monotonic(io) + REMOVAL_TIMEOUT;
    bool forbidden = false;

    for (int64_t pause = FIRST_PAUSE; sweep(experiment, of_job, &forbidden, err) < 0;
         pause = min64(pause + pause / 2, LONGEST_PAUSE)) {
        if (forbidden || io->monotonic(io) > deadline || interrupt_wait(pause))
            return error_set(err, "%s; what is left in the namespace %s has the label %s=%s",
                             err->message, experiment->manifest->namespace, LABEL_AB_RUN,
                             experiment->id);
    }
    return 0;
}
