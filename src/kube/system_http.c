/* HTTP requests: curl's multi interface, driven by libevent. curl may not be called from its own
 * callbacks, so those only gather, and the users' callbacks run once curl has returned. */
#include <curl/curl.h>
#include <event2/event.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "kube/system_route.h"
#include "kube/system_task.h"

#define CONNECTIONS_KEPT 128L
#define SEND_BUFFER_SIZE 16384L /* Each request in flight has one. This is curl's smallest. */
#define CONNECT_TIMEOUT (10 * SECOND)
#define IDLE_MAX (90 * SECOND)      /* Below the idle limit of the usual load balancers. */
#define PROBE_INTERVAL (5 * SECOND) /* Of TCP keep-alive. */
#define UNACKNOWLEDGED_MAX (20 * SECOND)

struct http {
    struct system_io *system;
    CURLM *multi;
    struct event *timer;
    struct trust trust;
    struct list spare;    /* Easy handles, for reuse. */
    struct list arrived;  /* Streams that have gathered bytes. */
    int64_t last_timeout; /* Connections that have been idle since then may be dead too. */
};

struct transfer {
    struct io_task task;
    CURL *easy;
    struct curl_slist *headers;
    struct curl_slist *route;
    struct buffer body;
    int64_t send_by;
    int sendings;
    bool has_arrival;        /* It is in `arrived`. */
    const char *stopped_for; /* Why a callback here ended it. */
    char detail[CURL_ERROR_SIZE];
    io_data *data;
    io_done *done;
    void *context;
};

static int64_t http_now(struct http *http)
{
    return http->system->io.monotonic(&http->system->io);
}

static int transfer_status(const struct transfer *transfer)
{
    long status = 0;

    curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
    return (int)status;
}

static void transfer_destroy(struct io_task *task)
{
    struct transfer *transfer = (struct transfer *)task;
    struct http *http = task->system->http;

    list_remove(&http->arrived, transfer);
    curl_multi_remove_handle(http->multi, transfer->easy);
    curl_easy_reset(transfer->easy);
    list_add(&http->spare, transfer->easy);
    curl_slist_free_all(transfer->headers);
    curl_slist_free_all(transfer->route);
    buffer_free(&transfer->body);
    free(transfer);
}

static const char *transfer_problem(const struct transfer *transfer, CURLcode code)
{
    if (transfer->stopped_for)
        return transfer->stopped_for;
    if (!transfer->detail[0] || strchr(transfer->detail, '@')) /* As in a proxy's password. */
        return curl_easy_strerror(code);
    return transfer->detail;
}

static void transfer_finish(struct transfer *transfer, CURLcode code)
{
    struct http *http = transfer->task.system->http;
    struct io_result result = {.body = "", .repeated = transfer->sendings > 1};
    curl_off_t retry_after = 0;

    if (code == CURLE_OK) {
        curl_easy_getinfo(transfer->easy, CURLINFO_RETRY_AFTER, &retry_after);
        result.status = transfer_status(transfer);
        result.retry_after = multiply_saturating(max64(retry_after, 0), SECOND);
        result.body = buffer_text(&transfer->body);
        result.length = transfer->body.length;
    } else {
        result.outcome = transfer->sendings > 0 ? IO_LOST : IO_NOT_SENT;
        result.problem = transfer_problem(transfer, code);
    }
    if (code == CURLE_OPERATION_TIMEDOUT)
        http->last_timeout = http_now(http);
    task_leave(&transfer->task);
    transfer->done(transfer->context, &result);
    transfer_destroy(&transfer->task);
}

static void deliver_arrivals(struct http *http)
{
    struct transfer *transfer;

    while ((transfer = list_pop(&http->arrived))) {
        struct buffer bytes = transfer->body; /* The callback may cancel the transfer. */

        transfer->body = (struct buffer){0};
        transfer->has_arrival = false;
        transfer->data(transfer->context, buffer_text(&bytes), bytes.length);
        buffer_free(&bytes);
    }
}

static void http_step(struct http *http, curl_socket_t socket, int readiness)
{
    const CURLMsg *message;
    int count;

    curl_multi_socket_action(http->multi, socket, readiness, &count);
    deliver_arrivals(http);
    while ((message = curl_multi_info_read(http->multi, &count))) {
        char *transfer = NULL;

        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        transfer_finish((struct transfer *)transfer, message->data.result);
    }
}

static void on_event(evutil_socket_t socket, short what, void *http)
{
    int readiness =
        (what & EV_READ ? CURL_CSELECT_IN : 0) | (what & EV_WRITE ? CURL_CSELECT_OUT : 0);

    http_step(http, what & EV_TIMEOUT ? CURL_SOCKET_TIMEOUT : socket, readiness);
}

static int on_socket_interest(CURL *easy, curl_socket_t socket, int interest, void *context,
                              void *old_event)
{
    struct http *http = context;
    int what = (interest & CURL_POLL_IN ? EV_READ : 0) | (interest & CURL_POLL_OUT ? EV_WRITE : 0);
    struct event *event;

    (void)easy;
    if (old_event)
        event_free(old_event);
    if (interest == CURL_POLL_REMOVE)
        return 0;
    event = must_have(
        event_new(http->system->base, socket, (short)(what | EV_PERSIST), on_event, http));
    (void)event_add(event, NULL);
    curl_multi_assign(http->multi, socket, event);
    return 0;
}

static int on_timer_interest(CURLM *multi, long delay, void *context)
{
    struct http *http = context;

    (void)multi;
    if (delay < 0)
        (void)event_del(http->timer);
    else
        event_add_after(http->timer, delay);
    return 0;
}

