#include "base/fields.h"

#include <stdarg.h>
#include <string.h>

#include "base/advice.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/json.h"
#include "base/list.h"
#include "base/timestamp.h"

void fields_fail(struct fields *fields, const struct json *value, const char *format, ...)
{
    if (fields->failed)
        return;

    const char *text = json_string(value);
    va_list args;

    va_start(args, format);
    error_set(&fields->problem, "%s", arena_vprintf(fields->scratch, format, args));
    va_end(args);
    if (text && template_marks(text, strlen(text)))
        error_set(&fields->problem, "\"%.100s\": " TEMPLATE_ADVICE, text);
    fields->failed = true;
    fields->culprit = value;
}

int fields_report(const struct fields *fields, const struct json *root, struct error *err)
{
    struct list steps = {0};
    struct buffer path = {0};
    const struct json *parent = root;

    json_trace(root, fields->culprit, &steps);
    for (size_t i = 0; i < steps.count; i++) {
        const struct json *step = steps.items[i];

        if (json_type(parent) == JSON_ARRAY)
            buffer_printf(&path, "[%zu]", json_index(parent, step));
        else
            buffer_printf(&path, "%s%.100s", i ? "." : "", json_key(step));
        parent = step;
    }
    error_set(err, "%s%s%s", buffer_text(&path), steps.count ? ": " : "", fields->problem.message);
    buffer_free(&path);
    list_free(&steps);
    return -1;
}

static void fail_type(struct fields *fields, const struct json *value, const char *expected)
{
    static const char *const names[] = {
        [JSON_NULL] = "null",       [JSON_BOOL] = "the boolean", [JSON_NUMBER] = "the number",
        [JSON_STRING] = "the text", [JSON_ARRAY] = "a list",     [JSON_OBJECT] = "a mapping",
    };
    const char *name = names[json_type(value)];
    const char *text = json_scalar_text(fields->scratch, value);

    if (text)
        fields_fail(fields, value, "expected %s, not %s \"%.100s\"", expected, name, text);
    else if (json_type(value) == JSON_NUMBER)
        fields_fail(fields, value, "the number has too many digits to be exact; put it in quotes");
    else
        fields_fail(fields, value, "expected %s, not %s", expected, name);
}

static const struct json *field_typed(struct fields *fields, const struct json *object,
                                      const char *key, enum json_type type, const char *expected)
{
    const struct json *value = json_get(object, key);

    if (!value || json_type(value) == type)
        return value;
    fail_type(fields, value, expected);
    return NULL;
}

const struct json *field_object(struct fields *fields, const struct json *object, const char *key)
{
    return field_typed(fields, object, key, JSON_OBJECT, "a mapping");
}

const struct json *field_array(struct fields *fields, const struct json *object, const char *key)
{
    return field_typed(fields, object, key, JSON_ARRAY, "a list");
}

const struct json *field_objects(struct fields *fields, const struct json *object, const char *key)
{
    const struct json *array = field_array(fields, object, key);

    for (const struct json *item = json_first(array); item; item = json_next(item)) {
        if (json_type(item) != JSON_OBJECT)
            fail_type(fields, item, "a mapping");
    }
    return array;
}

const char *value_text(struct fields *fields, const struct json *value)
{
    const char *text = json_scalar_text(fields->scratch, value);

    if (!text && json_type(value) != JSON_NULL)
        fail_type(fields, value, "text");
    return text ? text : "";
}

const char *field_text(struct fields *fields, const struct json *object, const char *key)
{
    const struct json *value = json_get(object, key);
    const char *text = value ? value_text(fields, value) : "";

    return *text ? text : NULL;
}

const char *field_needed(struct fields *fields, const struct json *object, const char *key)
{
    const char *text = field_text(fields, object, key);

    if (!text)
        fields_fail(fields, object, "%s is missing", key);
    return text ? text : "";
}

int field_int(struct fields *fields, const struct json *object, const char *key, int least,
              int most, int otherwise)
{
    const struct json *value = field_typed(fields, object, key, JSON_NUMBER, "a whole number");
    int64_t number = 0;

    if (!value)
        return otherwise;
    if (json_int(value, &number) && number >= least && number <= most)
        return (int)number;
    fields_fail(fields, value, "%.100s is not a whole number from %d to %d",
                value_text(fields, value), least, most);
    return otherwise;
}

bool field_bool(struct fields *fields, const struct json *object, const char *key)
{
    return json_is_true(field_typed(fields, object, key, JSON_BOOL, "true or false"));
}

int64_t field_time(struct fields *fields, const struct json *object, const char *key,
                   int64_t otherwise)
{
    const char *text = field_text(fields, object, key);
    int64_t time = otherwise;
    struct error err;

    if (!text || timestamp_parse(text, &time, &err) == 0)
        return time;
    fields_fail(fields, json_get(object, key), "%s", err.message);
    return otherwise;
}

int word_index(const char *text, const char *const *words)
{
    for (int i = 0; words[i]; i++) {
        if (strcmp(text, words[i]) == 0)
            return i;
    }
    return -1;
}

int64_t field_duration(struct fields *fields, const struct json *object, const char *key,
                       int64_t otherwise)
{
    const char *text = field_text(fields, object, key);
    int64_t duration = otherwise;
    struct error err;

    if (text && duration_parse(text, &duration, &err) < 0)
        fields_fail(fields, json_get(object, key), "%s", err.message);
    return duration;
}

int field_word(struct fields *fields, const struct json *object, const char *key,
               const char *const *words, int otherwise)
{
    const char *text = field_text(fields, object, key);
    int index = text ? word_index(text, words) : otherwise;
    struct buffer choices = {0};

    if (!text || index >= 0)
        return index;
    for (size_t i = 0; words[i]; i++) {
        if (choices.length)
            buffer_add(&choices, words[i + 1] ? ", " : " or ");
        buffer_add(&choices, words[i]);
    }
    fields_fail(fields, json_get(object, key), "\"%.100s\" is not %s", text, buffer_text(&choices));
    buffer_free(&choices);
    return otherwise;
}
