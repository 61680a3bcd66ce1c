/* muster agent: keeps one node's annotation of NVLink groups in step with its driver. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "agent/gpus.h"
#include "agent/nvml.h"
#include "api/kinds.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/json.h"
#include "base/log.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "cli/commands.h"
#include "cli/interrupt.h"
#include "cli/logging.h"
#include "cli/version.h"
#include "cli/world/remote.h"
#include "kube/backoff.h"
#include "links/mesh.h"
#include "links/patch.h"

static const struct flag flags[] = {
    {"node", 0, "NAME", "This node's name ($NODE_NAME)"},
    {"interval", 0, "DURATION", "How often to look at the links (5m)"},
    {"library", 0, "FILE", "NVIDIA's management library (" NVML_LIBRARY ")"},
    {"once", 0, NULL, "Look once, and exit with 1 if that fails"},
    {"dry-run", 0, NULL, "Print this machine's groups, and contact no cluster"},
    {"log-format", 0, "text|json", "How to write the log (text)"},
};

struct agent {
    const char *node;
    const char *library;
    int64_t interval;
    struct remote *remote;
    struct log log;
    struct nvml nvml;
    struct buffer groups;
    struct buffer faults;

    /* What was logged last, so that a lasting state is logged once. */
    char *logged_trouble;
    char *logged_faults;
};

static int prepare(struct agent *agent, const struct arguments *arguments, struct error *err)
{
    if (argument_choice(arguments, "log-format", err) < 0)
        return -1;
    if (duration_parse(argument_value(arguments, "interval", "5m"), &agent->interval, err) < 0)
        return error_wrap(err, "--interval");
    if (agent->interval == 0)
        return error_set(err, "--interval: it must be longer than 0");
    agent->node = argument_value(arguments, "node", getenv("NODE_NAME"));
    if (!agent->node)
        return error_set(err, "name this node with --node or $NODE_NAME");
    if (patch_check_node(agent->node, err) < 0)
        return error_wrap(err, "--node");
    agent->remote = remote_open(arguments, err);
    if (!agent->remote)
        return -1;
    return logging_open(&agent->log, arguments, remote_io(agent->remote), err);
}

static int look(struct agent *agent, struct error *err)
{
    buffer_clear(&agent->groups);
    buffer_clear(&agent->faults);
    if (nvml_load(&agent->nvml, agent->library, err) < 0 ||
        gpus_find_groups(&agent->nvml, &agent->groups, &agent->faults, err) < 0)
        return error_wrap(err, "no working NVIDIA driver");
    return 0;
}

static int write_groups(struct agent *agent, struct arena *arena, struct error *err)
{
    const char *groups = buffer_text(&agent->groups);
    struct request request =
        remote_request(&kinds[KIND_NODE], REQUEST_MERGE_PATCH, NULL, agent->node);
    struct buffer body = {0};

    node_patch_write_json(&body, &(struct node_patch){.nvlink_groups = groups});
    request.body = buffer_finish(&body, arena);
    if (!remote_call(agent->remote, arena, &request, err))
        return -1;
    log_write(&agent->log, LOG_INFO, "published the NVLink groups", "groups", groups, NULL);
    return 0;
}

/* The node is read each time, since it may have been edited or made again. */
static int publish(struct agent *agent, struct error *err)
{
    struct arena *arena = arena_create();
    struct request request = remote_request(&kinds[KIND_NODE], REQUEST_GET, NULL, agent->node);
    const struct json *node = remote_call(agent->remote, arena, &request, err);
    const char *known =
        json_string(json_get(json_at(node, "metadata.annotations"), NVLINK_GROUPS_KEY));
    int rc = node ? 0 : -1;

    if (node && (!known || strcmp(known, buffer_text(&agent->groups)) != 0))
        rc = write_groups(agent, arena, err);
    arena_destroy(arena);
    return rc;
}

/* Returns whether `text` differs from `*logged`, which it then replaces. */
static bool is_news(char **logged, const char *text)
{
    bool differs = strcmp(*logged ? *logged : "", text) != 0;

    text_replace(logged, text);
    return differs;
}

static int refresh(struct agent *agent, struct error *err)
{
    if (look(agent, err) < 0)
        return -1;
    if (is_news(&agent->logged_faults, buffer_text(&agent->faults)) && agent->faults.length > 0)
        log_write(&agent->log, LOG_WARNING, "some GPUs do not answer", "problem",
                  buffer_text(&agent->faults), NULL);
    return publish(agent, err);
}

static void serve(struct agent *agent)
{
    struct io *io = remote_io(agent->remote);
    struct backoff backoff = {.first = min64(SECOND, agent->interval), .most = agent->interval};
    struct error trouble;
    int64_t pause = 0;

    interrupt_hold();
    log_write(&agent->log, LOG_INFO, "starting", "version", MUSTER_VERSION, "node", agent->node,
              NULL);
    while (!interrupt_wait(pause)) {
        if (refresh(agent, &trouble) == 0) {
            if (is_news(&agent->logged_trouble, ""))
                log_write(&agent->log, LOG_INFO, "the annotation is up to date", NULL);
            backoff_reset(&backoff);
            pause = agent->interval;
            continue;
        }
        if (is_news(&agent->logged_trouble, trouble.message))
            log_write(&agent->log, LOG_WARNING, "waiting", "problem", trouble.message, NULL);
        pause = backoff_next(&backoff, io, 0);
    }
}

static enum exit_status print_groups(struct agent *agent, struct error *err)
{
    if (look(agent, err) < 0)
        return EXIT_FAILED;
    if (agent->faults.length > 0)
        (void)fprintf(stderr, "muster: note: %s\n", buffer_text(&agent->faults));
    buffer_add(&agent->groups, "\n");
    return command_print(&agent->groups, err);
}

static enum exit_status run_agent(const struct arguments *arguments, struct error *err)
{
    struct agent agent = {.library = argument_value(arguments, "library", NVML_LIBRARY)};
    enum exit_status status = EXIT_DONE;

    if (argument_given(arguments, "dry-run"))
        status = print_groups(&agent, err);
    else if (prepare(&agent, arguments, err) < 0)
        status = EXIT_BAD_INPUT;
    else if (argument_given(arguments, "once"))
        status = refresh(&agent, err) < 0 ? EXIT_FAILED : EXIT_DONE;
    else
        serve(&agent);
    free(agent.logged_trouble);
    free(agent.logged_faults);
    buffer_free(&agent.groups);
    buffer_free(&agent.faults);
    remote_close(agent.remote);
    return status;
}

const struct command agent_command = {
    .name = "agent",
    .summary = "Publish this node's NVLink groups.",
    .flags = flags,
    .flag_count = ARRAY_LEN(flags),
    .shared = {&remote_flags},
    .run = run_agent,
};
