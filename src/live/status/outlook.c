#include "live/status/outlook.h"

#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/timestamp.h"
#include "live/objects.h"

#define MARK "; expected start: "
#define PROMISE "(a promise)"
#define MOVE_LEAST (3 * MINUTE)

void outlook_update(struct expected_start *told, struct expected_start expected)
{
    if (expected.place == 0 || expected.place > OUTLOOK_PLACES)
        *told = (struct expected_start){0};
    else if (told->place == 0 || told->certainty != expected.certainty ||
             (expected.certainty != START_UNKNOWN &&
              llabs(expected.time - told->time) >= MOVE_LEAST))
        *told = expected;
}

const char *outlook_append(struct arena *arena, const char *message,
                           const struct expected_start *told)
{
    if (told->place == 0)
        return message;
    if (told->certainty == START_UNKNOWN)
        return arena_printf(arena, "%s" MARK "unknown", message);
    return arena_printf(arena, "%s" MARK "%s %s", message, time_text(arena, told->time),
                        told->certainty == START_PROMISE ? PROMISE : "(an estimate)");
}

const char *outlook_split(struct arena *arena, const char *text, struct expected_start *told)
{
    const char *mark = strrchr(text, ';');
    struct error err;

    *told = (struct expected_start){0};
    if (!mark || strncmp(mark, MARK, strlen(MARK)) != 0)
        return arena_strdup(arena, text);

    const char *rest = mark + strlen(MARK);

    told->place = 1;
    if (timestamp_parse(arena_strndup(arena, rest, strcspn(rest, " ")), &told->time, &err) == 0)
        told->certainty = strstr(rest, PROMISE) ? START_PROMISE : START_ESTIMATE;
    return arena_strndup(arena, text, (size_t)(mark - text));
}
