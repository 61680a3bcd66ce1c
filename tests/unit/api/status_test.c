#include "support/unit.h"

#include "api/gangs/status.h"
#include "api/take_over.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "support/stock.h"

#define NOON "\"2026-01-15T12:00:00Z\""
#define VOLCANO(status)                                                                            \
    VOLCANO_GROUP "metadata: {name: g, uid: u}, spec: {minMember: 1}, status: {" status "}}"
#define COSCHEDULING(status)                                                                       \
    OBJECT("scheduling.x-k8s.io/v1alpha1", "PodGroup")                                             \
    "metadata: {name: g}, spec: {minMember: 1}, status: {" status "}}"
#define MEMBER(link, spec, status)                                                                 \
    POD "metadata: {name: p, uid: u, resourceVersion: '7', " link "}, spec: {" OURS ", " spec      \
        "}, status: {" status "}}"
#define OF_VOLCANO "annotations: {scheduling.k8s.io/group-name: g}"
#define OF_COSCHEDULING "labels: {scheduling.x-k8s.io/pod-group: g}"
#define RUNNING MEMBER(OF_VOLCANO, "nodeName: n", "phase: Running")
#define WAITING(reason, message)                                                                   \
    "conditions: [{type: PodScheduled, status: 'False', reason: " reason ", message: '" message    \
    "'}]"

struct row {
    const char *name;
    const char *objects;
    enum reason reason; /* With none, the gang is placed. */
    const char *want;   /* Part of the body; NULL for no patch. */
};

typedef bool make_patch(struct arena *arena, const struct gang *gang,
                        const struct standing *standing, struct patch *patch);

static void check_rows(make_patch *make, unsigned take_over, const struct row *rows, size_t count)
{
    for (const struct row *row = rows; row < rows + count; row++) {
        struct stock stock = stock_open(STORE_LIVE);
        struct standing standing = {
            .placed = !row->reason,
            .let_in = row->reason != REASON_INVALID,
            .reason = row->reason,
            .message = "why",
            .placement = "{\"within\":\"rack\"}",
            .now = STOCK_NOW,
        };
        struct patch patch = {.body = "no patch"};

        store_serve(stock.store, (const char *[]){"muster"}, 1, take_over);
        expect_text(row->name, stock_load(&stock, row->objects), "");

        bool made = make(stock.arena, stock_gang(&stock, "g"), &standing, &patch);

        expect_part(row->name,
                    arena_printf(stock.arena, "%s %s", patch.subresource ? patch.subresource : "-",
                                 patch.body),
                    row->want ? row->want : "no patch");
        assert_int_equal(made, row->want != NULL);
        stock_close(&stock);
    }
}

static void test_groups(void **state)
{
    static const struct row rows[] = {
        {"running", VOLCANO("") RUNNING, REASON_NONE,
         "- "
         "{\"metadata\":{\"uid\":\"u\"},\"status\":{\"phase\":\"Running\",\"running\":1,"
         "\"succeeded\":0,\"failed\":0,"
         "\"conditions\":[{\"type\":\"Scheduled\",\"status\":\"True\",\"reason\":\"Scheduled\","
         "\"message\":\"\",\"lastTransitionTime\":" NOON "}]}}"},
        {"says so already",
         VOLCANO("phase: Running, running: 1, conditions: [{type: Scheduled, reason: Scheduled}]")
             RUNNING,
         REASON_NONE, NULL},
        {"no pods yet", VOLCANO(""), REASON_WAITING_FOR_PODS, "\"Inqueue\""},
        {"invalid", VOLCANO(""), REASON_INVALID, "\"Pending\""},
        {"a new message keeps the time",
         VOLCANO("conditions: [{type: Unschedulable, lastTransitionTime: '2020-01-01T00:00:00Z'}]"),
         REASON_FRAGMENTED,
         "\"NotEnoughResources\",\"message\":\"why\",\"lastTransitionTime\":\"2020-01-01T00:00:"
         "00Z\""},
        {"completed", VOLCANO("") MEMBER(OF_VOLCANO, "nodeName: n", "phase: Succeeded"),
         REASON_NONE, "\"Completed\",\"running\":0,\"succeeded\":1"},
        {"completed, and cleaned up", VOLCANO("phase: Completed"), REASON_WAITING_FOR_PODS, NULL},
        {"coscheduling, no pods", COSCHEDULING(""), REASON_WAITING_FOR_PODS,
         "status {\"metadata\":{},\"status\":{\"phase\":\"Pending\""},
        {"coscheduling, waiting", COSCHEDULING("") MEMBER(OF_COSCHEDULING, "", ""),
         REASON_FRAGMENTED, "\"Scheduling\""},
        {"coscheduling, running",
         COSCHEDULING("") MEMBER(OF_COSCHEDULING, "nodeName: n", "phase: Running"), REASON_NONE,
         "\"Running\",\"running\":1"},
        {"coscheduling, failed",
         COSCHEDULING("") MEMBER(OF_COSCHEDULING, "nodeName: n", "phase: Failed"), REASON_NONE,
         "\"Failed\""},
        {"a missing group", RUNNING, REASON_NONE, NULL},
    };

    (void)state;
    check_rows(status_patch_group, TAKE_OVER_ALL, rows, ARRAY_LEN(rows));
}

