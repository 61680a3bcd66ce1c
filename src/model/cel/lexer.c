#include "model/cel/lexer.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

void lexer_fail(struct lexer *lexer, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    if (!lexer->failed) {
        error_set(lexer->err, "at column %d, %s", (int)(lexer->start - lexer->source) + 1,
                  arena_vprintf(lexer->arena, format, args));
    }
    va_end(args);
    lexer->failed = true;
    lexer->kind = TOKEN_END;
}

static bool is_in_name(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static const char *skip_space(const char *text)
{
    for (;;) {
        text += strspn(text, " \t\r\n\f");
        if (strncmp(text, "//", 2) != 0)
            return text;
        text += strcspn(text, "\n");
    }
}

static void take(struct lexer *lexer, enum token_kind kind, size_t length)
{
    lexer->kind = kind;
    lexer->text = arena_strndup(lexer->arena, lexer->start, length);
    lexer->rest = lexer->start + length;
}

static void read_name(struct lexer *lexer)
{
    size_t length = 0;

    while (is_in_name(lexer->start[length]))
        length++;
    take(lexer, TOKEN_NAME, length);
}

static void read_number(struct lexer *lexer)
{
    char *end = NULL;

    errno = 0;
    lexer->number = strtoll(lexer->start, &end, strncmp(lexer->start, "0x", 2) == 0 ? 16 : 10);

    bool overflows = errno == ERANGE;

    take(lexer, TOKEN_NUMBER, (size_t)(end - lexer->start));
    if (overflows)
        lexer_fail(lexer, "the number is too large");
    else if (is_in_name(*end) || (*end == '.' && isdigit((unsigned char)end[1])))
        lexer_fail(lexer, "only whole numbers without a suffix are supported");
}

/* Appends what the character after a backslash stands for. */
static void read_escape(struct lexer *lexer, char letter, struct buffer *out)
{
    static const char letters[] = "abfnrtv\\'\"`?";
    static const char meanings[] = "\a\b\f\n\r\t\v\\'\"`?";
    const char *found = strchr(letters, letter);

    if (found)
        buffer_add_bytes(out, &meanings[found - letters], 1);
    else
        lexer_fail(lexer, "the escape \\%c is not supported",
                   isgraph(letter & 0xff) ? letter : '?');
}

static void read_string(struct lexer *lexer, const char *quote, bool is_raw)
{
    size_t width = quote[1] == *quote && quote[2] == *quote ? 3 : 1;
    const char *at = quote + width;
    struct buffer content = {0};

    lexer->kind = TOKEN_STRING;
    for (; !lexer->failed && strncmp(at, quote, width) != 0; at++) {
        if (!*at || (width == 1 && (*at == '\n' || *at == '\r')))
            lexer_fail(lexer, "the string is not closed");
        else if (*at == '\\' && at[1] && !is_raw)
            read_escape(lexer, *++at, &content);
        else
            buffer_add_bytes(&content, at, 1);
    }
    lexer->text = buffer_finish(&content, lexer->arena);
    if (!lexer->failed)
        lexer->rest = at + width;
}

static void read_sign(struct lexer *lexer)
{
    static const char *const pairs[] = {"==", "!=", "<=", ">=", "&&", "||"};

    for (size_t i = 0; i < ARRAY_LEN(pairs); i++) {
        if (strncmp(lexer->start, pairs[i], 2) == 0) {
            take(lexer, TOKEN_SIGN, 2);
            return;
        }
    }
    if (isgraph((unsigned char)*lexer->start))
        take(lexer, TOKEN_SIGN, 1);
    else
        lexer_fail(lexer, "there is a character that may only be in a string");
}

static bool is_quote(char c)
{
    return c == '"' || c == '\'';
}

void lexer_next(struct lexer *lexer)
{
    if (lexer->failed)
        return;

    const char *start = lexer->start = skip_space(lexer->rest);

    if (!*start)
        take(lexer, TOKEN_END, 0);
    else if (is_quote(*start))
        read_string(lexer, start, false);
    else if ((*start == 'r' || *start == 'R') && is_quote(start[1]))
        read_string(lexer, start + 1, true);
    else if (isdigit((unsigned char)*start))
        read_number(lexer);
    else if (is_in_name(*start))
        read_name(lexer);
    else
        read_sign(lexer);
}

bool lexer_is(const struct lexer *lexer, const char *text)
{
    return (lexer->kind == TOKEN_SIGN || lexer->kind == TOKEN_NAME) &&
           strcmp(lexer->text, text) == 0;
}

bool lexer_accept(struct lexer *lexer, const char *text)
{
    if (!lexer_is(lexer, text))
        return false;
    lexer_next(lexer);
    return true;
}
