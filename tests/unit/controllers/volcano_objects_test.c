/* What is made for Volcano's users besides a Job's life: plugins, claims, and groups for plain
 * pods. */
#include "support/unit.h"

#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/json.h"
#include "base/timestamp.h"
#include "support/stock.h"
#include "support/volcano_scene.h"

#define MASTER_AND_WORKERS "'tasks':[" TASK("master", 1, "") "," TASK("worker", 2, "") "]"
#define MAIN "spec.containers.0."
#define QUEUES "queues.scheduling.volcano.sh"

struct row {
    const char *resource, *name, *path, *want;
};

static void check_job(const char *spec, const struct row *rows, size_t count)
{
    struct scene *scene = volcano_scene(0);

    volcano_submit(scene, spec);
    for (size_t i = 0; i < count; i++) {
        expect_text(rows[i].path,
                    volcano_field(scene, rows[i].resource, rows[i].name, rows[i].path),
                    rows[i].want);
    }
    scene_destroy(scene);
}

static void test_env_and_svc(void **state)
{
    static const struct row rows[] = {
        {"pods", "j-a-b-1", MAIN "env.1", "{'name':'VC_TASK_INDEX','value':'1'}"},
        {"pods", "j-a-b-1", MAIN "env.2",
         "{'name':'VC_A_B_HOSTS','valueFrom':{'configMapKeyRef':{'name':'j-svc',"
         "'key':'VC_A_B_HOSTS'}}}"},
        {"pods", "j-a-b-1", MAIN "volumeMounts", "[{'name':'j-svc','mountPath':'/etc/volcano'}]"},
        {"pods", "j-a-b-1", "spec.hostname", "'j-a-b-1'"},
        {"pods", "j-a-b-1", "spec.subdomain", "'j'"},
        {"configmaps", "j-svc", "data",
         "{'a_b.host':'j-a-b-0.j\\nj-a-b-1.j','VC_A_B_HOSTS':'j-a-b-0.j,j-a-b-1.j',"
         "'VC_A_B_NUM':'2'}"},
        {"services", "j", "spec",
         "{'clusterIP':'None','selector':{'volcano.sh/job-name':'j',"
         "'volcano.sh/job-namespace':'default'},'publishNotReadyAddresses':true}"},
        {"networkpolicies.networking.k8s.io", "j", "spec.ingress.0.from",
         "[{'podSelector':{'matchLabels':{'volcano.sh/job-name':'j',"
         "'volcano.sh/job-namespace':'default'}}}]"},
        {VOLCANO_JOBS, "j", "status.controlledResources.plugin-svc", "'svc'"},
    };

    (void)state;
    check_job("'plugins':{'env':[],'svc':['--publish-not-ready-addresses']},"
              "'tasks':[" TASK("a-b", 2, "") "]",
              rows, ARRAY_LEN(rows));
}

static void test_pytorch(void **state)
{
    static const struct row rows[] = {
        {"pods", "j-worker-1", MAIN "env",
         "[{'name':'MASTER_ADDR','value':'j-master-0.j'},{'name':'MASTER_PORT','value':'99'},"
         "{'name':'WORLD_SIZE','value':'3'},{'name':'RANK','value':'2'}]"},
        {"pods", "j-master-0", MAIN "env.3", "{'name':'RANK','value':'0'}"},
        {"pods", "j-master-0", MAIN "ports", "[{'name':'pytorchjob-port','containerPort':99}]"},
        {"pods", "j-master-0", "spec.initContainers", ""},
        {"pods", "j-worker-0", "spec.initContainers.0.command.4", "'j-master-0.j'"},
        {"networkpolicies.networking.k8s.io", "j", "spec", ""},
    };

    (void)state;
    check_job("'plugins':{'pytorch':['--port','99','-wait-master-enabled=true'],'svc':["
              "'--inject-hosts-env=false','--disable-network-policy']}," MASTER_AND_WORKERS,
              rows, ARRAY_LEN(rows));
}

static void test_mpi_and_ssh(void **state)
{
    static const struct row rows[] = {
        {"pods", "j-master-0", MAIN "env.4",
         "{'name':'MPI_HOST','value':'j-worker-0.j,j-worker-1.j'}"},
        {"pods", "j-worker-0", MAIN "env.4", ""},
        {"pods", "j-worker-0", MAIN "ports", "[{'name':'mpijob-port','containerPort':22}]"},
        {"pods", "j-worker-0", MAIN "volumeMounts.1",
         "{'name':'j-ssh','mountPath':'/home/u/.ssh','subPath':'.ssh'}"},
        {"pods", "j-worker-0", "spec.volumes.1.secret.defaultMode", "420"},
        {"secrets", "j-ssh", "data.id_rsa", "'YWJj'"},
        {"secrets", "j-ssh", "data.authorized_keys", "'ZGVm'"},
    };

    (void)state;
    check_job("'plugins':{'mpi':[],'ssh':['--ssh-key-file-path=/home/u/.ssh',"
              "'--ssh-private-key=abc','--ssh-public-key=def']}," MASTER_AND_WORKERS,
              rows, ARRAY_LEN(rows));
}