static void test_the_real_system_keeps_its_statuses(void **state)
{
    static const struct row rows[] = {
        {"alone", VOLCANO("") RUNNING, REASON_NONE, "\"Running\""},
        {"beside Volcano",
         VOLCANO("") RUNNING POD "metadata: {name: v}, spec: {containers: [{image: "
                                 "'docker.io/volcanosh/vc-scheduler:v1'}]}}",
         REASON_NONE, NULL},
    };

    (void)state;
    check_rows(status_patch_group, 0, rows, ARRAY_LEN(rows));
}

static void test_placements(void **state)
{
    static const struct row rows[] = {
        {"on a Job", JOB "metadata: {name: g, uid: u}, spec: {template: {spec: {" OURS "}}}}",
         REASON_NONE,
         "- "
         "{\"metadata\":{\"uid\":\"u\",\"annotations\":{\"muster.dev/"
         "placement\":\"{\\\"within\\\":\\\"rack\\\"}\"}}}"},
        {"says so already",
         VOLCANO_GROUP
         "metadata: {name: g, annotations: {muster.dev/placement: '{\"within\":\"rack\"}'}}}",
         REASON_NONE, NULL},
        {"no object", MEMBER("labels: {muster.dev/gang: g}", "", ""), REASON_NONE, NULL},
    };

    (void)state;
    check_rows(status_patch_placement, 0, rows, ARRAY_LEN(rows));
}

static bool patch_first_pod(struct arena *arena, const struct gang *gang,
                            const struct standing *standing, struct patch *patch)
{
    return status_patch_pod(arena, gang->pods.items[0], standing, patch);
}

static void test_pods(void **state)
{
    static const struct row rows[] = {
        {"nodes would help", MEMBER(OF_VOLCANO, "", ""), REASON_NEVER_FITS,
         "status "
         "{\"metadata\":{\"uid\":\"u\",\"resourceVersion\":\"7\"},\"status\":{\"conditions\":[{"
         "\"type\":\"PodScheduled\","
         "\"status\":\"False\",\"reason\":\"Unschedulable\",\"message\":\"NeverFits: why\","
         "\"lastTransitionTime\":" NOON "}]}}"},
        {"they would not", MEMBER(OF_VOLCANO, "", WAITING("Unschedulable", "why")),
         REASON_WAITING_FOR_PODS, "\"WaitingForPods\",\"message\":\"why\"}"},
        {"nor a pod without its volume",
         MEMBER(OF_VOLCANO, "volumes: [{persistentVolumeClaim: {claimName: c}}]", ""),
         REASON_NEVER_FITS, "\"VolumeUnavailable\""},
        {"says so already", MEMBER(OF_VOLCANO, "", WAITING("Unschedulable", "Fragmented: why")),
         REASON_FRAGMENTED, NULL},
        {"gated", MEMBER(OF_VOLCANO, "schedulingGates: [{name: a}]", ""), REASON_SCHEDULING_GATED,
         NULL},
        {"bound", RUNNING, REASON_FRAGMENTED, NULL},
    };

    (void)state;
    check_rows(patch_first_pod, 0, rows, ARRAY_LEN(rows));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_groups),
        cmocka_unit_test(test_the_real_system_keeps_its_statuses),
        cmocka_unit_test(test_placements),
        cmocka_unit_test(test_pods),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
