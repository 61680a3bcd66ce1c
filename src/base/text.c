#include "base/text.h"

#include <string.h>

int text_compare(const char *a, const char *b)
{
    if (a == b)
        return 0;
    if (!a || !b)
        return a ? -1 : 1;
    return strverscmp(a, b);
}

const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}
