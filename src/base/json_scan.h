/* Walks JSON text without building a tree, so that a list of any size can be parsed one item at a
 * time. It checks the punctuation that it walks, and not what is inside the values that it skips.
 *
 *     struct json_scan scan = json_scan_start(text, length);
 *     struct json_span key;
 *
 *     json_scan_enter(&scan, '{');
 *     while (json_scan_member(&scan, &key)) {
 *         if (json_span_is(key, "items") && json_scan_enter(&scan, '['))
 *             while (json_scan_item(&scan))
 *                 use(json_scan_parse(&scan, arena));
 *         else
 *             json_scan_skip(&scan);
 *     }
 *     if (scan.failed) ...
 *
 * After a fault every call does nothing, and `at` stays where the fault is. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct arena;
struct json;

/* The most bytes that one object may take. An API server stores none above a fifth of this. */
#define OBJECT_SIZE_MAX ((size_t)8 << 20)

struct json_scan {
    const char *at;
    const char *end;
    size_t deepest; /* The deepest nesting in what was skipped. */
    bool just_entered;
    bool failed;
};

/* Part of the text; not terminated. */
struct json_span {
    const char *text;
    size_t length;
};

/* Returns a scan at the beginning of `text`. */
struct json_scan json_scan_start(const char *text, size_t length);

/* Passes white space and returns the next byte, or -1 at the end or after a fault. */
int json_scan_peek(struct json_scan *scan);

/* Steps into the next value if it begins with `bracket`, '{' or '['. Returns whether it did. */
bool json_scan_enter(struct json_scan *scan, char bracket);

/* Moves to the value of an object's next member, which must then be entered, parsed or skipped.
 * `key` gets its key as written, without the quotes. Returns false past the object's end. */
bool json_scan_member(struct json_scan *scan, struct json_span *key);

/* As json_scan_member(), in an array. */
bool json_scan_item(struct json_scan *scan);

/* Passes the next value, and returns its text. */
struct json_span json_scan_skip(struct json_scan *scan);

/* Parses and passes the next value. One that is broken, or longer than OBJECT_SIZE_MAX, is a fault
 * and gives NULL. */
const struct json *json_scan_parse(struct json_scan *scan, struct arena *arena);

/* Returns whether `span` holds exactly `text`. */
bool json_span_is(struct json_span span, const char *text);

/* Returns how many line feeds there are from `from` up to `to`. */
int count_lines(const char *from, const char *to);
