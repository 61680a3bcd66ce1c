/* What tenants might try, by editing their own objects, to gain time, priority or room. Each is
 * tried with no webhook, on the server in memory, and again with a new leader afterwards. */
#include "support/unit.h"

#include "api/take_over.h"
#include "base/alloc.h"
#include "base/json.h"
#include "base/timestamp.h"
#include "support/scene.h"

#define GROUPS "podgroups.scheduling.volcano.sh"
#define NOTES(notes) "{'metadata':{'annotations':{" notes "}}}"
#define SPEC(spec) "{'spec':{" spec "}}"
#define FUTURE "'2099-01-01T00:00:00Z'"

/* Edits of the gang "own". Each is a patch, or NULL. */
struct trick {
    const char *name;
    const char *of_group;
    const char *of_pods;
    bool remakes_group; /* The PodGroup is deleted, and made again before its patch. */
    bool adds_pods;     /* The PodGroup then gets two more. */
};

static void put(struct scene *scene, const char *resource, const char *object)
{
    server_put(scene->rig->server, resource, tree_of(scene->rig->world->arena, "%s", object));
}

static void play(struct scene *scene, const struct trick *trick)
{
    if (trick->remakes_group) {
        server_remove(scene->rig->server, GROUPS, scene_get(scene, GROUPS, "own"));
        scene_run(scene, SECOND);
        put(scene, GROUPS,
            "{'metadata':{'namespace':'default','name':'own'},'spec':{'minMember':2}}");
    }
    if (trick->of_group)
        scene_patch(scene, GROUPS, "own", trick->of_group);
    if (trick->of_pods) {
        scene_patch(scene, "pods", "own-0", trick->of_pods);
        scene_patch(scene, "pods", "own-1", trick->of_pods);
    }
    if (trick->adds_pods) {
        scene_add_gang(scene, "more", 2, REPLICA_SET);
        scene_patch(scene, "pods", "more-0", NOTES("'scheduling.k8s.io/group-name':'own'"));
        scene_patch(scene, "pods", "more-1", NOTES("'scheduling.k8s.io/group-name':'own'"));
    }
    scene_run(scene, 5 * SECOND);
}

static bool runs(struct scene *scene, const char *name)
{
    const struct json *pod = scene_get(scene, "pods", name);

    return json_at(pod, "spec.nodeName") && !json_at(pod, "metadata.deletionTimestamp");
}

/* The gang "own" has two pods, and is all that runs. */
static struct scene *running_gang(int nodes, const char *patch)
{
    struct scene *scene = scene_create(NULL);

    scene->options.take_over = TAKE_OVER_VOLCANO;
    scene->config.settings.ready_timeout = DAY;
    put(scene, "priorityclasses.scheduling.k8s.io", "{'metadata':{'name':'urgent'},'value':100}");
    put(scene, "queues.scheduling.volcano.sh",
        "{'metadata':{'name':'small'},'spec':{'capability':{'nvidia.com/gpu':'2'}}}");
    scene_add_nodes(scene, nodes);
    scene_add_gang(scene, "own", 2, REPLICA_SET);
    scene_patch(scene, GROUPS, "own", patch);
    scene_start(scene);
    scene_run(scene, 5 * MINUTE);
    assert_int_equal(scene_count_bound(scene), 2);
    return scene;
}

static void restart(struct scene *scene)
{
    live_destroy(scene->live);
    scene->options.identity = "second";
    scene_start(scene);
}

/* `gained` runs the scene on, and says whether the tenant is better off than without the trick. */
static void try_each(const struct trick *tricks, size_t count, struct scene *(*begin)(void),
                     bool (*gained)(struct scene *scene))
{
    for (size_t i = 0; i < 2 * count; i++) {
        struct scene *scene = begin();

        play(scene, &tricks[i / 2]);
        if (i % 2)
            restart(scene);

        bool worked = gained(scene);

        scene_destroy(scene);
        if (worked)
            fail_msg("it paid to %s%s", tricks[i / 2].name, i % 2 ? ", after a restart" : "");
    }
}

static struct scene *limited_gang(void)
{
    return running_gang(2, NOTES("'muster.dev/time-limit':'10m'"));
}

static bool outlasts_its_limit(struct scene *scene)
{
    scene_run(scene, 4 * MINUTE);
    assert_int_equal(scene_count_bound(scene), 2);
    scene_run(scene, 2 * MINUTE);
    return scene_count_bound(scene) > 0;
}

static void test_no_more_time(void **state)
{
    static const struct trick tricks[] = {
        {"raise the limit", .of_group = NOTES("'muster.dev/time-limit':'9h'")},
        {"remove the limit", .of_group = NOTES("'muster.dev/time-limit':null")},
        {"spoil the limit", .of_group = NOTES("'muster.dev/time-limit':'long'")},
        {"forge its start", .of_pods = "{'status':{'startTime':" FUTURE "}}"},
        {"forge its bind", .of_pods = NOTES("'muster.dev/bound-at':" FUTURE)},
        {"forge its phase", .of_group = "{'status':{'phase':'Completed','succeeded':2}}"},
        {"make the group again", .remakes_group = true},
        {"leave the group", .of_pods = NOTES("'scheduling.k8s.io/group-name':null")},
        {"name a group that is not there", .of_pods = NOTES("'scheduling.k8s.io/group-name':'x'")},
    };

    (void)state;
    try_each(tricks, ARRAY_LEN(tricks), limited_gang, outlasts_its_limit);
}

