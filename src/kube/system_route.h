/* Tells curl how to reach a peer: whom to trust, which certificate to show, which name to expect,
 * and which proxy to use. */
#pragma once

#include <curl/curl.h>
#include <openssl/types.h>

struct io_request;

/* The first authority that was asked for, parsed once for all connections. Zeroed, it is empty. */
struct trust {
    char *text;
    X509_STORE *store;
};

/* Sets the URL of `easy` and the way there. Returns a list that must outlast the transfer, to free
 * with curl_slist_free_all(), or NULL. It may add to `headers`. */
struct curl_slist *route_apply(CURL *easy, const struct io_request *request, struct trust *trust,
                               struct curl_slist **headers);

/* Frees what `trust` holds. */
void trust_free(struct trust *trust);
