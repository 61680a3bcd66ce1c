#include "report/phrases.h"

#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/json_writer.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "model/shape.h"

#define MILLICORES 1000.0
#define KIBI 1024.0
#define EXACT_LENGTH_MAX 7

const char *phrase_duration(struct arena *arena, int64_t duration)
{
    long long left = max64(duration, 0);

    if (left < 2 * MINUTE)
        return arena_printf(arena, "%llds", left / SECOND);
    if (left < HOUR)
        return arena_printf(arena, "%lldm", left / MINUTE);

    bool in_days = left >= 2 * DAY;
    long long large = left / (in_days ? DAY : HOUR);
    long long small = in_days ? left % DAY / HOUR : left % HOUR / MINUTE;
    const char *units = in_days ? "dh" : "hm";

    if (small == 0)
        return arena_printf(arena, "%lld%c", large, units[0]);
    return arena_printf(arena, "%lld%c%lld%c", large, units[0], small, units[1]);
}

const char *phrase_until(struct arena *arena, int64_t time, int64_t now)
{
    return time <= now ? "now" : arena_printf(arena, "in %s", phrase_duration(arena, time - now));
}

const char *phrase_time(struct arena *arena, int64_t time, int64_t now)
{
    struct buffer text = {0};

    timestamp_write(&text, time);
    if (time < now)
        buffer_printf(&text, " (%s ago)", phrase_duration(arena, now - time));
    else
        buffer_printf(&text, " (%s)", phrase_until(arena, time, now));
    return buffer_finish(&text, arena);
}

static void write_roughly(struct buffer *out, double value)
{
    const char *unit = "KMGTPE";

    for (value /= KIBI; value >= KIBI && unit[1]; unit++)
        value /= KIBI;
    buffer_printf(out, "%.1f%ci", value, *unit);
}

const char *phrase_amount(struct arena *arena, const char *resource, int64_t value)
{
    struct buffer text = {0};

    if (value < 0)
        return NULL;
    if (strcmp(resource, RESOURCE_CPU) == 0 && value > (int64_t)MILLICORES)
        return arena_printf(arena, "%.10g", (double)value / MILLICORES);
    amount_write(&text, resource, value);
    if (text.length > EXACT_LENGTH_MAX) {
        buffer_clear(&text);
        write_roughly(&text, (double)value);
    }
    return buffer_finish(&text, arena);
}

const char *phrase_requests(struct arena *arena, const struct amounts *requests)
{
    struct buffer text = {0};

    for (size_t i = 0; i < requests->count; i++) {
        const struct amount *request = &requests->items[i];

        if (strcmp(request->resource, RESOURCE_PODS) != 0)
            buffer_printf(&text, "%s%s %s", text.length ? ", " : "",
                          phrase_amount(arena, request->resource, request->value),
                          request->resource);
    }
    if (text.length == 0)
        buffer_add(&text, "no resources");
    return buffer_finish(&text, arena);
}

void phrase_write_time(struct json_writer *json, const char *key, int64_t time)
{
    struct buffer text = {0};

    if (time && time != TIME_NEVER)
        timestamp_write(&text, time);
    json_write_string(json, key, text.length ? buffer_text(&text) : NULL);
    buffer_free(&text);
}

void phrase_write_amount(struct json_writer *json, const char *key, const char *resource,
                         int64_t value)
{
    if (value < 0)
        json_write_string(json, key, NULL);
    else if (strcmp(resource, RESOURCE_CPU) == 0)
        json_write_double(json, key, (double)value / MILLICORES);
    else
        json_write_int(json, key, value);
}
