/* What `muster run --record` makes of the pods that come and go. */
#include "support/unit.h"

#include "api/runs.h"
#include "base/alloc.h"
#include "base/buffer.h"
#include "base/timestamp.h"
#include "support/stock.h"

/* Pods are made at 11:58 and start at 11:59. Each step is a minute after the last, from 12:00. */
#define POD_MADE "1768478280"
#define JOB_MADE "1768474800"
#define POD_OF(name, metadata, gpus, spec, status)                                                 \
    POD "metadata: {name: '" name "', uid: '" name "', "                                           \
        "creationTimestamp: '2026-01-15T11:58:00Z', " metadata "}, "                               \
        "spec: {containers: [{resources: {limits: {nvidia.com/gpu: " gpus "}}}], " spec "}, "      \
        "status: {startTime: '2026-01-15T11:59:00Z', " status "}}"
#define RUNS(name, metadata) POD_OF(name, metadata, "4", "nodeName: n", "phase: Running")
#define DONE(name, metadata) POD_OF(name, metadata, "4", "nodeName: n", "phase: Succeeded")
#define OF_JOB "ownerReferences: [{apiVersion: batch/v1, kind: Job, name: j, controller: true}]"
#define THE_JOB                                                                                    \
    JOB "metadata: {name: j, uid: j, creationTimestamp: '2026-01-15T11:00:00Z', "                  \
        "annotations: {muster.dev/time-limit: 1h}}, spec: {template: {}}}"
#define IN_GANG "labels: {muster.dev/gang: g}, annotations: {muster.dev/min-members: '2'}"
#define OURS_IN(phase) POD_OF("p", IN_GANG, "4", "nodeName: n, schedulerName: muster", phase)

static void test_runs(void **state)
{
    static const struct {
        const char *name, *steps[4], *want;
    } rows[] = {
        {"a lone pod", {RUNS("p", ""), DONE("p", "")}, "default/p," POD_MADE ",120,4,\n"},
        {"one that still runs", {RUNS("p", ""), RUNS("p", "")}, ""},
        {"one that had finished already", {DONE("p", "")}, ""},
        {"one without GPUs",
         {POD_OF("p", "", "0", "nodeName: n", ""), POD_OF("p", "", "0", "", "phase: Failed")},
         ""},
        {"a deadline is a limit",
         {POD_OF("p", "", "1", "nodeName: n, activeDeadlineSeconds: 500", ""), DONE("p", "")},
         "default/p," POD_MADE ",120,1,500\n"},
        {"a Job ends with its last pod",
         {THE_JOB RUNS("p", OF_JOB) RUNS("q", OF_JOB), DONE("p", OF_JOB), DONE("q", OF_JOB)},
         "default/j," JOB_MADE ",180,8,3600\n"},
        {"its second run did not wait since the Job was made",
         {THE_JOB RUNS("p", OF_JOB), DONE("p", OF_JOB), RUNS("q", OF_JOB), DONE("q", OF_JOB)},
         "default/j," JOB_MADE ",120,4,3600\ndefault/j," POD_MADE ",240,4,3600\n"},
        {"half a gang is no run", {OURS_IN("phase: Running"), OURS_IN("phase: Failed")}, ""},
        {"nor is a pod that its kubelet refused",
         {POD_OF("p", "", "4", "nodeName: n", "phase: Pending"),
          POD_OF("p", "", "4", "nodeName: n", "phase: Failed, reason: OutOfcpu")},
         ""},
        {"a name stays text",
         {RUNS("a,b", ""), DONE("a,b", "")},
         "\"default/a,b\"," POD_MADE ",120,4,\n"},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct stock stock = stock_open(STORE_LIVE);
        struct buffer lines = {0};

        store_follow_runs(stock.store);
        for (size_t step = 0; step < ARRAY_LEN(rows[i].steps) && rows[i].steps[step]; step++) {
            expect_text(rows[i].name, stock_load(&stock, rows[i].steps[step]), "");
            store_write_runs(stock.store, STOCK_NOW + (int64_t)step * MINUTE, &lines);
        }
        expect_text(rows[i].name, buffer_finish(&lines, stock.arena), rows[i].want);
        stock_close(&stock);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_runs),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
