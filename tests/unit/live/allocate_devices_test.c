/* Allocating and freeing device claims under the faults that a real server is hard to make show. */
#include "support/unit.h"

#include "base/alloc.h"
#include "base/arena.h"
#include "base/json.h"
#include "base/timestamp.h"
#include "support/scene.h"

#define CLAIMS "resourceclaims.resource.k8s.io"
#define SLICES "resourceslices.resource.k8s.io"
#define FINALIZER_OF(name) "PATCH " CLAIMS " " name
#define STATUS_OF(name) "PATCH " CLAIMS "/status " name
#define COUNTER "'counters':{'memory':{'value':'1'}}"
#define CONSUMES "'consumesCounters':[{'counterSet':'s'," COUNTER "}]"
#define HAS(device)                                                                                \
    "{'status':{'allocation':{'devices':{'results':[{'request':'g','driver':'gpu.acme.com',"       \
    "'pool':'n0','device':'" device "'}]}}}}"

static const struct mishap lost = {.kind = MISHAP_REQUEST_LOST};

static void put(struct scene *scene, const char *resource, const char *text)
{
    server_put(scene->rig->server, resource, tree_of(scene->rig->world->arena, "%s", text));
}

static void add_slice(struct scene *scene)
{
    put(scene, SLICES,
        "{'metadata':{'name':'s'},'spec':{'driver':'gpu.acme.com','nodeName':'n0',"
        "'pool':{'name':'n0'},'sharedCounters':[{'name':'s'," COUNTER "}],"
        "'devices':[{'name':'a'},{'name':'b'," CONSUMES "},{'name':'c'},"
        "{'name':'part-of-b'," CONSUMES "}]}}");
}

static void remove_slice(struct scene *scene)
{
    server_remove(scene->rig->server, SLICES, server_get(scene->rig->server, SLICES, "", "s"));
}

static void add_claim(struct scene *scene, const char *name)
{
    put(scene, CLAIMS,
        arena_printf(scene->rig->world->arena,
                     "{'metadata':{'namespace':'default','name':'%s'},'spec':{'devices':{"
                     "'requests':[{'name':'g','exactly':{'deviceClassName':'gpu'}}]}}}",
                     name));
}

static void add_user(struct scene *scene, const char *pod, const char *claim)
{
    scene_patch(scene, "pods", pod,
                arena_printf(scene->rig->world->arena,
                             "{'spec':{'containers':[],"
                             "'resourceClaims':[{'name':'c','resourceClaimName':'%s'}]}}",
                             claim));
}

/* One node with the devices a, b and c, and a gang of two whose pods have the claims c0 and c1. */
static struct scene *gang_with_claims(void)
{
    struct scene *scene = scene_create(NULL);

    scene_add_nodes(scene, 1);
    scene_add_gang(scene, "g", 2, REPLICA_SET);
    put(scene, "deviceclasses.resource.k8s.io", "{'metadata':{'name':'gpu'},'spec':{}}");
    add_slice(scene);
    add_claim(scene, "c0");
    add_claim(scene, "c1");
    add_user(scene, "g-0", "c0");
    add_user(scene, "g-1", "c1");
    return scene;
}

/* Returns the name of the claim's device, or "". */
static const char *device_of(struct scene *scene, const char *name)
{
    const struct json *claim = scene_get(scene, CLAIMS, name);
    const struct json *result = json_first(json_at(claim, "status.allocation.devices.results"));

    assert_int_equal(json_count(json_at(claim, "status.reservedFor")), result != NULL);
    return result ? json_string(json_get(result, "device")) : "";
}

static void expect_running(struct scene *scene, const char *first, const char *second)
{
    scene_run(scene, 3 * MINUTE);
    assert_int_equal(scene_count_bound(scene), 2);
    assert_string_equal(device_of(scene, "c0"), first);
    assert_string_equal(device_of(scene, "c1"), second);
}

static void expect_freed(struct scene *scene)
{
    scene_run(scene, 3 * MINUTE);
    assert_int_equal(scene_count_bound(scene), 0);
    assert_string_equal(device_of(scene, "c0"), "");
}

/* Returns a scene that is held up at Permit, with c0 allocated and c1 not. */
static struct scene *half_allocated(void)
{
    struct scene *scene = gang_with_claims();

    scene_spoil(scene, STATUS_OF("c1"), 1000, lost);
    scene_start(scene);
    scene_run(scene, 5 * SECOND);
    assert_string_equal(device_of(scene, "c0"), "a");
    assert_int_equal(scene_count_bound(scene), 0);
    scene->mishaps = 0;
    return scene;
}

