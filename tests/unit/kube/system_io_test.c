/* The real io, against an HTTPS server on loopback that shares its event loop. */
#include <arpa/inet.h>
#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <event2/http.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/timestamp.h"
#include "kube/io.h"
#include "kube/system_io.h"
#include "support/identity.h"
#include "support/unit.h"

struct fixture {
    struct arena *arena;
    struct io *io;
    struct evhttp *http;
    SSL_CTX *tls;
    int port;
    int connections;
    struct io_peer peer;
    struct io_task *task;
    struct io_result result;
};

static struct bufferevent *on_connection(struct event_base *base, void *context)
{
    struct fixture *fixture = context;

    fixture->connections++;
    return bufferevent_openssl_socket_new(base, -1, SSL_new(fixture->tls),
                                          BUFFEREVENT_SSL_ACCEPTING, BEV_OPT_CLOSE_ON_FREE);
}

/* Answers with the Authorization header, whether the client showed a certificate, and the body. */
static void on_request(struct evhttp_request *request, void *context)
{
    struct bufferevent *link =
        evhttp_connection_get_bufferevent(evhttp_request_get_connection(request));
    bool certified = SSL_get0_peer_certificate(bufferevent_openssl_get_ssl(link)) != NULL;
    const char *login =
        evhttp_find_header(evhttp_request_get_input_headers(request), "Authorization");
    struct evbuffer *body = evhttp_request_get_output_buffer(request);
    const char *path = evhttp_request_get_uri(request);

    (void)context;
    evbuffer_add_printf(body, "%s|%s|", login ? login : "", certified ? "certified" : "");
    evbuffer_add_buffer(body, evhttp_request_get_input_buffer(request));
    evhttp_add_header(evhttp_request_get_output_headers(request), "Retry-After", "7");
    if (strcmp(path, "/endless") == 0)
        evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Length", "1000");
    evhttp_send_reply(request, strcmp(path, "/busy") == 0 ? 429 : 200, "OK", NULL);
}

static int accept_any(int verified, X509_STORE_CTX *chain)
{
    (void)verified;
    (void)chain;
    return 1;
}

static SSL_CTX *make_tls(struct identity identity)
{
    SSL_CTX *tls = SSL_CTX_new(TLS_server_method());
    BIO *texts[] = {BIO_new_mem_buf(identity.certificate, -1), BIO_new_mem_buf(identity.key, -1)};
    X509 *certificate = PEM_read_bio_X509(texts[0], NULL, NULL, NULL);
    EVP_PKEY *key = PEM_read_bio_PrivateKey(texts[1], NULL, NULL, NULL);

    assert_int_equal(SSL_CTX_use_cert_and_key(tls, certificate, key, NULL, 1), 1);
    SSL_CTX_set_verify(tls, SSL_VERIFY_PEER, accept_any);
    SSL_CTX_set_num_tickets(tls, 0);
    X509_free(certificate);
    EVP_PKEY_free(key);
    BIO_free(texts[0]);
    BIO_free(texts[1]);
    return tls;
}

static int set_up(void **state)
{
    struct arena *arena = arena_create();
    struct fixture *fixture = arena_alloc(arena, 1, sizeof(*fixture));
    struct identity identity = identity_make(arena, "api.test");
    struct sockaddr_in address = {0};
    socklen_t size = sizeof(address);
    struct evhttp_bound_socket *bound;
    struct error err;

    fixture->arena = arena;
    fixture->io = must_have(system_io_create(&err));
    fixture->tls = make_tls(identity);
    fixture->peer = (struct io_peer){.authority = identity.certificate, .server_name = "api.test"};
    fixture->http = evhttp_new(system_io_base(fixture->io));
    evhttp_set_bevcb(fixture->http, on_connection, fixture);
    evhttp_set_gencb(fixture->http, on_request, fixture);
    bound = evhttp_bind_socket_with_handle(fixture->http, "127.0.0.1", 0);
    assert_int_equal(
        getsockname(evhttp_bound_socket_get_fd(bound), (struct sockaddr *)&address, &size), 0);
    fixture->port = ntohs(address.sin_port);
    *state = fixture;
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;

    evhttp_free(fixture->http);
    system_io_destroy(fixture->io);
    SSL_CTX_free(fixture->tls);
    arena_destroy(fixture->arena);
    return 0;
}

static void on_done(void *context, const struct io_result *result)
{
    struct fixture *fixture = context;

    fixture->task = NULL;
    fixture->result = *result;
    fixture->result.body = arena_strdup(fixture->arena, result->body);
    fixture->result.problem = arena_strdup(fixture->arena, result->problem);
}

static struct io_result await(struct fixture *fixture, struct io_task *task)
{
    fixture->task = task;
    while (fixture->task)
        event_base_loop(system_io_base(fixture->io), EVLOOP_ONCE);
    return fixture->result;
}

static struct io_request request_for(struct fixture *fixture, const char *path)
{
    return (struct io_request){
        .peer = &fixture->peer,
        .method = "POST",
        .url = arena_printf(fixture->arena, "https://127.0.0.1:%d%s", fixture->port, path),
        .token = "t",
        .content_type = "application/json",
        .body = "{}",
        .timeout = MINUTE,
    };
}

static struct io_result ask(struct fixture *fixture, struct io_request request)
{
    return await(fixture, fixture->io->send(fixture->io, &request, on_done, fixture));
}

