/* The input is read as a page of a list, and as a watch. A watch must give the same events however
 * its bytes are cut into pieces. */
#include <assert.h>
#include <stdint.h>
#include <string.h>

#include "base/error.h"
#include "base/json.h"
#include "base/number.h"
#include "kube/splitter.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void print_value(void *out, const struct json *value)
{
    json_print(out, value);
    buffer_add(out, "\n");
}

static void read_page(const char *text, size_t size)
{
    struct buffer out = {0};
    struct splitter splitter = {.take = print_value, .context = &out};
    struct error err;
    const struct json *metadata = splitter_read_page(&splitter, text, size, &err);

    assert(!metadata || json_string(json_get(metadata, "resourceVersion")));
    splitter_clear(&splitter);
    buffer_free(&out);
}

static void read_watch(const char *text, size_t size, size_t piece, struct buffer *out)
{
    struct splitter splitter = {.take = print_value, .context = out};

    for (size_t at = 0; at < size; at += piece)
        splitter_feed(&splitter, text + at, (size_t)min64((int64_t)piece, (int64_t)(size - at)));
    splitter_clear(&splitter);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buffer whole = {0};
    struct buffer pieces = {0};

    read_page((const char *)data, size);
    read_watch((const char *)data, size, size, &whole);
    read_watch((const char *)data, size, 1 + size % 13, &pieces);
    assert(strcmp(buffer_text(&whole), buffer_text(&pieces)) == 0);
    buffer_free(&whole);
    buffer_free(&pieces);
    return 0;
}
