/* The Volcano Job controller under faults. A user takes one Job through failures, Commands and
 * scaling, each step once the last has been dealt with, while two replicas crash and their requests
 * go wrong. Whatever happens, no step is counted twice, nothing is made twice, and the Job ends. */
#include "support/unit.h"

#include <inttypes.h>
#include <string.h>

#include "api/take_over.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/json.h"
#include "base/timestamp.h"
#include "support/volcano_scene.h"

#define CLAIMS "persistentvolumeclaims"
#define PATIENCE (30 * MINUTE)
#define TICK 200

enum {
    SEEDS = 16,
    CRASH_PERIOD = 9,
    NODES = 4,
};

enum step {
    STEP_FAIL_POD,
    STEP_RESTART,
    STEP_ABORT,
    STEP_RESUME,
    STEP_SCALE_UP,
    STEP_STALL, /* Kubelets start no new pod until Muster has rolled the gang back. */
    STEP_SCALE_DOWN,
    STEP_SUCCEED,
    STEP_COUNT,
};

struct plot {
    uint64_t seed;
    int crash_at; /* A sender crashes after this write, and each CRASH_PERIOD later; or 0. */
    int crash_percent;
    int mishap_percent;
};

struct replica_place {
    struct run *run;
    struct host *host;
    struct live *live; /* NULL while it is down. */
};

struct run {
    struct plot plot;
    struct world *world;
    struct server *server;
    struct config config;
    struct kubeconfig kubeconfig;
    struct replica_place places[2];
    int starts;
    int writes;

    enum step next;
    int replicas;
    int retries; /* What the steps so far may cost. */
    int evictions;
    bool stalled;
    const struct json *job; /* As it last was. */
    const char *failure;
};

static void expect(struct run *run, bool holds, const char *what)
{
    if (!holds && !run->failure)
        run->failure = what;
}

static int number_at(const struct json *object, const char *path)
{
    int64_t number = 0;

    return json_int(json_at(object, path), &number) ? (int)number : 0;
}

static size_t count_of(const struct run *run, const char *resource)
{
    return map_count(&server_collection(run->server, resource)->objects);
}

static const struct json *pod_at(const struct run *run, int index)
{
    return server_get(run->server, "pods", "default",
                      arena_printf(run->world->arena, "j-w-%d", index));
}

static void patch(struct run *run, const char *resource, const struct json *object,
                  const char *text)
{
    server_patch(run->server, resource, object, tree_of(run->world->arena, "%s", text));
}

static void start_replica(void *context)
{
    struct replica_place *place = context;
    struct run *run = place->run;
    struct live_options options = {
        .kubeconfig = &run->kubeconfig,
        .config = &run->config,
        .namespace = "muster-system",
        .identity = arena_printf(run->world->arena, "replica-%d", ++run->starts),
        .take_over = TAKE_OVER_VOLCANO,
    };

    place->live = live_create(&place->host->io, &options);
}

static void crash(void *context)
{
    struct replica_place *place = context;

    if (!place->live)
        return;
    live_destroy(place->live);
    place->live = NULL;
    world_after(place->run->world, SECOND, start_replica, place);
}

static struct mishap on_sending(void *context, struct exchange *exchange)
{
    struct replica_place *place = context;
    struct run *run = place->run;
    bool is_courtesy = strcmp(exchange->resource, "events") == 0;

    if (!exchange->is_write || is_courtesy || strstr(exchange->resource, "leases"))
        return (struct mishap){0};
    if (run->writes++ % CRASH_PERIOD + 1 == run->plot.crash_at ||
        world_chance(run->world, run->plot.crash_percent))
        world_after(run->world, 1, crash, place);
    return world_chance(run->world, run->plot.mishap_percent) ? mishap_draw(run->world)
                                                              : (struct mishap){0};
}

static bool is_marked_evicted(const struct json *pod)
{
    const struct json *one = json_first(json_at(pod, "status.conditions"));

    while (one && !tree_is(one, "type", "DisruptionTarget"))
        one = json_next(one);
    return one;
}

