/* A growable buffer, in which all text is built. A zeroed buffer is empty. Text from users goes in
 * through base/escape.h or base/json_writer.h. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct arena;

struct buffer {
    char *bytes;
    size_t length;
    size_t capacity;
};

/* Appends `length` bytes as they are. */
void buffer_add_bytes(struct buffer *buffer, const void *bytes, size_t length);

/* Appends `text` as it is. */
void buffer_add(struct buffer *buffer, const char *text);

/* Appends formatted text, escaping nothing. */
void buffer_printf(struct buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Appends a number as one field of a map's key. It is compact and quick, and not for people. */
void buffer_add_key(struct buffer *buffer, uint64_t field);

/* As buffer_add_key(), for the address of something interned. */
void buffer_add_key_of(struct buffer *buffer, const void *interned);

/* Returns the content, terminated and never NULL. It lasts until the buffer next changes. */
const char *buffer_text(const struct buffer *buffer);

/* Empties the buffer, and keeps its room. */
void buffer_clear(struct buffer *buffer);

/* Returns a copy of the content in `arena`, and frees the buffer. */
char *buffer_finish(struct buffer *buffer, struct arena *arena);

/* Frees the content, and leaves the buffer empty. */
void buffer_free(struct buffer *buffer);
