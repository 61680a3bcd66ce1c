#include "kube/splitter.h"

#include <string.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/json.h"
#include "base/json_scan.h"

static struct arena *fresh_scratch(struct splitter *splitter)
{
    if (splitter->scratch)
        arena_reset(splitter->scratch);
    else
        splitter->scratch = arena_create();
    return splitter->scratch;
}

static void read_items(struct splitter *splitter, struct json_scan *scan)
{
    while (json_scan_item(scan)) {
        struct json_scan before = *scan;
        const struct json *item = json_scan_parse(scan, fresh_scratch(splitter));

        if (!item) {
            *scan = before;
            json_scan_skip(scan);
        }
        if (!scan->failed)
            splitter->take(splitter->context, item);
    }
}

const struct json *splitter_read_page(struct splitter *splitter, const char *text, size_t length,
                                      struct error *err)
{
    struct json_scan scan = json_scan_start(text, length);
    struct json_scan at_metadata = json_scan_start(text, 0);
    const struct json *metadata;
    struct json_span key;
    bool entered = json_scan_enter(&scan, '{');

    while (entered && json_scan_member(&scan, &key)) {
        if (json_span_is(key, "metadata"))
            at_metadata = scan;
        if (json_span_is(key, "items") && json_scan_enter(&scan, '['))
            read_items(splitter, &scan);
        else
            json_scan_skip(&scan);
    }
    metadata = json_scan_parse(&at_metadata, fresh_scratch(splitter));
    if (scan.failed || !json_string(json_get(metadata, "resourceVersion"))) {
        error_set(err, "the answer is no list, or is broken at byte %td", scan.at - text);
        return NULL;
    }
    return metadata;
}

static void take_line(struct splitter *splitter, const char *text, size_t length)
{
    struct json_scan scan = json_scan_start(text, length);
    struct error ignored;

    if (splitter->overlong)
        splitter->take(splitter->context, NULL);
    else if (json_scan_peek(&scan) >= 0)
        splitter->take(splitter->context,
                       json_parse(fresh_scratch(splitter), text, length, &ignored));
    splitter->overlong = false;
    buffer_clear(&splitter->line);
}

void splitter_feed(struct splitter *splitter, const char *bytes, size_t length)
{
    struct buffer *line = &splitter->line;

    while (length > 0) {
        const char *end = memchr(bytes, '\n', length);
        size_t used = end ? (size_t)(end - bytes) + 1 : length;

        if (line->length + used > OBJECT_SIZE_MAX)
            splitter->overlong = true;
        if (end && line->length == 0) {
            take_line(splitter, bytes, used);
        } else {
            buffer_add_bytes(line, bytes, splitter->overlong ? 0 : used);
            if (end)
                take_line(splitter, line->bytes, line->length);
        }
        bytes += used;
        length -= used;
    }
}

void splitter_clear(struct splitter *splitter)
{
    arena_destroy(splitter->scratch);
    splitter->scratch = NULL;
    buffer_free(&splitter->line);
    splitter->overlong = false;
}