static void test_tensorflow(void **state)
{
    static const struct row rows[] = {
        {"pods", "j-master-0", MAIN "env.4.value",
         "'{\\'cluster\\':{\\'worker\\':[\\'j-worker-0.j:2222\\',\\'j-worker-1.j:2222\\'],"
         "\\'chief\\':[\\'j-master-0.j:2222\\']},\\'task\\':{\\'type\\':\\'chief\\',"
         "\\'index\\':0}}'"},
    };

    (void)state;
    check_job("'plugins':{'tensorflow':['--chief=master']}," MASTER_AND_WORKERS, rows,
              ARRAY_LEN(rows));
}

static void test_ray(void **state)
{
    static const struct row rows[] = {
        {"pods", "j-master-0", MAIN "command",
         "['sh','-c','ray start --head --block --dashboard-host=0.0.0.0 --port=99 "
         "--dashboard-port=8265 --ray-client-server-port=10001']"},
        {"pods", "j-master-0", MAIN "ports",
         "[{'name':'gcs','containerPort':99},{'name':'dashboard','containerPort':8265},"
         "{'name':'client-server','containerPort':10001}]"},
        {"pods", "j-worker-1", MAIN "command.2", "'ray start --block --address=j-master-0.j:99'"},
        {"pods", "j-worker-1", MAIN "ports", ""},
        {"services", "j", "spec.clusterIP", "'None'"},
        {"services", "j-head-svc", "spec",
         "{'selector':{'volcano.sh/job-name':'j','volcano.sh/job-namespace':'default',"
         "'volcano.sh/task-spec':'master'},'ports':[{'name':'gcs','port':99},"
         "{'name':'dashboard','port':8265},{'name':'client-server','port':10001}]}"},
    };
    static const struct row of_other_containers[] = {{"pods", "j-master-0", MAIN "command", ""}};

    (void)state;
    check_job("'plugins':{'ray':['--head=master','--headContainer=main','--workerContainer=main',"
              "'--port=99']}," MASTER_AND_WORKERS,
              rows, ARRAY_LEN(rows));
    check_job("'plugins':{'ray':['--head=master']}," MASTER_AND_WORKERS, of_other_containers, 1);
}

static void test_hcclrank(void **state)
{
#define RANK "metadata.annotations.hccl/rankIndex"
    static const struct row rows[] = {
        {"pods", "j-master-0", RANK, "'0'"}, {"pods", "j-w-1", RANK, "'2'"},
        {"pods", "j-other-0", RANK, ""},     {"pods", "j-env-0", RANK, "'7'"},
        {"pods", "j-own-0", RANK, "'8'"},
    };

    (void)state;
    check_job("'plugins':{'hcclrank':['--worker=w']},'tasks':["
              "{'name':'master','replicas':1,'template':{'spec':{}}},"
              "{'name':'w','replicas':2,'template':{'spec':{}}},"
              "{'name':'other','replicas':1,'template':{'spec':{}}},"
              "{'name':'env','replicas':1,'template':{'spec':{"
              "'containers':[{'env':[{'name':'RANK','value':'7'}]}]}}},"
              "{'name':'own','replicas':1,'template':{'spec':{},"
              "'metadata':{'annotations':{'hccl/rankIndex':'8'}}}}]",
              rows, ARRAY_LEN(rows));
}

