#include "base/json_scan.h"

#include <limits.h>
#include <string.h>

#include "base/json.h"

static bool is_space(char byte)
{
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

static bool fail(struct json_scan *scan)
{
    scan->failed = true;
    return false;
}

struct json_scan json_scan_start(const char *text, size_t length)
{
    return (struct json_scan){.at = text, .end = text + length};
}

int json_scan_peek(struct json_scan *scan)
{
    if (scan->failed)
        return -1;
    while (scan->at < scan->end && is_space(*scan->at))
        scan->at++;
    return scan->at < scan->end ? (unsigned char)*scan->at : -1;
}

static bool take(struct json_scan *scan, char byte)
{
    if (json_scan_peek(scan) != byte)
        return false;
    scan->at++;
    return true;
}

bool json_scan_enter(struct json_scan *scan, char bracket)
{
    scan->just_entered = take(scan, bracket);
    return scan->just_entered;
}

static bool step(struct json_scan *scan, char closer)
{
    bool first = scan->just_entered;

    scan->just_entered = false;
    if (scan->failed || take(scan, closer))
        return false;
    if ((!first && !take(scan, ',')) || json_scan_peek(scan) < 0)
        return fail(scan);
    return true;
}

static bool skip_string(struct json_scan *scan)
{
    for (const char *at = scan->at + 1; at < scan->end; at++) {
        if (*at == '"') {
            scan->at = at + 1;
            return true;
        }
        if (*at == '\\' && at + 1 < scan->end)
            at++;
    }
    return fail(scan);
}

bool json_scan_member(struct json_scan *scan, struct json_span *key)
{
    if (!step(scan, '}'))
        return false;

    const char *quote = scan->at;

    if (*quote != '"' || !skip_string(scan))
        return fail(scan);
    *key = (struct json_span){.text = quote + 1, .length = (size_t)(scan->at - quote) - 2};
    if (!take(scan, ':') || json_scan_peek(scan) < 0)
        return fail(scan);
    return true;
}

bool json_scan_item(struct json_scan *scan)
{
    return step(scan, ']');
}

static void skip_container(struct json_scan *scan)
{
    size_t depth = 0;

    while (scan->at < scan->end && !scan->failed) {
        char byte = *scan->at;

        if (byte == '"') {
            skip_string(scan);
            continue;
        }
        scan->at++;
        if ((byte == '{' || byte == '[') && ++depth > scan->deepest)
            scan->deepest = depth;
        if ((byte == '}' || byte == ']') && --depth == 0)
            return;
    }
    fail(scan);
}

static void skip_word(struct json_scan *scan)
{
    const char *start = scan->at;

    while (scan->at < scan->end && !is_space(*scan->at) && !strchr(",]}", *scan->at))
        scan->at++;
    if (scan->at == start)
        fail(scan);
}

struct json_span json_scan_skip(struct json_scan *scan)
{
    int first = json_scan_peek(scan);
    const char *start = scan->at;

    if (first < 0)
        fail(scan);
    else if (first == '{' || first == '[')
        skip_container(scan);
    else if (first == '"')
        skip_string(scan);
    else
        skip_word(scan);
    return (struct json_span){.text = start, .length = (size_t)(scan->at - start)};
}

const struct json *json_scan_parse(struct json_scan *scan, struct arena *arena)
{
    if (json_scan_peek(scan) < 0) {
        fail(scan);
        return NULL;
    }

    size_t left = (size_t)(scan->end - scan->at);
    size_t used = 0;
    const struct json *value =
        json_parse_prefix(arena, scan->at, left < OBJECT_SIZE_MAX ? left : OBJECT_SIZE_MAX, &used);

    scan->at += used;
    scan->failed = !value;
    return value;
}

bool json_span_is(struct json_span span, const char *text)
{
    return span.length == strlen(text) && memcmp(span.text, text, span.length) == 0;
}

int count_lines(const char *from, const char *to)
{
    int lines = 0;

    for (; from < to && lines < INT_MAX / 2; from++)
        lines += *from == '\n';
    return lines;
}
