#include "simulation/replicas.h"

#include <string.h>

#include "base/arena.h"
#include "kube/lease.h"
#include "live/live.h"
#include "simulation/checkers.h"
#include "simulation/mishaps.h"

static int64_t log_now(void *context)
{
    struct io *io = &((struct process *)context)->host->io;

    return io->wall(io);
}

static void log_emit(void *context, const char *line)
{
    struct process *process = context;
    const char *after_time = strchr(line, ' ') + 1;

    world_trace(process->stage->world, process->host->name, "  %.*s", (int)strlen(after_time) - 1,
                after_time);
}

static struct mishap on_sending(void *context, struct exchange *exchange)
{
    struct process *process = context;
    struct stage *stage = process->stage;
    struct dispatch *dispatch = arena_alloc(stage->world->arena, 1, sizeof(*dispatch));

    dispatch->process = process;
    dispatch->sent_at = stage->world->now;
    dispatch->newest_pod = process->newest_pod;
    exchange->note = dispatch;
    stage->verdict.tallies[TALLY_REQUESTS]++;
    check_request(process, exchange);
    return mishap_choose(process, exchange);
}

static void on_received(void *context, const struct exchange *exchange, int status,
                        const char *text)
{
    check_note_answer(context, exchange, status, text);
}

static void start(void *context)
{
    struct process *process = context;
    struct stage *stage = process->stage;
    struct live_options options = {
        .kubeconfig = &stage->kubeconfig,
        .config = &stage->config,
        .log = stage->world->trace ? &process->log : NULL,
        .namespace = OWN_NAMESPACE,
        .take_over = stage->take_over,
    };

    process->identity =
        arena_printf(stage->world->arena, "%s-%d", process->host->name, ++process->starts);
    process->woke_at = TIME_NEVER;
    process->newest_pod = 0;
    options.identity = process->identity;
    world_trace(stage->world, process->host->name, "starts as %s", process->identity);
    process->live = live_create(&process->host->io, &options);
}

void process_set_up(struct process *process, struct stage *stage, const char *name, int64_t delay)
{
    process->stage = stage;
    process->host = host_create(stage->server, name);
    process->host->latency = world_between(stage->world, 2, 60);
    process->host->sending = on_sending;
    process->host->received = on_received;
    process->host->context = process;
    process->log = (struct log){LOG_INFO, LOG_TEXT, log_now, log_emit, process};
    world_after(stage->world, delay, start, process);
}

void process_kill(struct process *process)
{
    if (!process->live)
        return;
    check_replica(process);
    live_destroy(process->live);
    process->live = NULL;
    process->stopping = false;
    if (process->host->open_tasks != 0)
        stage_fail(process->stage, "%s left %d tasks behind", process->identity,
                   process->host->open_tasks);
}

void process_crash(struct process *process, int64_t downtime)
{
    if (process->live)
        world_after(process->stage->world, downtime, start, process);
    process_kill(process);
}

static void exit_process(void *context)
{
    struct process *process = context;

    if (!process->stopping)
        return;
    world_trace(process->stage->world, process->host->name, "exits");
    process_crash(process, SECOND);
}

static void on_shut_down(void *context)
{
    world_after(((struct process *)context)->stage->world, 0, exit_process, context);
}

void process_terminate(struct process *process)
{
    if (!process->live || process->host->frozen)
        return;
    process->stopping = true;
    live_shut_down(process->live, on_shut_down, process);
}

static void thaw(void *context)
{
    struct process *process = context;
    struct stage *stage = process->stage;

    world_trace(stage->world, process->host->name, "wakes");
    if (stage->world->now - process->frozen_at >= LEASE_RENEW_DEADLINE) {
        process->woke_at = stage->world->now;
        stage->verdict.tallies[TALLY_WAKINGS]++;
    }
    host_thaw(process->host);
}

void process_freeze(struct process *process, int64_t duration)
{
    if (process->host->frozen)
        return;
    process->frozen_at = process->stage->world->now;
    host_freeze(process->host);
    world_after(process->stage->world, duration, thaw, process);
}
