#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/timestamp.h"
#include "support/sim/rig.h"
#include "support/unit.h"

#define PLUGIN_VERSION "client.authentication.k8s.io/v1"

static const struct request create = {
    .verb = REQUEST_CREATE,
    .version = "v1",
    .resource = "configmaps",
    .namespace = "team",
    .body = "{\"metadata\":{\"name\":\"a\"}}",
};

static const struct request list = {.verb = REQUEST_LIST, .version = "v1", .resource = "pods"};

static const struct exec_plugin plugin = {
    .api_version = PLUGIN_VERSION,
    .arguments = (const char *const[]){"cloud-login", NULL},
    .environment = (const char *const[]){NULL},
    .install_hint = "Install the cloud's tools.",
};

struct wait {
    struct arena *arena;
    struct reply reply;
    bool answered;
};

static void on_reply(void *context, const struct reply *reply)
{
    struct wait *wait = context;

    wait->answered = true;
    wait->reply = *reply;
    wait->reply.reason = arena_strdup(wait->arena, reply->reason);
    wait->reply.message = arena_strdup(wait->arena, reply->message);
}

static struct reply ask(struct rig *rig, const struct request *request)
{
    struct wait wait = {.arena = rig->world->arena};

    client_send(rig->client, request, on_reply, &wait);
    assert_false(wait.answered);
    while (!wait.answered)
        assert_true(world_step(rig->world, rig->world->now + HOUR));
    return wait.reply;
}

/* Makes a request, and returns the token that it was last sent with. */
static const char *token_used(struct rig *rig)
{
    const char *last;

    assert_int_equal(ask(rig, &list).outcome, REPLY_DONE);
    last = strrchr(buffer_text(&rig->sent), ' ') + 1;
    return arena_strndup(rig->world->arena, last, strlen(last) - 1);
}

static void plugin_gives(struct rig *rig, const char *token, int64_t lifetime)
{
    struct arena *arena = rig->world->arena;

    rig->host->program = (struct io_result){
        .body = tree_print(arena,
                           tree_of(arena,
                                   "{'kind':'ExecCredential','apiVersion':'%s','status':"
                                   "{'token':'%s','expirationTimestamp':'%s'}}",
                                   PLUGIN_VERSION, token, world_timestamp(rig->world, lifetime))),
    };
}

static void test_urls(void **state)
{
    static const struct {
        struct request request;
        const char *want;
    } cases[] = {
        {{.verb = REQUEST_LIST, .version = "v1", .resource = "nodes", .query = "limit=5"},
         "GET https://cluster/api/v1/nodes?timeout=30000ms&limit=5 -\n"},
        {{REQUEST_CREATE, "", "v1", "pods", "team", "p", "binding", .dry_run = true, .timeout = 50},
         "POST https://cluster/api/v1/namespaces/team/pods/p/binding?timeout=50ms&dryRun=All -\n"},
        {{REQUEST_DELETE, "batch", "v1", "jobs", "team", "a/b?c", .timeout = 50},
         "DELETE https://cluster/apis/batch/v1/namespaces/team/jobs/a%2Fb%3Fc?timeout=50ms -\n"},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct rig *rig = rig_connect(rig_create(NULL));

        ask(rig, &cases[i].request);
        assert_string_equal(buffer_text(&rig->sent), cases[i].want);
        rig_destroy(rig);
    }
}

static void test_a_refusal_is_certain_and_silence_is_not(void **state)
{
    static const struct {
        const char *name;
        struct mishap mishap;
        enum reply_outcome outcome;
        bool transient;
        bool stored;
    } cases[] = {
        {"success", {.kind = MISHAP_NONE}, REPLY_DONE, false, true},
        {"no connection", {.kind = MISHAP_UNREACHABLE}, REPLY_REFUSED, true, false},
        {"403", {MISHAP_REFUSED, .status = 403}, REPLY_REFUSED, false, false},
        {"429", {MISHAP_REFUSED, .status = 429}, REPLY_REFUSED, true, false},
        {"500", {MISHAP_FAILED_AFTER, .status = 500}, REPLY_UNKNOWN, true, true},
        {"lost request", {.kind = MISHAP_REQUEST_LOST}, REPLY_UNKNOWN, true, false},
        {"lost reply", {.kind = MISHAP_REPLY_LOST}, REPLY_UNKNOWN, true, true},
        {"409 from its own first sending", {.kind = MISHAP_REPEATED}, REPLY_UNKNOWN, false, true},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct rig *rig = rig_connect(rig_create(NULL));
        struct reply reply;

        rig_spoil(rig, 1, cases[i].mishap);
        reply = ask(rig, &create);
        if (reply.outcome != cases[i].outcome || reply.transient != cases[i].transient ||
            (server_get(rig->server, "configmaps", "team", "a") != NULL) != cases[i].stored)
            fail_msg("%s: outcome %d: %s", cases[i].name, reply.outcome, reply.message);
        rig_destroy(rig);
    }
}

