#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"

enum {
    SMALLEST_CAPACITY = 128
};

/* Returns the end of the content, with room after it for `more` bytes and a terminator. */
static char *reserve(struct buffer *buffer, size_t more)
{
    size_t needed = buffer->length + more + 1;

    if (!buffer->bytes || needed > buffer->capacity) {
        buffer->capacity = needed + buffer->length + SMALLEST_CAPACITY;
        buffer->bytes = xreallocarray(buffer->bytes, buffer->capacity, 1);
    }
    return buffer->bytes + buffer->length;
}

void buffer_add_bytes(struct buffer *buffer, const void *bytes, size_t length)
{
    char *end = reserve(buffer, length);

    if (length)
        memcpy(end, bytes, length);
    end[length] = '\0';
    buffer->length += length;
}

void buffer_add(struct buffer *buffer, const char *text)
{
    buffer_add_bytes(buffer, text, strlen(text));
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    char *end = reserve(buffer, 0);
    size_t room = buffer->capacity - buffer->length;
    va_list args;

    va_start(args, format);

    int written = vsnprintf(end, room, format, args);
    size_t length = written > 0 ? (size_t)written : 0;

    va_end(args);
    if (length >= room) {
        va_start(args, format);
        (void)vsnprintf(reserve(buffer, length), length + 1, format, args);
        va_end(args);
    }
    buffer->length += length;
}

void buffer_add_key(struct buffer *buffer, uint64_t field)
{
    unsigned char digits[11];
    size_t length = 0;

    for (; field; field >>= 7)
        digits[length++] = (unsigned char)(field | 0x80);
    digits[length++] = ',';
    buffer_add_bytes(buffer, digits, length);
}

void buffer_add_key_of(struct buffer *buffer, const void *interned)
{
    buffer_add_key(buffer, (uintptr_t)interned);
}

const char *buffer_text(const struct buffer *buffer)
{
    return buffer->length ? buffer->bytes : "";
}

void buffer_clear(struct buffer *buffer)
{
    buffer->length = 0;
}

char *buffer_finish(struct buffer *buffer, struct arena *arena)
{
    char *text = arena_strndup(arena, buffer_text(buffer), buffer->length);

    buffer_free(buffer);
    return text;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}