static void test_the_writes_land_whatever_befalls_them(void **state)
{
    static const char *const writes[] = {FINALIZER_OF("c0"), STATUS_OF("c1")};
    static const struct mishap mishaps[] = {
        {.kind = MISHAP_REFUSED, .status = 429},
        {.kind = MISHAP_FAILED_AFTER, .status = 500},
        {.kind = MISHAP_REQUEST_LOST},
        {.kind = MISHAP_REPLY_LOST},
        {.kind = MISHAP_REPEATED},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(writes) * ARRAY_LEN(mishaps); i++) {
        struct scene *scene = gang_with_claims();

        scene_spoil(scene, writes[i % ARRAY_LEN(writes)], 1, mishaps[i / ARRAY_LEN(writes)]);
        scene_start(scene);
        expect_running(scene, "a", "b");
        assert_int_equal(scene->mishaps, 0);
        assert_int_equal(scene_count_logged(scene, "gave up a placement"), 0);
        scene_destroy(scene);
    }
}

static void test_a_successor_carries_on_from_each_write(void **state)
{
    static const char *const writes[] = {FINALIZER_OF("c1"), STATUS_OF("c1"), "pods/binding g-1"};

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(writes); i++) {
        struct scene *scene = gang_with_claims();
        struct scene *successor = scene_create(scene);

        scene_spoil(scene, writes[i], 1000, lost);
        scene_start(scene);
        scene_run(scene, 5 * SECOND);
        assert_in_range(scene->mishaps, 1, 999);
        scene_leave(scene);
        scene_start(successor);
        expect_running(successor, "a", "b");
        scene_destroy(successor);
    }
}

static void test_a_deleted_claim_frees_the_others(void **state)
{
    struct scene *scene = half_allocated();

    (void)state;
    server_remove(scene->rig->server, CLAIMS, scene_get(scene, CLAIMS, "c1"));
    expect_freed(scene);
    add_claim(scene, "c1");
    expect_running(scene, "a", "b");
    scene_destroy(scene);
}

static void test_a_slice_that_goes_frees_the_claims(void **state)
{
    struct scene *scene = half_allocated();

    (void)state;
    remove_slice(scene);
    expect_freed(scene);
    add_slice(scene);
    expect_running(scene, "a", "b");
    scene_destroy(scene);
}

static void test_a_device_that_another_scheduler_takes_is_replaced(void **state)
{
    static const struct {
        const char *theirs, *first, *second;
    } cases[] = {{HAS("a"), "b", "c"}, {HAS("b"), "a", "c"}, {HAS("part-of-b"), "a", "c"}};

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct scene *scene = half_allocated();

        add_claim(scene, "theirs");
        scene_patch(scene, CLAIMS, "theirs", cases[i].theirs);
        expect_running(scene, cases[i].first, cases[i].second);
        scene_destroy(scene);
    }
}

static void test_an_overlap_that_shows_after_the_write_ends_the_attempt(void **state)
{
    struct scene *scene = gang_with_claims();

    (void)state;
    scene_spoil(scene, STATUS_OF("c0"), 1000, lost);
    scene_start(scene);
    scene_run(scene, 5 * SECOND);
    assert_string_equal(device_of(scene, "c1"), "b");
    add_claim(scene, "theirs");
    scene_patch(scene, CLAIMS, "theirs", HAS("part-of-b"));
    scene->mishaps = 0;
    expect_running(scene, "a", "c");
    scene_destroy(scene);
}

static void test_an_allocation_by_another_scheduler_stands(void **state)
{
    struct scene *scene = half_allocated();

    (void)state;
    scene_patch(scene, CLAIMS, "c1", HAS("c"));
    expect_running(scene, "a", "c");
    scene_destroy(scene);
}

static void test_a_shared_claim_is_charged_once(void **state)
{
    struct scene *scene = gang_with_claims();

    (void)state;
    put(scene, "queues.scheduling.volcano.sh",
        "{'metadata':{'name':'default'},'spec':{'capability':{'acme.com/gpu':2}}}");
    scene_add_gang(scene, "h", 1, REPLICA_SET);
    add_user(scene, "h-0", "c0");
    scene_start(scene);
    scene_run(scene, 10 * SECOND);
    assert_int_equal(scene_count_bound(scene), 3);
    assert_int_equal(json_count(json_at(scene_get(scene, CLAIMS, "c0"), "status.reservedFor")), 2);
    scene_destroy(scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_writes_land_whatever_befalls_them),
        cmocka_unit_test(test_a_successor_carries_on_from_each_write),
        cmocka_unit_test(test_a_deleted_claim_frees_the_others),
        cmocka_unit_test(test_a_slice_that_goes_frees_the_claims),
        cmocka_unit_test(test_a_device_that_another_scheduler_takes_is_replaced),
        cmocka_unit_test(test_an_overlap_that_shows_after_the_write_ends_the_attempt),
        cmocka_unit_test(test_an_allocation_by_another_scheduler_stands),
        cmocka_unit_test(test_a_shared_claim_is_charged_once),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
