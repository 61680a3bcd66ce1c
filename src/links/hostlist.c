#include "links/hostlist.h"

#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/list.h"

enum {
    NAME_MAX_LENGTH = 253,
    DIGITS_MAX = 18,
};

struct expansion {
    struct arena *arena;
    struct list *names;
    size_t *used;
    struct buffer name; /* What the brackets so far have made. */
};

struct range {
    long long first;
    long long last;
    int width; /* Numbers are padded with zeros to that of the first. */
};

/* Reads a number at `*text`, and moves past it. Returns -1 if there is none. */
static long long read_number(const char **text)
{
    size_t digits = strspn(*text, "0123456789");
    long long number = digits > 0 && digits <= DIGITS_MAX ? strtoll(*text, NULL, 10) : -1;

    *text += digits;
    return number;
}

/* Reads "7" or "01-12" at `*text`, and moves to the comma or bracket after it. */
static int read_range(const char **text, struct range *range, struct error *err)
{
    const char *start = *text;

    range->first = read_number(text);
    range->last = range->first;
    range->width = (int)(*text - start);
    if (**text == '-') {
        (*text)++;
        range->last = read_number(text);
    }
    if (range->first < 0 || range->last < 0 || (**text != ',' && **text != ']'))
        return error_set(err, "brackets hold numbers and ranges, such as [1-4,7]");
    if (range->last < range->first)
        return error_set(err, "the range %.*s runs backwards", (int)(*text - start), start);
    return 0;
}

static int add_name(struct expansion *expansion, struct error *err)
{
    if (++*expansion->used > HOSTLIST_NAMES_MAX)
        return error_set(err, "that makes more than %d names", HOSTLIST_NAMES_MAX);
    list_add(expansion->names, arena_strndup(expansion->arena, buffer_text(&expansion->name),
                                             expansion->name.length));
    return 0;
}

/* Adds every name that the rest of one item, from `text` to `end`, completes. */
static int expand_item(struct expansion *expansion, const char *text, const char *end,
                       struct error *err)
{
    const char *open = memchr(text, '[', (size_t)(end - text));

    buffer_add_bytes(&expansion->name, text, (size_t)((open ? open : end) - text));
    if (expansion->name.length > NAME_MAX_LENGTH)
        return error_set(err, "a name may have %d characters", NAME_MAX_LENGTH);
    if (!open)
        return add_name(expansion, err);

    const char *close = strchr(open, ']');
    size_t stem = expansion->name.length;
    struct range range;

    for (const char *next = open; next != close;) {
        next++;
        if (read_range(&next, &range, err) < 0)
            return -1;
        for (long long number = range.first; number <= range.last; number++) {
            expansion->name.length = stem;
            buffer_printf(&expansion->name, "%0*lld", range.width, number);
            if (expand_item(expansion, close + 1, end, err) < 0)
                return -1;
        }
    }
    return 0;
}

/* Returns the comma or terminator after the first item, or NULL if its brackets do not pair. */
static const char *item_end(const char *text)
{
    for (text += strcspn(text, ",[]"); *text == '['; text += strcspn(text, ",[]")) {
        text += 1 + strcspn(text + 1, "[]");
        if (*text++ != ']')
            return NULL;
    }
    return *text == ']' ? NULL : text;
}

int hostlist_expand(struct arena *arena, const char *text, struct list *names, size_t *used,
                    struct error *err)
{
    struct expansion expansion = {.arena = arena, .names = names, .used = used};
    int rc = 0;

    for (const char *item = text, *end; rc == 0 && *item; item = end + (*end == ',')) {
        end = item_end(item);
        if (!end) {
            rc = error_set(err, "its brackets do not pair");
            break;
        }
        buffer_clear(&expansion.name);
        if (end > item)
            rc = expand_item(&expansion, item, end, err);
    }
    buffer_free(&expansion.name);
    return rc < 0 ? error_wrap(err, "\"%.100s\"", text) : 0;
}