static void test_a_job_takes_over_what_its_namesake_left(void **state)
{
    struct scene *scene = volcano_scene(0);

    (void)state;
    volcano_submit(scene, "'plugins':{'svc':[],'ssh':[]},'tasks':[" TASK("w", 1, "") "]");

    const char *key = volcano_field(scene, "secrets", "j-ssh", "data.id_rsa");
    const struct json *old_pod = scene_get(scene, "pods", "j-w-0");
    const char *old_group = json_string(
        json_get(json_at(old_pod, "metadata.annotations"), "scheduling.k8s.io/group-name"));

    server_remove(scene->rig->server, VOLCANO_JOBS, scene_get(scene, VOLCANO_JOBS, "j"));
    volcano_submit(scene, "'plugins':{'svc':[],'ssh':[]},'tasks':[" TASK("w", 2, "") "]");
    server_remove(scene->rig->server, "pods", old_pod);
    server_remove(scene->rig->server, VOLCANO_POD_GROUPS,
                  scene_get(scene, VOLCANO_POD_GROUPS, old_group));
    server_remove(scene->rig->server, "services", scene_get(scene, "services", "j"));
    scene_add_nodes(scene, 2);
    volcano_settle(scene);

    const char *uid = volcano_field(scene, VOLCANO_JOBS, "j", "metadata.uid");

    assert_string_equal(volcano_summary(scene), "Running/0 j-w-0:Running j-w-1:Running");
    assert_string_equal(volcano_field(scene, "secrets", "j-ssh", "metadata.ownerReferences.0.uid"),
                        uid);
    assert_string_equal(volcano_field(scene, "services", "j", "metadata.ownerReferences.0.uid"),
                        uid);
    assert_true(strlen(key) > 1000);
    assert_string_equal(volcano_field(scene, "secrets", "j-ssh", "data.id_rsa"), key);
    assert_string_equal(volcano_field(scene, "configmaps", "j-svc", "data.VC_W_NUM"), "'2'");
    scene_destroy(scene);
}

static void test_volumes(void **state)
{
    struct scene *scene = volcano_scene(0);

    (void)state;
    volcano_submit(scene, "'volumes':[{'mountPath':'/a','volumeClaimName':'x'},{'mountPath':'/b',"
                          "'volumeClaim':{'storageClassName':'fast'}},{'mountPath':'/c',"
                          "'volumeClaimName':'x'}],'tasks':[" TASK("w", 1, "") "]");

    const char *quoted = volcano_field(scene, VOLCANO_JOBS, "j", "spec.volumes.1.volumeClaimName");
    const char *name = arena_strndup(scene->rig->world->arena, quoted + 1, strlen(quoted) - 2);

    assert_int_equal(strlen(name), strlen("j-pvc-") + 12);
    assert_string_equal(volcano_field(scene, "persistentvolumeclaims", name, "spec"),
                        "{'storageClassName':'fast'}");
    assert_string_equal(
        volcano_field(scene, "pods", "j-w-0", "spec.volumes.1.persistentVolumeClaim.claimName"),
        quoted);
    assert_string_equal(volcano_field(scene, "pods", "j-w-0", "spec.volumes.2"), "");
    assert_string_equal(volcano_field(scene, "pods", "j-w-0", MAIN "volumeMounts.2"),
                        "{'name':'volcano-volume-0','mountPath':'/c'}");
    scene_destroy(scene);
}

static void put_plain_pod(struct scene *scene, const char *name, const char *metadata)
{
    server_put(scene->rig->server, "pods",
               tree_of(scene->rig->world->arena,
                       "{'metadata':{'namespace':'default','name':'%s',%s},'spec':" GPU_POD
                       ",'schedulerName':'volcano'},'status':{'phase':'Pending'}}",
                       name, metadata));
}

static void test_the_pods_of_one_controller_get_one_group(void **state)
{
    struct scene *scene = volcano_scene(2);
    struct arena *arena = scene->rig->world->arena;
    const struct json *set =
        server_put(scene->rig->server, "replicasets.apps",
                   tree_of(arena, "{'metadata':{'namespace':'default','name':'s','annotations':{"
                                  "'scheduling.volcano.sh/group-min-member':'3'}},"
                                  "'spec':{'template':{'spec':{'schedulerName':'volcano'}}}}"));
    const char *group = arena_printf(arena, "podgroup-%s", tree_text(set, "metadata.uid"));
    const char *owner = arena_printf(arena,
                                     "'ownerReferences':[{'apiVersion':'apps/v1','kind':"
                                     "'ReplicaSet','name':'s','uid':'%s','controller':true}]",
                                     tree_text(set, "metadata.uid"));

    (void)state;
    put_plain_pod(scene, "s-0", owner);
    put_plain_pod(scene, "s-1", owner);
    volcano_settle(scene);
    assert_int_equal(scene_count_bound(scene), 0);
    assert_string_equal(volcano_field(scene, VOLCANO_POD_GROUPS, group, "spec.minMember"), "3");
    assert_string_equal(
        json_string(json_get(json_at(scene_get(scene, "pods", "s-1"), "metadata.annotations"),
                             "scheduling.k8s.io/group-name")),
        group);
    scene_patch(scene, "replicasets.apps", "s",
                "{'metadata':{'annotations':{'scheduling.volcano.sh/group-min-member':'2'}}}");
    volcano_settle(scene);
    assert_int_equal(scene_count_bound(scene), 2);

    /* Once its pods have gone it holds no room, and it goes when no more are wanted. */
    server_remove(scene->rig->server, "pods", scene_get(scene, "pods", "s-0"));
    server_remove(scene->rig->server, "pods", scene_get(scene, "pods", "s-1"));
    scene_add_gang(scene, "next", 2, NO_OWNER);
    volcano_settle(scene);
    assert_int_equal(scene_count_bound(scene), 2);
    assert_non_null(scene_get(scene, VOLCANO_POD_GROUPS, group));
    scene_patch(scene, "replicasets.apps", "s", "{'spec':{'replicas':0}}");
    volcano_settle(scene);
    assert_null(scene_get(scene, VOLCANO_POD_GROUPS, group));
    scene_destroy(scene);
}

