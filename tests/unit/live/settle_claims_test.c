/* Settling claims under the faults that a real server cannot be made to show. */
#include "support/unit.h"

#include "base/alloc.h"
#include "base/json.h"
#include "base/timestamp.h"
#include "support/scene.h"

#define CLAIMS "persistentvolumeclaims"
#define VOLUMES "persistentvolumes"
#define WRITE_OF_VOLUME "PATCH " VOLUMES " v"

/* A gang of two whose first pod has the claim "c", for which there is the volume "v". */
static struct scene *gang_with_a_claim(void)
{
    struct scene *scene = scene_create(NULL);
    struct server *server = scene->rig->server;
    struct arena *arena = scene->rig->world->arena;

    scene_add_nodes(scene, 2);
    scene_add_gang(scene, "g", 2, REPLICA_SET);
    scene_patch(scene, "pods", "g-0",
                "{'spec':{'volumes':[{'name':'d','persistentVolumeClaim':{'claimName':'c'}}]}}");
    server_put(
        server, "storageclasses.storage.k8s.io",
        tree_of(arena, "{'metadata':{'name':'s'},'volumeBindingMode':'WaitForFirstConsumer'}"));
    server_put(server, VOLUMES,
               tree_of(arena, "{'metadata':{'name':'v'},'spec':{'storageClassName':'s'}}"));
    server_put(server, CLAIMS,
               tree_of(arena, "{'metadata':{'namespace':'default','name':'c'},"
                              "'spec':{'storageClassName':'s'}}"));
    return scene;
}

static const struct json *volume_of(struct scene *scene)
{
    return server_get(scene->rig->server, VOLUMES, "", "v");
}

static void bind_claim(struct scene *scene)
{
    scene_patch(scene, CLAIMS, "c",
                "{'metadata':{'annotations':{'pv.kubernetes.io/bind-completed':'yes'}},"
                "'spec':{'volumeName':'v'}}");
    scene_run(scene, 5 * SECOND);
}

static void test_the_write_lands_whatever_befalls_it(void **state)
{
    static const struct mishap mishaps[] = {
        {.kind = MISHAP_REFUSED, .status = 409},
        {.kind = MISHAP_REFUSED, .status = 429},
        {.kind = MISHAP_FAILED_AFTER, .status = 500},
        {.kind = MISHAP_REQUEST_LOST},
        {.kind = MISHAP_REPLY_LOST},
        {.kind = MISHAP_REPEATED},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(mishaps); i++) {
        struct scene *scene = gang_with_a_claim();

        scene_spoil(scene, WRITE_OF_VOLUME, 1, mishaps[i]);
        scene_start(scene);
        scene_run(scene, MINUTE);
        assert_int_equal(scene->mishaps, 0);
        assert_string_equal(json_string(json_at(volume_of(scene), "spec.claimRef.name")), "c");
        assert_int_equal(scene_count_bound(scene), 0);
        bind_claim(scene);
        assert_int_equal(scene_count_bound(scene), 2);
        assert_int_equal(scene_count_logged(scene, "gave up a placement"), 0);
        scene_destroy(scene);
    }
}

static void test_a_refused_write_ends_the_attempt(void **state)
{
    struct scene *scene = gang_with_a_claim();

    (void)state;
    scene_spoil(scene, WRITE_OF_VOLUME, 1, (struct mishap){.kind = MISHAP_REFUSED, .status = 403});
    scene_start(scene);
    scene_run(scene, 20 * SECOND);
    assert_int_equal(scene_count_logged(scene, "gave up a placement"), 1);
    assert_null(json_at(volume_of(scene), "spec.claimRef"));
    assert_int_equal(scene_count_bound(scene), 0);
    scene_destroy(scene);
}

static void test_a_volume_that_another_claim_gets_ends_the_attempt(void **state)
{
    struct scene *scene = gang_with_a_claim();

    (void)state;
    scene_start(scene);
    scene_run(scene, 20 * SECOND);
    server_patch(scene->rig->server, VOLUMES, volume_of(scene),
                 tree_of(scene->rig->world->arena, "{'spec':{'claimRef':{'name':'other'}}}"));
    scene_run(scene, 5 * SECOND);
    assert_true(scene_count_logged(scene, "the claim c did not get the volume v") > 0);
    assert_int_equal(scene_count_bound(scene), 0);
    scene_destroy(scene);
}

static void test_the_deadline_frees_the_room_and_keeps_the_volume(void **state)
{
    struct scene *scene = gang_with_a_claim();

    (void)state;
    scene_start(scene);
    scene_run(scene, MINUTE);
    scene_add_gang(scene, "later", 2, REPLICA_SET);
    scene_run(scene, 8 * MINUTE);
    assert_int_equal(scene_count_bound(scene), 0);
    scene_run(scene, 2 * MINUTE);
    assert_true(scene_count_logged(scene, "timed out waiting for its claims") > 0);
    assert_non_null(json_at(scene_get(scene, "pods", "later-1"), "spec.nodeName"));
    assert_int_equal(count_occurrences(&scene->writes, WRITE_OF_VOLUME), 1);
    scene_destroy(scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_write_lands_whatever_befalls_it),
        cmocka_unit_test(test_a_refused_write_ends_the_attempt),
        cmocka_unit_test(test_a_volume_that_another_claim_gets_ends_the_attempt),
        cmocka_unit_test(test_the_deadline_frees_the_room_and_keeps_the_volume),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
