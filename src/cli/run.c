/* muster run: reads the flags, and wires a replica to the real world. */
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "api/take_over.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/error.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/embedded.h"
#include "cli/logging.h"
#include "cli/version.h"
#include "kube/kubeconfig.h"
#include "kube/system_io.h"
#include "live/config_file.h"
#include "live/live.h"
#include "live/page/page.h"
#include "live/probe_server.h"
#include "live/signals.h"
#include "live/trace_file.h"
#include "live/webhook/webhook.h"

#define DEFAULT_LISTEN "127.0.0.1:8080"
#define DEFAULT_PAGE "127.0.0.1:8470"
#define DEFAULT_NAMESPACE "muster-system"

static const struct flag flags[] = {
    {"kubeconfig", 0, "FILE", "Else $KUBECONFIG, the pod's own account, or ~/.kube/config"},
    {"context", 0, "NAME", "The kubeconfig's context to use"},
    {"config", 0, "FILE", "The config file, which is read again when it changes"},
    {"listen", 0, "ADDR:PORT", "Serve /healthz, /readyz and /metrics (" DEFAULT_LISTEN ")"},
    {"page", 0, "ADDR:PORT", "Serve the page, which shows all gangs, or off (" DEFAULT_PAGE ")"},
    {"webhook", 0, "ADDR:PORT", "Serve the admission webhooks there, over TLS"},
    {"namespace", 0, "NAME",
     "Keep the Lease and records here (the pod's, or " DEFAULT_NAMESPACE ")"},
    {"scheduler-name", 0, "NAME", "Serve this name in place of muster; repeatable"},
    {"take-over", 0, "SYSTEM", "Stand in for volcano, kueue, coscheduling or all; repeatable"},
    {"dry-run", 0, NULL, "Decide and log, and write nothing"},
    {"record", 0, "FILE", "Append the gangs that finish, under any scheduler, as a trace"},
    {"log-format", 0, "text|json", "How to write the log (text)"},
    {"log-level", 0, "LEVEL", "The least to log: debug, info, warning or error (info)"},
};

struct run {
    struct arena *arena;
    struct io *io;
    struct log log;
    struct listen_address listen;
    struct listen_address webhook; /* Zeroed if it serves none. */
    struct listen_address page;    /* Likewise. */
    bool insists_on_page;
    struct config_file *config;
    struct trace_file *trace;
    struct live_options options;
};

static int read_log_flags(struct run *run, const struct arguments *arguments, struct error *err)
{
    static const char *const levels[] = {"debug", "info", "warning", "error"};
    const char *level = argument_value(arguments, "log-level", "info");

    if (logging_open(&run->log, arguments, run->io, err) < 0)
        return -1;
    for (size_t i = 0; i < ARRAY_LEN(levels); i++) {
        run->log.least = (enum log_level)i;
        if (strcmp(level, levels[i]) == 0)
            return 0;
    }
    return error_set(err, "--log-level: \"%s\" is not debug, info, warning or error", level);
}

static int read_names(struct run *run, const struct arguments *arguments, struct error *err)
{
    const struct list *take_overs = argument_values(arguments, "take-over");
    const struct list *names = argument_values(arguments, "scheduler-name");

    for (size_t i = 0; i < take_overs->count; i++) {
        if (take_over_parse(take_overs->items[i], &run->options.take_over, err) < 0)
            return error_wrap(err, "--take-over");
    }
    for (size_t i = 0; i < names->count; i++) {
        if (argument_check_name("scheduler-name", names->items[i], err) < 0)
            return -1;
    }
    run->options.scheduler_names = (const char *const *)names->items;
    run->options.scheduler_name_count = names->count;
    return 0;
}

static const char *make_identity(struct run *run)
{
    char host[HOST_NAME_MAX + 1] = "";

    (void)gethostname(host, sizeof(host) - 1);
    return arena_printf(run->arena, "%s_%016" PRIx64, host, run->io->random(run->io));
}

static int find_cluster(struct run *run, const struct arguments *arguments, struct error *err)
{
    struct kubeconfig_search search = kubeconfig_search_default(
        argument_value(arguments, "kubeconfig", NULL), argument_value(arguments, "context", NULL));
    const struct kubeconfig *found = kubeconfig_load(run->arena, run->io, &search, err);

    if (!found)
        return -1;
    run->options.kubeconfig = found;
    run->options.namespace = argument_value(
        arguments, "namespace",
        found->in_cluster && found->namespace ? found->namespace : DEFAULT_NAMESPACE);
    return argument_check_name("namespace", run->options.namespace, err);
}

static int open_trace(struct run *run, const struct arguments *arguments, struct error *err)
{
    const char *path = argument_value(arguments, "record", NULL);

    if (!path)
        return 0;
    run->trace = trace_file_open(path, &run->log, err);
    if (!run->trace)
        return error_wrap(err, "--record");
    run->options.record = trace_file_append;
    run->options.record_context = run->trace;
    return 0;
}

