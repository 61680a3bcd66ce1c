/* An operator's decrees, and the leader's profile, on the server in memory. */
#include "support/unit.h"

#include <string.h>

#include "api/take_over.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/error.h"
#include "base/json.h"
#include "base/json_writer.h"
#include "base/timestamp.h"
#include "live/stored/decree_format.h"
#include "live/stored/profile.h"
#include "support/scene.h"
#include "support/stock.h"

#define GROUPS "podgroups.scheduling.volcano.sh"

static struct arena *arena_of(struct scene *scene)
{
    return scene->rig->world->arena;
}

static const struct json *own(struct scene *scene, const char *name)
{
    return server_get(scene->rig->server, "configmaps", scene->options.namespace, name);
}

static const char *text_at(const struct json *object, const char *path)
{
    return json_string(json_at(object, path));
}

/* Makes this the only decree, about the gang `name` and its first pod. */
static void give(struct scene *scene, const char *name, struct decree decree)
{
    struct arena *arena = arena_of(scene);
    const char *pod =
        text_at(scene_get(scene, "pods", arena_printf(arena, "%s-0", name)), "metadata.uid");
    struct buffer text = {0};
    struct json_writer json = {.out = &text};
    struct error err;

    decree.gang = arena_printf(arena, "volcano/default/%s#%s", name,
                               text_at(scene_get(scene, GROUPS, name), "metadata.uid"));
    decree.note = "by ann";
    decree.pods = &pod;
    decree.pod_count = decree.kind != DECREE_EXTEND;
    json_open_object(&json, NULL);
    json_open_object(&json, "metadata");
    json_write_string(&json, "name", DECREES_CONFIG_MAP);
    json_write_string(&json, "namespace", scene->options.namespace);
    json_close_object(&json);
    json_open_object(&json, "data");
    json_write_string(&json, decree_entry_name(arena, &decree), decree_entry_text(arena, &decree));
    json_write_string(&json, "newer", "{\"version\":2}");
    json_close_object(&json);
    json_close_object(&json);
    server_put(scene->rig->server, "configmaps",
               json_parse(arena, buffer_text(&text), text.length, &err));
    buffer_free(&text);
}

static const struct json *condition_of(struct scene *scene, const char *pod)
{
    return json_first(json_at(scene_get(scene, "pods", pod), "status.conditions"));
}

static void test_a_held_gang_waits_under_any_name_until_it_is_released(void **state)
{
    struct scene *scene = scene_create(NULL);

    (void)state;
    scene_add_nodes(scene, 2);
    scene_add_gang(scene, "a", 1, REPLICA_SET);
    give(scene, "a", (struct decree){.kind = DECREE_HOLD});
    scene_start(scene);
    scene_run(scene, 20 * MINUTE);
    assert_int_equal(scene_count_bound(scene), 0);
    assert_string_equal(text_at(condition_of(scene, "a-0"), "reason"), "Held");
    assert_string_equal(text_at(condition_of(scene, "a-0"), "message"), "it is held by ann");
    assert_int_equal(scene_count_logged(scene, "from a newer Muster"), 1);

    scene_patch(scene, "pods", "a-0",
                "{'metadata':{'annotations':{'scheduling.k8s.io/group-name':null}}}");
    scene_run(scene, MINUTE);
    assert_int_equal(scene_count_bound(scene), 0);

    server_remove(scene->rig->server, "configmaps", own(scene, DECREES_CONFIG_MAP));
    scene_run(scene, SECOND);
    assert_int_equal(scene_count_bound(scene), 1);
    scene_destroy(scene);
}

static void test_a_requeue_stops_one_run_and_is_then_removed(void **state)
{
    struct scene *scene = scene_create(NULL);

    (void)state;
    scene_add_nodes(scene, 2);
    scene_add_gang(scene, "a", 2, REPLICA_SET);
    scene_start(scene);
    scene_run(scene, 10 * SECOND);
    assert_int_equal(scene_count_bound(scene), 2);
    give(scene, "a", (struct decree){.kind = DECREE_REQUEUE});
    scene_run(scene, 10 * SECOND);
    assert_int_equal(scene_count_bound(scene), 0);

    for (int i = 0; i < 2; i++) {
        const struct json *pod = scene_get(scene, "pods", i ? "a-1" : "a-0");

        if (pod)
            server_remove(scene->rig->server, "pods", pod);
    }
    scene_add_gang(scene, "a", 2, REPLICA_SET);
    scene_run(scene, 20 * MINUTE);
    assert_int_equal(scene_count_bound(scene), 2);
    assert_int_equal(scene_count_logged(scene, "released a gang"), 1);
    assert_int_not_equal(scene_count_logged(scene, "it was requeued by ann"), 0);
    assert_string_equal(
        tree_print(arena_of(scene), json_get(own(scene, DECREES_CONFIG_MAP), "data")),
        "{\"newer\":\"{\\\"version\\\":2}\"}");
    scene_destroy(scene);
}

