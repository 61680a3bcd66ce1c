#include "base/template.h"

#include <string.h>

bool template_marks(const char *text, size_t length)
{
    return memmem(text, length, "{{", 2) || memmem(text, length, "{%", 2) ||
           memmem(text, length, "${", 2);
}

bool template_on_line(const char *text, size_t length, int before)
{
    const char *end = text + length;

    for (; before >= 0; before--) {
        const char *feed = memchr(text, '\n', (size_t)(end - text));

        if (before == 0)
            return template_marks(text, (size_t)((feed ? feed : end) - text));
        if (!feed)
            break;
        text = feed + 1;
    }
    return false;
}
