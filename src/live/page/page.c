#include "live/page/page.h"

#include <arpa/inet.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "live/live.h"
#include "live/page/desk.h"
#include "live/page/usage.h"
#include "live/plain_server.h"
#include "live/probe_server.h"

#define PLAIN_TEXT "text/plain; charset=utf-8"
#define POLICY                                                                                     \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "                    \
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "            \
    "require-trusted-types-for 'script'"

enum {
    STATUS_MISDIRECTED = 421,
    LOOPBACK_NET = 127,
};

struct page {
    struct plain_server *server;
    page_file_finder *find_file;
    bool is_on_loopback;
    struct usage_log *usage;
    struct desk *desk;
};

static const struct {
    const char *ending;
    const char *type;
} types[] = {
    {".html", "text/html; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".svg", "image/svg+xml"},
};

static bool is_loopback(const struct sockaddr_storage *socket)
{
    if (socket->ss_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)socket)->sin6_addr);
    return ntohl(((const struct sockaddr_in *)socket)->sin_addr.s_addr) >> 24 == LOOPBACK_NET;
}

/* A name of someone else's can be made to resolve to this machine, but an address cannot. */
static bool is_local_name(const char *host)
{
    struct in_addr address;

    return host && (strcmp(host, "localhost") == 0 || strcmp(host, "[::1]") == 0 ||
                    inet_pton(AF_INET, host, &address) == 1);
}

static void serve_file(const struct page *page, struct evhttp_request *request, const char *path)
{
    struct buffer name = {0};

    buffer_printf(&name, "page%s", strcmp(path, "/") == 0 ? "/index.html" : path);

    const char *text = path[0] == '/' ? page->find_file(buffer_text(&name)) : NULL;
    const char *ending = strrchr(buffer_text(&name), '.');
    const char *type = PLAIN_TEXT;

    for (size_t i = 0; text && i < ARRAY_LEN(types); i++) {
        if (strcmp(ending, types[i].ending) == 0)
            type = types[i].type;
    }
    plain_respond(request, text ? HTTP_OK : HTTP_NOTFOUND, type, text ? text : "Not found.\n");
    buffer_free(&name);
}

static void serve_gang(const struct page *page, struct evhttp_request *request)
{
    const char *query = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(request));
    struct evkeyvalq fields = {0};
    const char *key = NULL;

    if (evhttp_parse_query_str(query ? query : "", &fields) == 0)
        key = evhttp_find_header(&fields, "key");
    if (key && *key)
        desk_ask(page->desk, request, key);
    else
        plain_respond(request, HTTP_BADREQUEST, PLAIN_TEXT, "Name a gang: /api/gang?key=KEY\n");
    evhttp_clear_headers(&fields);
}

static void on_request(void *context, struct evhttp_request *request, const char *path)
{
    const struct page *page = context;
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);

    evhttp_add_header(headers, "Content-Security-Policy", POLICY);
    evhttp_add_header(headers, "Cross-Origin-Resource-Policy", "same-origin");
    if (page->is_on_loopback && !is_local_name(evhttp_request_get_host(request)))
        plain_respond(request, STATUS_MISDIRECTED, PLAIN_TEXT,
                      "On a loopback address, the page answers only to localhost.\n");
    else if (strcmp(path, "/api/cluster") == 0)
        desk_ask(page->desk, request, DESK_CLUSTER);
    else if (strcmp(path, "/api/gang") == 0)
        serve_gang(page, request);
    else
        serve_file(page, request, path);
}

struct page *page_create(struct event_base *base, const struct listen_address *address,
                         struct live *live, page_file_finder *find_file, struct error *err)
{
    struct page *page = xcalloc(1, sizeof(*page));

    page->server = plain_server_create(base, address, on_request, page, err);
    if (!page->server) {
        free(page);
        return NULL;
    }
    page->find_file = find_file;
    page->is_on_loopback = is_loopback(&address->socket);
    page->usage = usage_log_create(live);
    page->desk = desk_create(live, page->usage);
    return page;
}

void page_destroy(struct page *page)
{
    if (!page)
        return;
    desk_destroy(page->desk);
    plain_server_destroy(page->server);
    usage_log_destroy(page->usage);
    free(page);
}