static void note_arrival(struct transfer *transfer)
{
    if (!transfer->data || transfer->has_arrival || transfer_status(transfer) != 200)
        return;
    transfer->has_arrival = true;
    list_add(&transfer->task.system->http->arrived, transfer);
}

static size_t on_header(const char *bytes, size_t size, size_t count, void *transfer)
{
    (void)bytes;
    note_arrival(transfer);
    return size * count;
}

static size_t on_body(const char *bytes, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    size_t length = size * count;

    if (transfer->body.length + length > IO_BODY_MAX) {
        transfer->stopped_for = "the answer is too large";
        return 0;
    }
    note_arrival(transfer);
    buffer_add_bytes(&transfer->body, bytes, length);
    return length;
}

/* Runs when there is a connection, just before the request is written to it. */
static int on_sending(void *context, const char *peer, const char *local, int peer_port,
                      int local_port)
{
    struct transfer *transfer = context;

    (void)peer;
    (void)local;
    (void)peer_port;
    (void)local_port;
    if (transfer->send_by && http_now(transfer->task.system->http) >= transfer->send_by) {
        transfer->stopped_for = "the time to send it ran out";
        return CURL_PREREQFUNC_ABORT;
    }
    transfer->sendings++;
    return CURL_PREREQFUNC_OK;
}

/* Makes the kernel give up on a peer that has gone without a word. */
static int on_new_socket(void *context, curl_socket_t socket, curlsocktype purpose)
{
    unsigned limit = UNACKNOWLEDGED_MAX;

    (void)context;
    (void)purpose;
    (void)setsockopt(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, &limit, sizeof(limit));
    return CURL_SOCKOPT_OK;
}

static void add_header(struct transfer *transfer, const char *start, const char *value)
{
    struct buffer line = {0};

    buffer_add(&line, start);
    buffer_add(&line, value);
    transfer->headers = must_have(curl_slist_append(transfer->headers, buffer_text(&line)));
    buffer_free(&line);
}

static void set_message(struct transfer *transfer, const struct io_request *request)
{
    add_header(transfer, "User-Agent: ", "muster");
    add_header(transfer, "Accept: ", "application/json");
    if (request->token)
        add_header(transfer, "Authorization: Bearer ", request->token);
    if (request->body) {
        add_header(transfer, "Content-Type: ", request->content_type);
        add_header(transfer, "Expect:", "");
        curl_easy_setopt(transfer->easy, CURLOPT_COPYPOSTFIELDS, request->body);
    }
    curl_easy_setopt(transfer->easy, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(transfer->easy, CURLOPT_HTTPHEADER, transfer->headers);
}

static void set_connection(CURL *easy, struct http *http, int64_t timeout)
{
    int64_t idle_max = min64(IDLE_MAX, max64(http_now(http) - http->last_timeout, SECOND));

    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_UPLOAD_BUFFERSIZE, SEND_BUFFER_SIZE);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)max64(timeout, 1));
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT);
    curl_easy_setopt(easy, CURLOPT_MAXAGE_CONN, (long)(idle_max / SECOND));
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPIDLE, (long)(PROBE_INTERVAL / SECOND));
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPINTVL, (long)(PROBE_INTERVAL / SECOND));
    curl_easy_setopt(easy, CURLOPT_SOCKOPTFUNCTION, on_new_socket);
}

struct io_task *http_start(struct io *io, const struct io_request *request, io_data *data,
                           io_done *done, void *context)
{
    struct http *http = ((struct system_io *)io)->http;
    struct transfer *transfer = xcalloc(1, sizeof(*transfer));
    CURL *easy = http->spare.count > 0 ? list_pop(&http->spare) : must_have(curl_easy_init());

    task_enter(&transfer->task, io, transfer_destroy);
    transfer->easy = easy;
    transfer->send_by = request->send_by;
    transfer->data = data;
    transfer->done = done;
    transfer->context = context;
    transfer->route = route_apply(easy, request, &http->trust, &transfer->headers);
    set_message(transfer, request);
    set_connection(easy, http, request->timeout);
    curl_easy_setopt(easy, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->detail);
    curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, on_sending);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, transfer);
    if (curl_multi_add_handle(http->multi, easy) != CURLM_OK)
        must_have(NULL);
    return &transfer->task;
}

struct http *http_create(struct system_io *system, struct error *err)
{
    CURLcode code = curl_global_init(CURL_GLOBAL_DEFAULT);
    struct http *http;

    if (code != CURLE_OK) {
        error_set(err, "cannot start libcurl: %s", curl_easy_strerror(code));
        return NULL;
    }
    http = xcalloc(1, sizeof(*http));
    http->system = system;
    http->multi = must_have(curl_multi_init());
    http->timer = must_have(evtimer_new(system->base, on_event, http));
    curl_multi_setopt(http->multi, CURLMOPT_MAXCONNECTS, CONNECTIONS_KEPT);
    curl_multi_setopt(http->multi, CURLMOPT_PIPELINING, (long)CURLPIPE_NOTHING);
    curl_multi_setopt(http->multi, CURLMOPT_SOCKETFUNCTION, on_socket_interest);
    curl_multi_setopt(http->multi, CURLMOPT_SOCKETDATA, http);
    curl_multi_setopt(http->multi, CURLMOPT_TIMERFUNCTION, on_timer_interest);
    curl_multi_setopt(http->multi, CURLMOPT_TIMERDATA, http);
    return http;
}

void http_destroy(struct http *http)
{
    if (!http)
        return;
    while (http->spare.count > 0)
        curl_easy_cleanup(list_pop(&http->spare));
    curl_multi_cleanup(http->multi);
    event_free(http->timer);
    trust_free(&http->trust);
    list_free(&http->spare);
    list_free(&http->arrived);
    free(http);
    curl_global_cleanup();
}
