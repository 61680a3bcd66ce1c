/* Cuts a page of a list, or the stream of a watch, into objects. Only one is parsed at a time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/buffer.h"

struct arena;
struct error;
struct json;

struct splitter {
    /* Is given each item or event, which lasts until it returns; or NULL for one that is broken,
     * nested too deep, or longer than OBJECT_SIZE_MAX. */
    void (*take)(void *context, const struct json *value);
    void *context;

    /* The rest starts zeroed. */
    struct arena *scratch;
    struct buffer line; /* The beginning of an event whose end has not come. */
    bool overlong;      /* That event is being thrown away. */
};

/* Passes on the items of a page, and returns its `metadata`, which lasts until the next call here.
 * Returns NULL, perhaps after some items, if the text is no list. */
const struct json *splitter_read_page(struct splitter *splitter, const char *text, size_t length,
                                      struct error *err);

/* Passes on the events that these bytes complete. A watch sends one a line. */
void splitter_feed(struct splitter *splitter, const char *bytes, size_t length);

/* Forgets an unfinished event, and frees all memory. The splitter may be used again. */
void splitter_clear(struct splitter *splitter);
