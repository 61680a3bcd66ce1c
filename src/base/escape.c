#include "base/escape.h"

#include <ctype.h>
#include <openssl/asn1.h>
#include <openssl/evp.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/buffer.h"

/* Appends an escape for the character `code` and returns true, if it needs one. */
typedef bool escaper(struct buffer *out, unsigned long code);

static size_t plain_length(const char *text)
{
    size_t length = 0;

    while (text[length] >= ' ' && text[length] <= '~' && text[length] != '"' &&
           text[length] != '\\' && text[length] != '&' && text[length] != '\'' &&
           text[length] != '<' && text[length] != '>')
        length++;
    return length;
}

/* Appends the first character of `text`, and returns how many bytes it had. */
static size_t add_character(struct buffer *out, const char *text, escaper *escape)
{
    unsigned long code = 0;
    int length = UTF8_getc((const unsigned char *)text, (int)strnlen(text, 4), &code);

    if (length <= 0 || code > 0x10ffff) {
        buffer_add(out, "\xef\xbf\xbd");
        return 1;
    }
    if (!escape(out, code))
        buffer_add_bytes(out, text, (size_t)length);
    return (size_t)length;
}

static void add_escaped(struct buffer *out, const char *text, escaper *escape)
{
    while (*text) {
        size_t plain = plain_length(text);

        buffer_add_bytes(out, text, plain);
        text += plain;
        if (*text)
            text += add_character(out, text, escape);
    }
}

static bool for_metrics(struct buffer *out, unsigned long code)
{
    if (code != '"' && code != '\\' && code != '\n')
        return false;
    buffer_printf(out, "\\%c", code == '\n' ? 'n' : (int)code);
    return true;
}

/* These would turn the rest of a line around. */
static bool overrides_direction(unsigned long code)
{
    return (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

static bool for_terminal(struct buffer *out, unsigned long code)
{
    if (code >= ' ' && (code < 0x7f || code > 0x9f) && !overrides_direction(code))
        return false;
    buffer_printf(out, "\\u%04lx", code);
    return true;
}

static bool for_json(struct buffer *out, unsigned long code)
{
    return for_metrics(out, code) || for_terminal(out, code);
}

static bool for_html(struct buffer *out, unsigned long code)
{
    if (code != '&' && code != '<' && code != '>' && code != '"' && code != '\'')
        return for_terminal(out, code);
    buffer_printf(out, "&#%lu;", code);
    return true;
}

static bool for_csv(struct buffer *out, unsigned long code)
{
    if (code != '"')
        return for_terminal(out, code);
    buffer_add(out, "\"\"");
    return true;
}

static void add_quoted(struct buffer *out, const char *text, escaper *escape)
{
    buffer_add(out, "\"");
    add_escaped(out, text, escape);
    buffer_add(out, "\"");
}

void escape_json(struct buffer *out, const char *text)
{
    add_quoted(out, text, for_json);
}

void escape_metric_label(struct buffer *out, const char *text)
{
    add_quoted(out, text, for_metrics);
}

void escape_terminal(struct buffer *out, const char *text)
{
    add_escaped(out, text, for_terminal);
}

void escape_html(struct buffer *out, const char *text)
{
    add_escaped(out, text, for_html);
}

void escape_csv(struct buffer *out, const char *text)
{
    const char *quote = strpbrk(text, ",;\"") ? "\"" : "";

    buffer_add(out, quote);
    if (strspn(text + strspn(text, " "), "=+-@") > 0)
        buffer_add(out, "'");
    add_escaped(out, text, for_csv);
    buffer_add(out, quote);
}

static bool is_unreserved(char byte)
{
    return isalnum((unsigned char)byte) || byte == '-' || byte == '.' || byte == '_' || byte == '~';
}

void escape_url(struct buffer *out, const char *text)
{
    while (*text) {
        size_t plain = 0;

        while (is_unreserved(text[plain]))
            plain++;
        buffer_add_bytes(out, text, plain);
        text += plain;
        if (*text)
            buffer_printf(out, "%%%02X", (unsigned char)*text++);
    }
}

void escape_base64(struct buffer *out, const char *text)
{
    size_t length = strlen(text);
    unsigned char *encoded = xcalloc(length / 3 + 2, 4);

    EVP_EncodeBlock(encoded, (const unsigned char *)text, (int)length);
    buffer_add(out, (const char *)encoded);
    free(encoded);
}