static void test_a_requeue_deletes_no_pod_that_would_not_come_back(void **state)
{
    struct scene *scene = scene_create(NULL);

    (void)state;
    scene_add_nodes(scene, 2);
    scene_add_gang(scene, "a", 2, NO_OWNER);
    scene_start(scene);
    scene_run(scene, 10 * SECOND);
    give(scene, "a", (struct decree){.kind = DECREE_REQUEUE});
    scene_run(scene, MINUTE);
    assert_int_equal(scene_count_bound(scene), 2);
    assert_int_equal(scene_count_logged(scene, "released a gang"), 0);
    scene_destroy(scene);
}

static void test_an_extension_outlasts_the_leader_and_the_owners_edit(void **state)
{
    struct scene *first = scene_create(NULL);
    struct scene *second = scene_create(first);

    (void)state;
    scene_add_nodes(first, 1);
    scene_add_gang(first, "a", 1, REPLICA_SET);
    scene_patch(first, GROUPS, "a", "{'metadata':{'annotations':{'muster.dev/time-limit':'10m'}}}");
    scene_start(first);
    scene_run(first, 9 * MINUTE + 30 * SECOND);
    assert_int_equal(scene_count_logged(first, "near its time limit"), 1);
    give(first, "a", (struct decree){.kind = DECREE_EXTEND, .limit = 25 * MINUTE});
    scene_patch(first, GROUPS, "a", "{'metadata':{'annotations':{'muster.dev/time-limit':'1m'}}}");
    scene_run(first, 14 * MINUTE);
    assert_int_equal(scene_count_logged(first, "near its time limit"), 2);
    scene_leave(first);
    scene_start(second);
    scene_run(second, MINUTE);
    assert_int_equal(scene_count_bound(second), 1);
    scene_run(second, MINUTE);
    assert_int_equal(scene_count_bound(second), 0);
    assert_int_not_equal(scene_count_logged(second, "past its time limit of 25m"), 0);
    scene_destroy(second);
}

static void test_a_leader_that_may_not_read_decrees_still_schedules(void **state)
{
    struct scene *scene = scene_create(NULL);

    (void)state;
    scene_add_nodes(scene, 1);
    scene_add_gang(scene, "a", 1, REPLICA_SET);
    scene_spoil(scene, "GET configmaps \n", 1000,
                (struct mishap){.kind = MISHAP_REFUSED, .status = 403});
    scene_start(scene);
    scene_run(scene, 5 * SECOND);
    assert_int_equal(scene_count_bound(scene), 1);
    assert_int_not_equal(scene_count_logged(scene, "configmaps"), 0);
    scene_destroy(scene);
}

static void test_damaged_entries_are_named(void **state)
{
    static const char *const cases[][2] = {
        {"{'e':'{'}", "line 1"},
        {"{'e':7}", "the entry e of the ConfigMap muster-decrees"},
        {"{'e':'{}'}", "no version"},
        {"{'e':'{\\'version\\':1,\\'decree\\':\\'halt\\'}'}", "not hold, requeue or extend"},
        {"{'e':'{\\'version\\':1,\\'decree\\':\\'hold\\'}'}", "names no gang"},
        {"{'e':'{\\'version\\':1,\\'decree\\':\\'extend\\',\\'gang\\':\\'g\\'}'}", "its limit"},
        {"{'e':'{\\'version\\':1,\\'decree\\':\\'hold\\',\\'gang\\':\\'g\\',\\'pods\\':[1]}'}",
         "UID"},
    };
    struct arena *arena = arena_create();

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct decree_book book = decree_book_read(arena, tree_of(arena, "%s", cases[i][0]));

        assert_int_equal(book.count, 0);
        assert_int_equal(book.fault_count, 1);
        expect_part(cases[i][0], book.faults[0], cases[i][1]);
    }
    arena_destroy(arena);
}

static void test_the_leader_publishes_what_it_runs_with(void **state)
{
    static const char *const names[] = {"one", "two"};
    struct scene *scene = scene_create(NULL);
    struct profile profile = {0};
    struct error err;

    (void)state;
    scene->options.scheduler_names = names;
    scene->options.scheduler_name_count = ARRAY_LEN(names);
    scene->options.take_over = TAKE_OVER_VOLCANO;
    scene_start(scene);
    scene_run(scene, 5 * SECOND);
    scene->config.text = "paused: true";
    live_configure(scene->live, &scene->config);
    scene_run(scene, SECOND);
    assert_int_equal(profile_read(arena_of(scene), json_get(own(scene, PROFILE_CONFIG_MAP), "data"),
                                  &profile, &err),
                     0);
    assert_int_equal(profile.scheduler_name_count, 2);
    assert_string_equal(profile.scheduler_names[1], "two");
    assert_int_equal(profile.take_over, TAKE_OVER_VOLCANO);
    assert_int_equal(profile.in_force, TAKE_OVER_VOLCANO);
    assert_string_equal(profile.config, "paused: true");
    scene_destroy(scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_held_gang_waits_under_any_name_until_it_is_released),
        cmocka_unit_test(test_a_requeue_stops_one_run_and_is_then_removed),
        cmocka_unit_test(test_a_requeue_deletes_no_pod_that_would_not_come_back),
        cmocka_unit_test(test_an_extension_outlasts_the_leader_and_the_owners_edit),
        cmocka_unit_test(test_a_leader_that_may_not_read_decrees_still_schedules),
        cmocka_unit_test(test_damaged_entries_are_named),
        cmocka_unit_test(test_the_leader_publishes_what_it_runs_with),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
