/* Kubernetes' conventions over HTTP: from a request to its URL, and from an answer to a reply. */
#pragma once

#include <stdint.h>

#include "kube/client.h"

struct arena;
struct buffer;

/* Returns the HTTP method of a verb. */
const char *wire_method(enum request_verb verb);

/* Returns the content type of a verb's body. */
const char *wire_content_type(enum request_verb verb);

/* Appends the path and the query. Unless it is a watch, the server is told of `timeout`. */
void wire_add_path(struct buffer *url, const struct request *request, int64_t timeout);

/* Says what a result means. The reply borrows from `result` and from `arena`. */
struct reply wire_reply(struct arena *arena, const struct request *request,
                        const struct io_result *result);
