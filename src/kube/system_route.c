#include "kube/system_route.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "kube/io.h"

static void trust_load(struct trust *trust, const char *authority)
{
    BIO *text = must_have(BIO_new_mem_buf(authority, -1));
    X509 *certificate;

    trust->text = xstrdup(authority);
    trust->store = must_have(X509_STORE_new());
    /* As for kubectl, an intermediate certificate will do as the authority. */
    X509_STORE_set_flags(trust->store, X509_V_FLAG_PARTIAL_CHAIN);
    while ((certificate = PEM_read_bio_X509(text, NULL, NULL, NULL))) {
        X509_STORE_add_cert(trust->store, certificate);
        X509_free(certificate);
    }
    ERR_clear_error();
    BIO_free(text);
}

void trust_free(struct trust *trust)
{
    X509_STORE_free(trust->store);
    free(trust->text);
}

static CURLcode on_tls_context(CURL *easy, void *tls, void *store)
{
    (void)easy;
    return SSL_CTX_set1_verify_cert_store(tls, store) ? CURLE_OK : CURLE_SSL_CACERT_BADFILE;
}

static void set_blob(CURL *easy, CURLoption option, const char *text)
{
    struct curl_blob blob = {(void *)text, strlen(text), CURL_BLOB_COPY};

    curl_easy_setopt(easy, option, &blob);
}

static void set_authority(CURL *easy, const char *authority, struct trust *trust)
{
    if (!trust->store)
        trust_load(trust, authority);
    if (strcmp(authority, trust->text) != 0) {
        set_blob(easy, CURLOPT_CAINFO_BLOB, authority);
        return;
    }
    curl_easy_setopt(easy, CURLOPT_SSL_CTX_FUNCTION, on_tls_context);
    curl_easy_setopt(easy, CURLOPT_SSL_CTX_DATA, trust->store);
}

static void set_tls(CURL *easy, const struct io_peer *peer, struct trust *trust)
{
    if (peer->insecure || peer->authority) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, NULL);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    }
    if (peer->insecure) {
        curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, 0L);
        curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, 0L);
    } else if (peer->authority) {
        set_authority(easy, peer->authority, trust);
    }
    if (peer->certificate && peer->key) {
        set_blob(easy, CURLOPT_SSLCERT_BLOB, peer->certificate);
        set_blob(easy, CURLOPT_SSLKEY_BLOB, peer->key);
    }
}

/* Where the host and the port are in a URL. */
struct address {
    const char *host;
    int host_length;
    int length; /* With the port. */
};

static struct address find_address(const char *url)
{
    const char *scheme_end = strstr(url, "://");
    const char *host = scheme_end ? scheme_end + strlen("://") : url;
    size_t length = strcspn(host, "/?");
    const char *bracket = memchr(host, ']', length);

    return (struct address){
        .host = host,
        .host_length = bracket ? (int)(bracket + 1 - host) : (int)strcspn(host, ":/?"),
        .length = (int)length,
    };
}

static bool host_is(struct address address, const char *name)
{
    return strlen(name) == (size_t)address.host_length &&
           strncmp(address.host, name, strlen(name)) == 0;
}

static bool is_loopback(struct address address)
{
    bool numeric = strspn(address.host, "0123456789.") == (size_t)address.host_length;

    return host_is(address, "localhost") || host_is(address, "[::1]") ||
           (numeric && strncmp(address.host, "127.", strlen("127.")) == 0);
}

/* As for kubectl, `proxy-url` knows no exceptions, and the environment's proxy spares loopback. */
static void set_proxy(CURL *easy, const struct io_peer *peer, struct address address)
{
    if (peer->proxy_url) {
        curl_easy_setopt(easy, CURLOPT_PROXY, peer->proxy_url);
        curl_easy_setopt(easy, CURLOPT_NOPROXY, "");
    } else if (is_loopback(address)) {
        curl_easy_setopt(easy, CURLOPT_PROXY, "");
    }
}

/* curl checks a certificate against the URL's host. So the expected name goes into the URL, and
 * the real host into the Host header and into a rule for where to connect. */
static struct curl_slist *set_renamed_url(CURL *easy, const struct io_request *request,
                                          struct address address, struct curl_slist **headers)
{
    const char *name = request->peer->server_name;
    struct buffer text = {0};
    struct curl_slist *rule;

    buffer_add_bytes(&text, request->url, (size_t)(address.host - request->url));
    buffer_printf(&text, strchr(name, ':') ? "[%s]" : "%s", name);
    buffer_add(&text, address.host + address.host_length);
    curl_easy_setopt(easy, CURLOPT_URL, buffer_text(&text));

    buffer_clear(&text);
    buffer_printf(&text, "Host: %.*s", address.length, address.host);
    *headers = must_have(curl_slist_append(*headers, buffer_text(&text)));

    buffer_clear(&text);
    buffer_printf(&text, "::%.*s:", address.host_length, address.host);
    rule = must_have(curl_slist_append(NULL, buffer_text(&text)));
    curl_easy_setopt(easy, CURLOPT_CONNECT_TO, rule);
    buffer_free(&text);
    return rule;
}

struct curl_slist *route_apply(CURL *easy, const struct io_request *request, struct trust *trust,
                               struct curl_slist **headers)
{
    struct address address = find_address(request->url);

    set_tls(easy, request->peer, trust);
    set_proxy(easy, request->peer, address);
    if (request->peer->server_name)
        return set_renamed_url(easy, request, address, headers);
    curl_easy_setopt(easy, CURLOPT_URL, request->url);
    return NULL;
}
