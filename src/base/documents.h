/* From the bytes of a manifest file to its objects, one at a time. The file may hold YAML or JSON
 * documents, separated by `---` or, in JSON, by nothing. A List, a PodList and the like, and a bare
 * array give their items; a list is never in memory as one tree, so it may be of any size. */
#pragma once

#include <stddef.h>

#include "base/json_scan.h"

struct error;
struct json;

/* One object, which lasts until its visit returns. */
struct document {
    const struct json *root;
    const char *api_version; /* Its own, or else that of its list. */
    const char *kind;

    /* For document_line(). */
    const char *file_start;
    const struct json *tree; /* The tree that `root` is in. */
    struct json_span source; /* The JSON text of `tree`; empty if that came from YAML. */
};

/* Returns 0 to go on, or -1 to stop with `err`. */
typedef int document_visit(void *context, const struct document *document, struct error *err);

/* Visits each object in order, up to the first fault. Its own errors begin with "line N: ". */
int documents_read(const char *text, size_t length, document_visit *visit, void *context,
                   struct error *err);

/* Returns the line of the file on which `value` begins, or with NULL the object. It may cost a
 * pass over the file: it is for error messages. */
int document_line(const struct document *document, const struct json *value);