static void test_one_connection_serves_many_requests(void **state)
{
    struct fixture *fixture = *state;
    struct io_result busy = ask(fixture, request_for(fixture, "/busy"));

    assert_int_equal(busy.status, 429);
    assert_int_equal(busy.retry_after, 7 * SECOND);
    assert_string_equal(ask(fixture, request_for(fixture, "/")).body, "Bearer t||{}");
    assert_int_equal(fixture->connections, 1);
}

static void test_a_new_client_certificate_gets_a_new_connection(void **state)
{
    struct fixture *fixture = *state;
    struct identity own = identity_make(fixture->arena, "me");

    assert_string_equal(ask(fixture, request_for(fixture, "/")).body, "Bearer t||{}");
    fixture->peer.certificate = own.certificate;
    fixture->peer.key = own.key;
    assert_string_equal(ask(fixture, request_for(fixture, "/")).body, "Bearer t|certified|{}");
}

static void test_nothing_is_sent_to_a_stranger(void **state)
{
    struct fixture *fixture = *state;
    const char *stranger = identity_make(fixture->arena, "api.test").certificate;
    const struct {
        struct io_peer peer;
        enum io_outcome want;
    } cases[] = {
        {fixture->peer, IO_ANSWERED},
        {{.authority = fixture->peer.authority}, IO_NOT_SENT},
        {{.authority = fixture->peer.authority, .server_name = "other.test"}, IO_NOT_SENT},
        {{.authority = stranger, .server_name = "api.test"}, IO_NOT_SENT},
        {{.server_name = "api.test"}, IO_NOT_SENT},
        {{.insecure = true}, IO_ANSWERED},
    };

    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        fixture->peer = cases[i].peer;
        if (ask(fixture, request_for(fixture, "/")).outcome != cases[i].want)
            fail_msg("case %zu: outcome %d", i, fixture->result.outcome);
    }
}

static void test_a_late_request_is_not_sent_and_an_unanswered_one_is_lost(void **state)
{
    struct fixture *fixture = *state;
    struct io_request request = request_for(fixture, "/");

    request.send_by = fixture->io->monotonic(fixture->io);
    assert_int_equal(ask(fixture, request).outcome, IO_NOT_SENT);
    assert_int_equal(ask(fixture, request_for(fixture, "/")).outcome, IO_ANSWERED);
    request = request_for(fixture, "/endless");
    request.timeout = SECOND;
    assert_int_equal(ask(fixture, request).outcome, IO_LOST);
}

static void cancel_on_data(void *context, const char *bytes, size_t length)
{
    struct fixture *fixture = context;

    (void)bytes;
    (void)length;
    fixture->io->cancel(fixture->io, fixture->task);
    fixture->task = NULL;
}

static void test_a_stream_may_be_cancelled_from_its_callback(void **state)
{
    struct fixture *fixture = *state;
    struct io *io = fixture->io;
    struct io_request request = request_for(fixture, "/endless");

    assert_null(await(fixture, io->stream(io, &request, cancel_on_data, on_done, fixture)).body);
    request = request_for(fixture, "/busy");
    assert_string_equal(
        await(fixture, io->stream(io, &request, cancel_on_data, on_done, fixture)).body,
        "Bearer t||{}");
}

static void test_programs(void **state)
{
    static const struct {
        const char *arguments[4];
        int64_t timeout;
        enum io_outcome outcome;
        int status;
        const char *output;
    } cases[] = {
        {{"sh", "-c", "cat; printf %s \"$HOME\""}, MINUTE, IO_ANSWERED, 0, "there"},
        {{"sh", "-c", "exit 3"}, MINUTE, IO_ANSWERED, 3, ""},
        {{"sleep", "600"}, 20, IO_LOST, 0, ""},
        {{"/no/such/program"}, MINUTE, IO_NOT_SENT, 0, ""},
    };
    static const char *const environment[] = {"HOME=here", "HOME=there", NULL};
    struct fixture *fixture = *state;

    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct io_command command = {cases[i].arguments, environment, cases[i].timeout};
        struct io_result result =
            await(fixture, fixture->io->spawn(fixture->io, &command, on_done, fixture));

        assert_int_equal(result.outcome, cases[i].outcome);
        assert_int_equal(result.status, cases[i].status);
        assert_string_equal(result.body, cases[i].output);
    }
}

static void test_files_that_cannot_be_read(void **state)
{
    struct io *io = ((struct fixture *)*state)->io;
    struct buffer text = {0};
    struct error err;

    assert_int_equal(io->read_file(io, "/no/such/file", &text, &err), -1);
    assert_int_equal(errno, ENOENT);
    assert_int_equal(io->read_file(io, "src", &text, &err), -1);
    assert_string_equal(err.message, "src: Is a directory");
    assert_int_equal(io->read_file(io, "/dev/zero", &text, &err), -1);
    assert_string_equal(err.message, "/dev/zero: larger than the limit of 4 MiB");
    buffer_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(test_one_connection_serves_many_requests, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(test_a_new_client_certificate_gets_a_new_connection, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(test_nothing_is_sent_to_a_stranger, set_up, tear_down),
        cmocka_unit_test_setup_teardown(
            test_a_late_request_is_not_sent_and_an_unanswered_one_is_lost, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_a_stream_may_be_cancelled_from_its_callback, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(test_programs, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_files_that_cannot_be_read, set_up, tear_down),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
