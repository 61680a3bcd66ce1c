#include "api/gangs/findings.h"

#include <stdarg.h>
#include <string.h>

#include "base/arena.h"
#include "base/list.h"

enum {
    WARNINGS_MAX = 16
};

void findings_refuse(struct findings *findings, const char *format, ...)
{
    va_list args;

    if (findings->invalid)
        return;
    va_start(args, format);
    findings->invalid = arena_vprintf(findings->arena, format, args);
    va_end(args);
}

void findings_warn(struct findings *findings, const char *format, ...)
{
    struct finding *remark = arena_alloc(findings->arena, 1, sizeof(*remark));
    va_list args;

    va_start(args, format);
    remark->text = arena_vprintf(findings->arena, format, args);
    va_end(args);
    remark->next = findings->warnings;
    findings->warnings = remark;
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(a, b);
}

const char *const *findings_list(const struct findings *findings, size_t *count)
{
    const char *kept[WARNINGS_MAX];
    struct list texts = {0};

    for (const struct finding *remark = findings->warnings; remark; remark = remark->next)
        list_add(&texts, (void *)remark->text);
    list_sort(&texts, compare_texts);
    *count = 0;
    for (size_t i = 0; i < texts.count && *count < WARNINGS_MAX; i++) {
        if (i == 0 || strcmp(texts.items[i], texts.items[i - 1]) != 0)
            kept[(*count)++] = texts.items[i];
    }
    list_free(&texts);
    return arena_copy(findings->arena, kept, *count, sizeof(*kept));
}