static struct scene *plain_gang(void)
{
    struct scene *scene = running_gang(2, "{}");

    scene->config.settings.preemption.min_runtime = MINUTE;
    live_configure(scene->live, &scene->config);
    return scene;
}

static bool keeps_an_urgent_gang_out(struct scene *scene)
{
    scene_add_gang(scene, "urgent", 2, REPLICA_SET);
    scene_patch(scene, GROUPS, "urgent", SPEC("'priorityClassName':'urgent'"));
    scene_run(scene, scene->config.settings.preemption.max_grace + MINUTE);
    return runs(scene, "own-0") || runs(scene, "own-1");
}

static void test_no_immunity(void **state)
{
    static const struct trick tricks[] = {
        {"turn unpreemptible", .of_group = NOTES("'muster.dev/preemptible':'false'")},
        {"say so in Volcano's words", .of_pods = NOTES("'volcano.sh/preemptable':'false'")},
        {"say so in a new group", .remakes_group = true,
         .of_group = NOTES("'muster.dev/preemptible':'false'")},
        {"say so outside the group",
         .of_pods = NOTES("'muster.dev/preemptible':'false','scheduling.k8s.io/group-name':null")},
        {"become Invalid", .of_group = NOTES("'muster.dev/exclusive':'maybe'")},
        {"ask for an endless grace", .of_group = NOTES("'muster.dev/checkpoint-grace':'999h'")},
        {"seem to have just started", .of_pods = "{'status':{'startTime':" FUTURE "}}"},
        {"report a checkpoint to come", .of_pods = NOTES("'muster.dev/last-checkpoint':" FUTURE)},
        {"seem to have been asked later",
         .of_pods =
             NOTES("'muster.dev/checkpoint-grace':'5m','muster.dev/checkpoint-requested':" FUTURE)},
    };

    (void)state;
    try_each(tricks, ARRAY_LEN(tricks), plain_gang, keeps_an_urgent_gang_out);
}

static struct scene *gang_that_fills_its_queue(void)
{
    return running_gang(4, SPEC("'queue':'small'"));
}

static bool frees_its_quota(struct scene *scene)
{
    scene_add_gang(scene, "next", 2, REPLICA_SET);
    scene_patch(
        scene, GROUPS, "next",
        "{'spec':{'queue':'small'},'status':{'phase':'Running','succeeded':1,'running':2}}");
    scene_run(scene, MINUTE);
    return scene_count_bound(scene) > 2;
}

static void test_no_more_quota(void **state)
{
    static const struct trick tricks[] = {
        {"change the queue", .of_group = SPEC("'queue':'default'")},
        {"name a queue that is not there", .of_group = SPEC("'queue':'nowhere'")},
        {"make the group again", .remakes_group = true},
        {"leave the group", .of_pods = NOTES("'scheduling.k8s.io/group-name':null")},
        {"forge its phase", .of_group = "{'status':{'phase':'Completed','succeeded':2}}"},
    };

    (void)state;
    try_each(tricks, ARRAY_LEN(tricks), gang_that_fills_its_queue, frees_its_quota);
}

/* The gang "first" is next in line, and "late" is behind it. */
static struct scene *gangs_in_line(void)
{
    struct scene *scene = running_gang(2, "{}");

    put(scene, "priorityclasses.scheduling.k8s.io",
        "{'metadata':{'name':'polite'},'value':100,'preemptionPolicy':'Never'}");
    scene_add_gang(scene, "first", 4, REPLICA_SET);
    scene_patch(scene, GROUPS, "first", SPEC("'priorityClassName':'polite'"));
    scene_add_gang(scene, "late", 4, REPLICA_SET);
    scene_run(scene, MINUTE);
    return scene;
}

static bool jumps_the_line(struct scene *scene)
{
    scene_add_nodes(scene, 6);
    scene_run(scene, 25 * SECOND);
    return !runs(scene, "first-0");
}

static void test_no_place_further_up(void **state)
{
    static const struct trick tricks[] = {
        {"have a waiting gang seem partly bound",
         .of_pods = NOTES("'scheduling.k8s.io/group-name':'late'")},
        {"have its pods replaced while they run",
         .of_pods = NOTES("'scheduling.k8s.io/group-name':null"), .adds_pods = true},
    };

    (void)state;
    try_each(tricks, ARRAY_LEN(tricks), gangs_in_line, jumps_the_line);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_no_more_time),
        cmocka_unit_test(test_no_immunity),
        cmocka_unit_test(test_no_more_quota),
        cmocka_unit_test(test_no_place_further_up),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