static void test_a_bare_pod_owns_its_group(void **state)
{
    struct scene *scene = volcano_scene(1);

    (void)state;
    put_plain_pod(scene, "p", "'annotations':{'scheduling.volcano.sh/queue-name':'default'}");
    volcano_settle(scene);

    const char *group = arena_printf(scene->rig->world->arena, "podgroup-%s",
                                     tree_text(scene_get(scene, "pods", "p"), "metadata.uid"));

    assert_int_equal(scene_count_bound(scene), 1);
    assert_string_equal(
        volcano_field(scene, VOLCANO_POD_GROUPS, group, "metadata.ownerReferences.0.kind"),
        "'Pod'");
    assert_string_equal(volcano_field(scene, VOLCANO_POD_GROUPS, group, "spec.queue"), "'default'");
    scene_destroy(scene);
}

static void test_a_shared_gpu_is_refused(void **state)
{
#define SHARING(resource) "'containers':[{'resources':{'limits':{'volcano.sh/" resource "':1}}}]"
    struct scene *scene = volcano_scene(1);

    (void)state;
    server_put(scene->rig->server, "pods",
               tree_of(scene->rig->world->arena,
                       "{'metadata':{'namespace':'default','name':'p'},'spec':{"
                       "'schedulerName':'volcano',%s},'status':{'phase':'Pending'}}",
                       SHARING("gpu-memory")));
    volcano_submit(scene,
                   "'tasks':[{'replicas':1,'template':{'spec':{" SHARING("vgpu-number") "}}}]");
    assert_string_equal(volcano_summary(scene), "Failed/0 p:Pending");
    expect_part("Job", volcano_field(scene, VOLCANO_JOBS, "j", "status.state.message"),
                "it asks for volcano.sh/vgpu-number");
    expect_part("pod", volcano_field(scene, "pods", "p", "status.conditions"),
                "it asks for volcano.sh/gpu-memory");
    scene_destroy(scene);
}

static const char *command_queue(struct scene *scene, const char *action)
{
    struct server *server = scene->rig->server;

    server_put(server, VOLCANO_COMMANDS,
               tree_of(scene->rig->world->arena,
                       "{'metadata':{'namespace':'default','name':'c'},'action':'%s','target':{"
                       "'apiVersion':'scheduling.volcano.sh/v1beta1','kind':'Queue','name':'q'}}",
                       action));
    scene_run(scene, 40 * SECOND);
    assert_null(scene_get(scene, VOLCANO_COMMANDS, "c"));
    return tree_text(server_get(server, QUEUES, "", "q"), "status.state");
}

static void test_commands_close_and_open_a_queue(void **state)
{
    struct scene *scene = volcano_scene(0);

    (void)state;
    assert_string_equal(command_queue(scene, "CloseQueue"), "");
    server_put(scene->rig->server, QUEUES,
               tree_of(scene->rig->world->arena, "{'metadata':{'name':'q'}}"));
    assert_string_equal(command_queue(scene, "CloseQueue"), "Closed");
    assert_string_equal(command_queue(scene, "OpenQueue"), "Open");
    scene_destroy(scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_env_and_svc),
        cmocka_unit_test(test_pytorch),
        cmocka_unit_test(test_mpi_and_ssh),
        cmocka_unit_test(test_tensorflow),
        cmocka_unit_test(test_ray),
        cmocka_unit_test(test_hcclrank),
        cmocka_unit_test(test_a_job_takes_over_what_its_namesake_left),
        cmocka_unit_test(test_volumes),
        cmocka_unit_test(test_the_pods_of_one_controller_get_one_group),
        cmocka_unit_test(test_a_bare_pod_owns_its_group),
        cmocka_unit_test(test_a_shared_gpu_is_refused),
        cmocka_unit_test(test_commands_close_and_open_a_queue),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
