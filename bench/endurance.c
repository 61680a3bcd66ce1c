/* A long run against the API server in memory. Fails if finished pods or heartbeats cause a search
 * or a write, or if the replica is more than a tenth larger after many short jobs than before.
 * The server forgets nothing, so this takes about 7 GiB. */
#include <inttypes.h>

#include "base/json.h"
#include "solo.h"

#define POD_GROUPS "podgroups.scheduling.volcano.sh"
#define JOBS "jobs.batch"

enum {
    NODES = 5000,
    FINISHED_PODS = 200000,
    BEATS = 12,
    SHORT_JOBS = 100000,
    JOBS_AT_ONCE = 250,
    GROWTH_MAX_PERCENT = 10,
};

/* Jobs take these forms in turn. */
enum form {
    FORM_POD,
    FORM_LABELLED,
    FORM_POD_GROUP,
    FORM_JOB,
    FORM_COUNT,
};

struct job {
    struct solo *solo;
    enum form form;
    const char *metadata; /* Its namespace, and the start of its pods' names. */
    const char *spec;     /* Of its pods. */
    const struct json *owner;
    const struct json *pods[2];
    int size;
};

static int size_of(enum form form)
{
    return form == FORM_POD ? 1 : 2;
}

/* Returns what ties a pod to its job, as members of its metadata. */
static const char *link_to(const struct job *job, int number)
{
    struct arena *arena = job->solo->arena;

    if (job->form == FORM_LABELLED)
        return arena_printf(arena,
                            "'labels':{'muster.dev/gang':'j%d'},'annotations':{'muster.dev/"
                            "min-members':'2','muster.dev/time-limit':'%ds'}",
                            number, 600 + number);
    if (job->form == FORM_POD_GROUP)
        return arena_printf(arena, "'annotations':{'scheduling.k8s.io/group-name':'j%d'}", number);
    if (job->form == FORM_JOB)
        return arena_printf(arena,
                            "'ownerReferences':[{'apiVersion':'batch/v1','kind':'Job','name':'j%d',"
                            "'uid':'%s','controller':true}]",
                            number, tree_text(job->owner, "metadata.uid"));
    return arena_printf(arena, "'labels':{'run':'j%d'}", number);
}

static const struct json *add_owner(const struct job *job, bool finished)
{
    struct solo *solo = job->solo;

    if (job->form == FORM_POD_GROUP)
        return server_put(
            solo->server, POD_GROUPS,
            tree_of(solo->arena, "{'metadata':{%s'},'spec':{'minMember':2},'status':{%s}}",
                    job->metadata, finished ? "'phase':'Completed','succeeded':2" : ""));
    if (job->form == FORM_JOB)
        return server_put(solo->server, JOBS,
                          tree_of(solo->arena,
                                  "{'metadata':{%s'},'spec':{'parallelism':2,'completions':2,"
                                  "'template':{'spec':{%s}}},'status':{%s}}",
                                  job->metadata, job->spec,
                                  finished ? "'succeeded':2,'conditions':[{'type':'Complete',"
                                             "'status':'True'}]"
                                           : ""));
    return NULL;
}

/* No two jobs share a name or a request, and every thousand have a namespace of their own. */
static struct job add_job(struct solo *solo, int number, bool finished)
{
    struct job job = {
        .solo = solo,
        .form = (enum form)(number % FORM_COUNT),
        .metadata =
            arena_printf(solo->arena, "'namespace':'t%d','name':'j%d", number / 1000, number),
        .spec = arena_printf(solo->arena,
                             "'schedulerName':'muster','containers':[{'resources':{'limits':{"
                             "'nvidia.com/gpu':%d,'memory':%d}}}]",
                             1 << number / FORM_COUNT % 4, 1 + number),
    };
    const char *node =
        finished ? arena_printf(solo->arena, ",'nodeName':'n%d'", number % NODES) : "";

    job.size = size_of(job.form);
    job.owner = add_owner(&job, finished);
    for (int i = 0; i < job.size; i++)
        job.pods[i] = server_put(
            solo->server, "pods",
            tree_of(solo->arena, "{'metadata':{%s-%d',%s},'spec':{%s%s},'status':{'phase':'%s'}}",
                    job.metadata, i, link_to(&job, number), job.spec, node,
                    finished ? "Succeeded" : "Pending"));
    return job;
}

static void remove_job(const struct job *job)
{
    for (int i = 0; i < job->size; i++)
        server_remove(job->solo->server, "pods", job->pods[i]);
    if (job->owner)
        server_remove(job->solo->server, job->form == FORM_JOB ? JOBS : POD_GROUPS, job->owner);
}

static struct solo *cluster_of_nodes(const struct json **nodes)
{
    struct solo *solo = solo_create();

    for (int n = 0; n < NODES; n++)
        nodes[n] = solo_add_node(solo, n, NULL);
    return solo;
}

