#include "live/outlook.h"

#include <stdlib.h>

#include "base/arena.h"
#include "base/timestamp.h"
#include "live/objects.h"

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
        return arena_printf(arena, "%s; expected start: unknown", message);
    return arena_printf(arena, "%s; expected start: %s (%s)", message, time_text(arena, told->time),
                        told->certainty == START_PROMISE ? "a promise" : "an estimate");
}