static void on_changed(void *context, const struct change *change)
{
    struct run *run = context;

    if (strcmp(change->resource, VOLCANO_JOBS) == 0 && change->after)
        run->job = change->after;
    if (strcmp(change->resource, "pods") == 0 && is_marked_evicted(change->after) &&
        !is_marked_evicted(change->before)) {
        run->evictions++;
        run->stalled = false;
    }
    expect(run, number_at(run->job, "status.retryCount") <= run->retries, "a retry too many");
    expect(run, count_of(run, VOLCANO_POD_GROUPS) <= 1, "a second PodGroup");
    expect(run, count_of(run, CLAIMS) <= 1, "a second claim");
    expect(run, !tree_is(run->job, "status.state.phase", "Failed"), "the Job has failed");
}

static void play_provisioner(struct run *run)
{
    const struct map_entry *entry = map_first(&server_collection(run->server, CLAIMS)->objects);
    const struct json *claim = entry ? ((const struct change *)map_value(entry))->after : NULL;

    if (claim && !json_at(claim, "spec.volumeName"))
        patch(run, CLAIMS, claim,
              "{'metadata':{'annotations':{'pv.kubernetes.io/bind-completed':'yes'}},"
              "'spec':{'volumeName':'v'}}");
}

static void play_kubelet(struct run *run, const struct json *pod)
{
    bool is_running = tree_is(pod, "status.phase", "Running");

    if (!json_at(pod, "spec.nodeName") || world_chance(run->world, 50))
        return;
    if (json_at(pod, "metadata.deletionTimestamp") && is_running)
        patch(run, "pods", pod, "{'status':{'phase':'Failed'}}");
    else if (json_at(pod, "metadata.deletionTimestamp"))
        server_remove(run->server, "pods", pod);
    else if (is_running && run->next == STEP_COUNT)
        patch(run, "pods", pod, "{'status':{'phase':'Succeeded'}}");
    else if (tree_is(pod, "status.phase", "Pending") && !run->stalled)
        patch(run, "pods", pod, "{'status':{'phase':'Running'}}");
}

static bool is_steady(const struct run *run)
{
    const struct json *hosts = server_get(run->server, "configmaps", "default", "j-svc");

    if (count_of(run, VOLCANO_COMMANDS) > 0 || run->stalled)
        return false;
    if (run->next == STEP_RESUME)
        return tree_is(run->job, "status.state.phase", "Aborted") && count_of(run, "pods") == 0;
    for (int i = 0; i < run->replicas; i++) {
        if (!tree_is(pod_at(run, i), "status.phase", "Running") ||
            json_at(pod_at(run, i), "metadata.deletionTimestamp") ||
            json_get(json_at(pod_at(run, i), "metadata.annotations"),
                     "volcano.sh/controller-out-of-sync"))
            return false;
    }
    return tree_is(run->job, "status.state.phase", "Running") &&
           count_of(run, "pods") == (size_t)run->replicas &&
           number_at(run->job, "status.running") == run->replicas &&
           tree_text(hosts, "data.VC_W_NUM")[0] == '0' + run->replicas;
}

static void issue(struct run *run, const char *action)
{
    server_put(run->server, VOLCANO_COMMANDS,
               tree_of(run->world->arena,
                       "{'metadata':{'namespace':'default','name':'c'},'action':'%s','target':{"
                       "'apiVersion':'batch.volcano.sh/v1alpha1','kind':'Job','name':'j',"
                       "'uid':'%s'}}",
                       action, tree_text(run->job, "metadata.uid")));
}

static const char *tasks_of(struct run *run, int replicas)
{
    run->replicas = replicas;
    return arena_printf(run->world->arena,
                        "'tasks':[{'name':'w','replicas':%d,'template':{'spec':" GPU_POD "}}}]",
                        replicas);
}

static void take_step(struct run *run)
{
    enum step step = run->next++;

    run->retries +=
        step == STEP_FAIL_POD || step == STEP_RESTART || step == STEP_RESUME || step == STEP_STALL;
    run->stalled = step == STEP_STALL;
    if (step == STEP_FAIL_POD)
        patch(run, "pods", pod_at(run, 1), "{'status':{'phase':'Failed'}}");
    else if (step == STEP_RESTART || step == STEP_STALL)
        issue(run, "RestartJob");
    else if (step == STEP_ABORT || step == STEP_RESUME)
        issue(run, step == STEP_ABORT ? "AbortJob" : "ResumeJob");
    else if (step != STEP_SUCCEED)
        patch(run, VOLCANO_JOBS, run->job,
              arena_printf(run->world->arena, "{'spec':{%s}}",
                           tasks_of(run, step == STEP_SCALE_UP ? NODES : 2)));
}