static void test_a_refusal_explains_itself(void **state)
{
    struct rig *rig = rig_connect(rig_create(NULL));

    (void)state;
    rig_spoil(rig, 1, (struct mishap){MISHAP_REFUSED, .status = 403});
    assert_string_equal(ask(rig, &create).message,
                        "cannot create configmaps in namespace team: Simulated (HTTP 403)");
    rig_spoil(rig, 1, (struct mishap){MISHAP_REFUSED, .status = 429, .retry_after = DAY});
    assert_int_equal(ask(rig, &create).retry_after, MINUTE);
    ask(rig, &create);
    assert_string_equal(ask(rig, &create).reason, "AlreadyExists");
    assert_int_equal(client_count(rig->client).refused, 2);
    assert_int_equal(client_count(rig->client).throttled, 1);
    rig_destroy(rig);
}

static void test_a_write_that_waited_too_long_is_not_sent(void **state)
{
    struct rig *rig = rig_create(NULL);
    struct request request = create;

    (void)state;
    rig->config.exec = &plugin;
    rig->host->program_time = 5 * SECOND;
    plugin_gives(rig, "one", HOUR);
    request.send_by = rig->host->io.monotonic(&rig->host->io) + SECOND;
    assert_int_equal(ask(rig_connect(rig), &request).outcome, REPLY_REFUSED);
    assert_int_equal(rig->requests, 0);
    rig_destroy(rig);
}

static void test_a_token_file_rotates(void **state)
{
    struct rig *rig = rig_create(NULL);

    (void)state;
    rig->config.token_file = "/token";
    host_write_file(rig->host, "/token", "one\n");
    assert_string_equal(token_used(rig_connect(rig)), "one");

    host_write_file(rig->host, "/token", "two\r\n");
    world_run(rig->world, MINUTE);
    assert_string_equal(token_used(rig), "two");

    host_write_file(rig->host, "/token", "three");
    world_run(rig->world, 2 * SECOND);
    rig_spoil(rig, 1, (struct mishap){MISHAP_REFUSED, .status = 401});
    assert_string_equal(token_used(rig), "three");

    host_write_file(rig->host, "/token", "");
    world_run(rig->world, MINUTE);
    assert_string_equal(token_used(rig), "three");
    assert_int_equal(count_occurrences(&rig->logged, "/token: the token is empty"), 1);
    rig_destroy(rig);
}

static void test_a_plugin_is_run_before_expiry_and_after_a_401(void **state)
{
    struct rig *rig = rig_create(NULL);

    (void)state;
    rig->config.exec = &plugin;
    rig->host->program_time = 2 * SECOND;
    plugin_gives(rig, "one", 15 * MINUTE);
    client_send(rig_connect(rig)->client, &list, NULL, NULL);
    assert_string_equal(token_used(rig), "one");
    assert_int_equal(rig->host->programs_run, 1);

    world_run(rig->world, 14 * MINUTE + 30 * SECOND);
    plugin_gives(rig, "two", HOUR);
    assert_string_equal(token_used(rig), "one"); /* It does not wait for the plugin. */
    world_run(rig->world, 10 * SECOND);
    assert_string_equal(token_used(rig), "two");

    plugin_gives(rig, "three", HOUR);
    rig_spoil(rig, 1, (struct mishap){MISHAP_REFUSED, .status = 401});
    assert_string_equal(token_used(rig), "three");
    assert_int_equal(rig->host->programs_run, 3);
    rig_destroy(rig);
}

static void test_a_failing_plugin_is_reported_and_paced(void **state)
{
    static const struct {
        struct io_result result;
        const char *want;
    } cases[] = {
        {{.outcome = IO_NOT_SENT, .problem = "not found"}, "not found. Install the cloud's tools."},
        {{.status = 3, .body = "SECRET"}, "it ended with exit status 3"},
        {{.body = "SECRET"}, "it did not print an ExecCredential"},
        {{.body = "{\"kind\":\"ExecCredential\",\"apiVersion\":\"SECRET\"}"}, "its apiVersion"},
        {{.body = "{\"kind\":\"ExecCredential\",\"apiVersion\":\"" PLUGIN_VERSION "\","
                  "\"status\":{\"token\":\"SECRET\\r\\nHost: x\"}}"},
         "the token has a space"},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct rig *rig = rig_create(NULL);

        rig->config.exec = &plugin;
        rig->host->program = cases[i].result;
        rig_connect(rig);
        for (int second = 0; second < 100; second++) {
            struct reply reply = ask(rig, &list);

            if (!strstr(reply.message, cases[i].want) || strstr(reply.message, "SECRET"))
                fail_msg("got \"%s\", want \"%s\"", reply.message, cases[i].want);
            world_run(rig->world, SECOND);
        }
        assert_in_range(rig->host->programs_run, 5, 12);
        assert_int_equal(count_occurrences(&rig->logged, "SECRET"), 0);
        assert_int_equal(rig->requests, 0);
        rig_destroy(rig);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_urls),
        cmocka_unit_test(test_a_refusal_is_certain_and_silence_is_not),
        cmocka_unit_test(test_a_refusal_explains_itself),
        cmocka_unit_test(test_a_write_that_waited_too_long_is_not_sent),
        cmocka_unit_test(test_a_token_file_rotates),
        cmocka_unit_test(test_a_plugin_is_run_before_expiry_and_after_a_401),
        cmocka_unit_test(test_a_failing_plugin_is_reported_and_paced),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
