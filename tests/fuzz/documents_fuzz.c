/* The input is read as a file of manifests. Each value's line must be in the file, and each error
 * must begin with a line. */
#include <assert.h>
#include <stdint.h>
#include <string.h>

#include "base/documents.h"
#include "base/error.h"
#include "base/json.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int check_object(void *size, const struct document *document, struct error *err)
{
    const struct json *value = document->root;

    (void)err;
    assert(document->kind && document->api_version && json_type(value) == JSON_OBJECT);
    while (json_first(value))
        value = json_next(json_first(value)) ? json_next(json_first(value)) : json_first(value);

    int line = document_line(document, value);

    assert(line >= 1 && (size_t)line <= *(size_t *)size + 1);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;

    if (documents_read((const char *)data, size, check_object, &size, &err) < 0)
        assert(strstr(err.message, "line ") == err.message);
    return 0;
}
