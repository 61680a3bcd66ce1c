#include "base/json_writer.h"

#include <inttypes.h>
#include <math.h>

#include "base/buffer.h"
#include "base/escape.h"
#include "base/json.h"

static void begin_value(struct json_writer *json, const char *key)
{
    if (json->after_value)
        buffer_add(json->out, ",");
    if (key) {
        escape_json(json->out, key);
        buffer_add(json->out, ":");
    }
    json->after_value = true;
}

void json_write_raw(struct json_writer *json, const char *key, const char *value)
{
    begin_value(json, key);
    buffer_add(json->out, value);
}

void json_open_object(struct json_writer *json, const char *key)
{
    json_write_raw(json, key, "{");
    json->after_value = false;
}

void json_close_object(struct json_writer *json)
{
    buffer_add(json->out, "}");
    json->after_value = true;
}

void json_open_array(struct json_writer *json, const char *key)
{
    json_write_raw(json, key, "[");
    json->after_value = false;
}

void json_close_array(struct json_writer *json)
{
    buffer_add(json->out, "]");
    json->after_value = true;
}

void json_write_string(struct json_writer *json, const char *key, const char *value)
{
    begin_value(json, key);
    if (value)
        escape_json(json->out, value);
    else
        buffer_add(json->out, "null");
}

void json_write_int(struct json_writer *json, const char *key, int64_t value)
{
    begin_value(json, key);
    buffer_printf(json->out, "%" PRId64, value);
}

void json_write_double(struct json_writer *json, const char *key, double value)
{
    begin_value(json, key);
    if (isfinite(value))
        buffer_printf(json->out, "%.9g", value);
    else
        buffer_add(json->out, "null");
}

void json_write_bool(struct json_writer *json, const char *key, bool value)
{
    json_write_raw(json, key, value ? "true" : "false");
}

void json_write_tree(struct json_writer *json, const char *key, const struct json *value)
{
    if (!value)
        return;
    begin_value(json, key);
    json_print(json->out, value);
}