struct effort {
    uint64_t rounds;
    uint64_t searches;
    int writes;
};

static struct effort effort_of(const struct solo *solo)
{
    const struct metrics *metrics = live_metrics(solo->live);

    return (struct effort){
        .rounds = metrics->rounds.count,
        .searches = metrics->counters[COUNT_PLACED] + metrics->counters[COUNT_NOT_PLACED],
        .writes = solo->writes,
    };
}

/* Prints a row for what happened since `*last`, and returns whether that was no search or write. */
static bool report_effort(const char *what, const struct solo *solo, struct effort *last)
{
    struct effort now = effort_of(solo);
    struct effort before = *last;

    printf("%-44s %7" PRIu64 " %9" PRIu64 " %7d %9.1f\n", what, now.rounds - before.rounds,
           now.searches - before.searches, now.writes - before.writes, solo_bytes(solo) / MIB);
    *last = now;
    return now.searches == before.searches && now.writes == before.writes;
}

/* A pod that can never fit waits throughout, so that there is something to search for. */
static bool stays_quiet(void)
{
    const struct json *nodes[NODES];
    struct solo *solo = cluster_of_nodes(nodes);
    struct job *jobs = arena_alloc(solo->arena, FINISHED_PODS, sizeof(*jobs));
    struct effort last = {0};
    int count = 0;

    server_put(solo->server, "pods",
               tree_of(solo->arena, "{'metadata':{'namespace':'t','name':'huge'},'spec':{"
                                    "'schedulerName':'muster','containers':[{'resources':{"
                                    "'limits':{'nvidia.com/gpu':9}}}]}}"));
    solo_start(solo);
    printf("%-44s %7s %9s %7s %9s\n", "", "rounds", "searches", "writes", "heap MiB");
    report_effort("5,000 nodes, and a pod that waits", solo, &last);
    for (int pods = 0; pods < FINISHED_PODS; pods += jobs[count++].size) {
        jobs[count] = add_job(solo, count, true);
        world_run(solo->world, count % JOBS_AT_ONCE ? 0 : SECOND);
    }
    world_run(solo->world, MINUTE);

    bool quiet = report_effort("200,000 finished pods appear", solo, &last);

    for (int beat = 0; beat < BEATS * NODES; beat++) {
        solo_beat(solo, nodes[beat % NODES]);
        world_run(solo->world, 10 * SECOND / NODES);
    }
    quiet &= report_effort("each node beats every 10 s, for 2 minutes", solo, &last);
    for (int i = 0; i < count; i++) {
        remove_job(&jobs[i]);
        world_run(solo->world, i % JOBS_AT_ONCE ? 0 : SECOND);
    }
    world_run(solo->world, MINUTE);
    quiet &= report_effort("the finished pods are deleted", solo, &last);
    solo_destroy(solo);
    return quiet;
}

static void run_jobs(struct solo *solo, int first)
{
    const struct json *succeeded = tree_of(solo->arena, "{'status':{'phase':'Succeeded'}}");
    struct job jobs[JOBS_AT_ONCE];

    for (int j = 0; j < JOBS_AT_ONCE; j++)
        jobs[j] = add_job(solo, first + j, false);
    world_run(solo->world, 3 * SECOND);
    for (int j = 0; j < JOBS_AT_ONCE; j++) {
        for (int i = 0; i < jobs[j].size; i++)
            server_patch(solo->server, "pods", jobs[j].pods[i], succeeded);
    }
    world_run(solo->world, SECOND);
    for (int j = 0; j < JOBS_AT_ONCE; j++)
        remove_job(&jobs[j]);
}

static bool stays_small(void)
{
    const struct json *nodes[NODES];
    struct solo *solo = cluster_of_nodes(nodes);
    double last = 0;
    uint64_t pods = 0;

    solo_start(solo);

    double first = solo_bytes(solo);

    printf("\n%-12s %10s %9s\n", "short jobs", "pods bound", "heap MiB");
    printf("%-12d %10d %9.2f\n", 0, 0, first / MIB);
    for (int done = 0, next = 1000; done < SHORT_JOBS; next *= 10) {
        for (; done < next; done += JOBS_AT_ONCE)
            run_jobs(solo, done);
        world_run(solo->world, 10 * MINUTE);
        last = solo_bytes(solo);
        pods = live_metrics(solo->live)->counters[COUNT_BINDS];
        printf("%-12d %10" PRIu64 " %9.2f\n", done, pods, last / MIB);
    }
    solo_destroy(solo);
    return pods == SHORT_JOBS / FORM_COUNT * (2 * FORM_COUNT - 1) &&
           last <= first * (100 + GROWTH_MAX_PERCENT) / 100;
}

int main(void)
{
    printf("One replica against the API server in memory.\n\n");

    bool quiet = stays_quiet();
    bool small = stays_small();

    return quiet && small ? EXIT_SUCCESS : EXIT_FAILURE;
}
