#include "base/advice.h"

#include <string.h>

static bool has(const char *text, size_t length, const char *mark)
{
    return memmem(text, length, mark, strlen(mark));
}

bool template_marks(const char *text, size_t length)
{
    return has(text, length, "{{") || has(text, length, "{%") || has(text, length, "${");
}

static const char *advice_for(const char *line, size_t length)
{
    if (template_marks(line, length))
        return TEMPLATE_ADVICE;
    if (has(line, length, NO_BREAK_SPACE))
        return "this line has a no-break space (U+00A0); replace it with a plain one";
    if (length >= 3 && has(line, 3, "```"))
        return "this is a Markdown code fence; remove it";
    if (length >= 2 && has(line, 2, "//"))
        return "a comment begins with #, not with //";
    return NULL;
}

const char *advice_for_line(const char *text, size_t length, int before)
{
    const char *end = text + length;

    for (; before >= 0; before--) {
        const char *feed = memchr(text, '\n', (size_t)(end - text));

        if (before == 0)
            return advice_for(text, (size_t)((feed ? feed : end) - text));
        if (!feed)
            break;
        text = feed + 1;
    }
    return NULL;
}