static int read_webhook(struct run *run, const struct arguments *arguments, struct error *err)
{
    const char *address = argument_value(arguments, "webhook", NULL);

    if (!address)
        return 0;
    if (run->options.dry_run)
        return error_set(err, "--webhook writes its certificate and address, which --dry-run "
                              "forbids; leave one of them out");
    if (listen_address_parse(address, &run->webhook, err) < 0 ||
        (!run->options.kubeconfig->in_cluster && webhook_check_address(&run->webhook, err) < 0))
        return error_wrap(err, "--webhook");
    return 0;
}

/* With no ADDR it is on loopback, unlike the other servers, since it shows every tenant's gangs. */
static int read_page(struct run *run, const struct arguments *arguments, struct error *err)
{
    const char *address = argument_value(arguments, "page", DEFAULT_PAGE);

    if (strcmp(address, "off") == 0)
        return 0;
    if (address[0] == ':')
        address = arena_printf(run->arena, "127.0.0.1%s", address);
    run->insists_on_page = argument_given(arguments, "page");
    return listen_address_parse(address, &run->page, err) < 0 ? error_wrap(err, "--page") : 0;
}

static int prepare(struct run *run, const struct arguments *arguments, struct error *err)
{
    const char *address = argument_value(arguments, "listen", DEFAULT_LISTEN);

    if (read_log_flags(run, arguments, err) < 0 || read_names(run, arguments, err) < 0)
        return -1;
    if (listen_address_parse(address, &run->listen, err) < 0)
        return error_wrap(err, "--listen");
    run->config = config_file_open(run->io, argument_value(arguments, "config", NULL), err);
    if (!run->config || find_cluster(run, arguments, err) < 0)
        return -1;
    run->options.config = config_file_config(run->config);
    run->options.log = &run->log;
    run->options.identity = make_identity(run);
    run->options.dry_run = argument_given(arguments, "dry-run");
    if (read_webhook(run, arguments, err) < 0 || read_page(run, arguments, err) < 0)
        return -1;
    return open_trace(run, arguments, err);
}

static const char *find_embedded(const char *path)
{
    const struct embedded_file *file = embedded_files;

    while (file->path && strcmp(file->path, path) != 0)
        file++;
    return file->text;
}

/* That the usual port is taken, as by a second replica on one machine, is no reason to stop. */
static enum exit_status dispatch(struct run *run, struct live *live, struct error *err)
{
    struct event_base *base = system_io_base(run->io);
    struct page *page =
        run->page.text ? page_create(base, &run->page, live, find_embedded, err) : NULL;

    if (!page && run->insists_on_page)
        return EXIT_FAILED;
    if (page)
        log_write(&run->log, LOG_INFO, "serving the page", "address", run->page.text, NULL);
    else if (run->page.text)
        log_write(&run->log, LOG_WARNING, "the page is not served", "detail", err->message, NULL);
    config_file_follow(run->config, live, &run->log);
    signals_dispatch(base, live, &run->log);
    page_destroy(page);
    return EXIT_DONE;
}

static enum exit_status serve(struct run *run, struct error *err)
{
    const struct live_options *options = &run->options;
    struct event_base *base = system_io_base(run->io);
    struct live *live = NULL;
    struct webhook *webhook = NULL;
    struct probe_server *server = NULL;

    log_write(&run->log, LOG_INFO, options->dry_run ? "starting a dry run" : "starting", "version",
              MUSTER_VERSION, "login", options->kubeconfig->origin, "namespace", options->namespace,
              "listen", run->listen.text, "webhook", run->webhook.text, NULL);
    live = live_create(run->io, options);
    if (run->webhook.text)
        webhook = webhook_create(base, &run->webhook, options->kubeconfig->in_cluster, live, err);
    if (webhook || !run->webhook.text)
        server = probe_server_create(base, &run->listen, live, webhook, err);

    enum exit_status status = server ? dispatch(run, live, err) : EXIT_FAILED;

    probe_server_destroy(server);
    webhook_destroy(webhook);
    live_destroy(live);
    return status;
}

static enum exit_status run_scheduler(const struct arguments *arguments, struct error *err)
{
    struct run run = {.io = system_io_create(err)};

    if (!run.io)
        return EXIT_FAILED;
    run.arena = arena_create();

    enum exit_status status = prepare(&run, arguments, err) < 0 ? EXIT_BAD_INPUT : serve(&run, err);

    trace_file_close(run.trace);
    config_file_close(run.config);
    system_io_destroy(run.io);
    arena_destroy(run.arena);
    return status;
}

const struct command run_command = {
    .name = "run",
    .summary = "Schedule a cluster.",
    .flags = flags,
    .flag_count = ARRAY_LEN(flags),
    .run = run_scheduler,
};