static void set_up(struct run *run)
{
    static const char *const actions[] = {"RestartJob", "RestartTask", "RestartPod"};
    struct arena *arena = run->world->arena;

    run->server = server_create(run->world);
    run->server->changed = on_changed;
    run->server->context = run;
    run->kubeconfig.server = "https://cluster";
    run->config = config_default();
    run->config.settings.ready_timeout = 20 * SECOND;
    for (int i = 0; i < NODES; i++) {
        server_put(
            run->server, "nodes",
            tree_of(arena,
                    "{'metadata':{'name':'n%d'},'status':{'allocatable':{'pods':'9',"
                    "'nvidia.com/gpu':'1'},'conditions':[{'type':'Ready','status':'True'}]}}",
                    i));
    }
    server_put(run->server, "persistentvolumes", tree_of(arena, "{'metadata':{'name':'v'}}"));
    server_put(run->server, VOLCANO_JOBS,
               tree_of(arena,
                       "{'metadata':{'namespace':'default','name':'j'},'spec':{'maxRetry':9,"
                       "'ttlSecondsAfterFinished':30,'plugins':{'svc':[]},'volumes':[{'mountPath':"
                       "'/d','volumeClaim':{}}],'policies':[{'events':['PodFailed','PodEvicted'],"
                       "'action':'%s'}],%s}}",
                       actions[run->plot.seed % ARRAY_LEN(actions)], tasks_of(run, 3)));
    for (size_t i = 0; i < ARRAY_LEN(run->places); i++) {
        struct replica_place *place = &run->places[i];

        *place = (struct replica_place){run, host_create(run->server, i ? "B" : "A"), NULL};
        place->host->latency = world_between(run->world, 2, 60);
        place->host->sending = on_sending;
        place->host->context = place;
        start_replica(place);
    }
}

static void check_the_end(struct run *run)
{
    expect(run, !server_get(run->server, VOLCANO_JOBS, "default", "j"), "the Job is stranded");
    expect(run, tree_is(run->job, "status.state.phase", "Completed"), "the Job did not complete");
    expect(run, number_at(run->job, "status.succeeded") == 2, "a wrong count of pods");
    expect(run, run->evictions > 0, "Muster evicted nothing");
    /* Only the failed pod can have been excused, and only by an eviction before the planned one. */
    expect(run, number_at(run->job, "status.retryCount") >= run->retries - (run->evictions > NODES),
           "a retry too few");
    expect(run, count_of(run, VOLCANO_POD_GROUPS) == 0, "the PodGroup is left");
    expect(run, count_of(run, "services") == 1 && count_of(run, CLAIMS) == 1,
           "an object is missing");
}

static void play(struct plot plot)
{
    struct run run = {.plot = plot, .world = world_create(plot.seed)};
    int64_t deadline = PATIENCE;

    set_up(&run);
    while (!run.failure && run.world->now < deadline &&
           server_get(run.server, VOLCANO_JOBS, "default", "j")) {
        world_run(run.world, TICK);
        play_provisioner(&run);
        for (int i = 0; i < NODES; i++)
            play_kubelet(&run, pod_at(&run, i));
        if (run.next < STEP_COUNT && is_steady(&run)) {
            take_step(&run);
            deadline = run.world->now + PATIENCE;
        }
    }
    check_the_end(&run);
    if (run.failure)
        fail_msg("seed %" PRIu64 ", crash at write %d, before step %d: %s: %s", plot.seed,
                 plot.crash_at, run.next, run.failure,
                 tree_print(run.world->arena, json_get(run.job, "status")));
    for (size_t i = 0; i < ARRAY_LEN(run.places); i++)
        crash(&run.places[i]);
    world_destroy(run.world);
}

static void test_a_crash_after_every_few_writes(void **state)
{
    (void)state;
    for (int at = 0; at <= CRASH_PERIOD; at++)
        play((struct plot){.seed = (uint64_t)at, .crash_at = at});
}

static void test_crashes_and_mishaps_at_random(void **state)
{
    (void)state;
    for (int seed = 1; seed <= SEEDS; seed++) {
        play((struct plot){
            .seed = (uint64_t)seed, .crash_percent = seed % 5, .mishap_percent = seed * 7 % 23});
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_crash_after_every_few_writes),
        cmocka_unit_test(test_crashes_and_mishaps_at_random),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
