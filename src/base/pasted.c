#include "base/pasted.h"

#include <ctype.h>
#include <string.h>

#include "base/advice.h"
#include "base/arena.h"

/* Returns the length of the first of `marks` with which `text` begins, or 0. */
static size_t mark_length(const char *text, const char *const *marks)
{
    for (; *marks; marks++) {
        if (*text == **marks && strncmp(text, *marks, strlen(*marks)) == 0)
            return strlen(*marks);
    }
    return 0;
}

static size_t blank_length(const char *text)
{
    /* With the byte order mark, and the spaces of zero width, of a figure, narrow and wide. */
    static const char *const blanks[] = {
        NO_BREAK_SPACE, "\xEF\xBB\xBF", "\xE2\x80\x8B", "\xE2\x80\x87",
        "\xE2\x80\xAF", "\xE3\x80\x80", NULL,
    };

    return iscntrl((unsigned char)*text) ? 1 : mark_length(text, blanks);
}

/* Copying often loses the escape character of a colour code, or leaves something in its place. */
static size_t colour_length(const char *text)
{
    static const char *const escapes[] = {"\x1B[", "^[[", "\xEF\xBF\xBD[", "\xE2\x90\x9B[", NULL};
    static const char *const bare[] = {"[4m", "[0m", NULL};
    size_t length = mark_length(text, escapes);

    if (length == 0)
        return mark_length(text, bare);
    length += strspn(text + length, "0123456789;?");
    return length + (isalpha((unsigned char)text[length]) != 0);
}

static void clean(char *line)
{
    char *out = line;

    for (const char *in = line; *in;) {
        size_t colour = colour_length(in);
        size_t blank = blank_length(in);

        if (colour) {
            in += colour;
        } else if (blank) {
            in += blank;
            *out++ = ' ';
        } else {
            *out++ = *in++;
        }
    }
    *out = '\0';
}

char *pasted_line(struct pasted *lines, struct arena *arena)
{
    const char *stop = lines->next;

    if (stop == lines->end)
        return NULL;
    while (stop < lines->end && *stop != '\n' && *stop != '\r')
        stop++;

    char *line = arena_strndup(arena, lines->next, (size_t)(stop - lines->next));

    if (lines->end - stop >= 2 && stop[0] == '\r' && stop[1] == '\n')
        stop++;
    lines->next = stop + (stop < lines->end);
    lines->number++;
    clean(line);
    return line;
}
