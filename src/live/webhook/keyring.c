#include "live/webhook/keyring.h"

#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/json.h"
#include "base/json_writer.h"
#include "kube/secret.h"

#define FORMAT "1"

/* Allows for an API server whose clock is behind. */
#define BACKDATING HOUR

static const char *read_entry(struct arena *arena, const struct json *data, const char *key)
{
    const char *encoded = json_string(json_get(data, key));
    struct error err;

    return encoded ? secret_decode(arena, encoded, &err) : NULL;
}

static struct credential if_sound(struct credential credential)
{
    return certificate_expiry(&credential) ? credential : (struct credential){0};
}

int keyring_read(struct arena *arena, const struct json *data, struct keyring *keyring,
                 struct error *err)
{
    const char *format = read_entry(arena, data, "format");

    if (format && strcmp(format, FORMAT) != 0)
        return error_set(err, "its format is \"%.20s\", and this version reads " FORMAT, format);
    *keyring = (struct keyring){
        .current = if_sound((struct credential){read_entry(arena, data, "tls.crt"),
                                                read_entry(arena, data, "tls.key"),
                                                read_entry(arena, data, "ca.crt")}),
        .next = if_sound((struct credential){read_entry(arena, data, "next-tls.crt"),
                                             read_entry(arena, data, "next-tls.key"),
                                             read_entry(arena, data, "next-ca.crt")}),
        .retired = read_entry(arena, data, "retired-ca.crt"),
    };
    return 0;
}

static void write_entry(struct json_writer *json, const char *key, const char *text)
{
    struct buffer encoded = {0};

    if (!text)
        return;
    escape_base64(&encoded, text);
    json_write_string(json, key, buffer_text(&encoded));
    buffer_free(&encoded);
}

void keyring_write(struct json_writer *json, const struct keyring *keyring)
{
    json_open_object(json, "data");
    write_entry(json, "format", FORMAT);
    write_entry(json, "tls.crt", keyring->current.certificate);
    write_entry(json, "tls.key", keyring->current.key);
    write_entry(json, "ca.crt", keyring->current.authority);
    write_entry(json, "next-tls.crt", keyring->next.certificate);
    write_entry(json, "next-tls.key", keyring->next.key);
    write_entry(json, "next-ca.crt", keyring->next.authority);
    write_entry(json, "retired-ca.crt", keyring->retired);
    json_close_object(json);
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

/* Oldest first, so that the text stays the same when `next` becomes `current`. */
const char *keyring_bundle(struct arena *arena, const struct keyring *keyring)
{
    return arena_printf(arena, "%s%s%s", or_empty(keyring->retired),
                        or_empty(keyring->current.authority), or_empty(keyring->next.authority));
}

static struct credential issue(struct arena *arena, const char *earlier,
                               const struct keyring_scene *scene)
{
    return certificate_issue(arena, scene->host, earlier, scene->now - BACKDATING,
                             scene->now + KEYRING_VALIDITY);
}

static const char *begin_rotation(struct arena *arena, struct keyring *keyring,
                                  const struct keyring_scene *scene)
{
    keyring->next = issue(arena, keyring->current.certificate, scene);
    return "began a rotation";
}

/* A Secret that is deleted or damaged is replaced by way of what is being served, without a gap. */
static const char *start_afresh(struct arena *arena, struct keyring *keyring,
                                const struct keyring_scene *scene)
{
    if (certificate_expiry(&scene->served) > scene->now) {
        *keyring = (struct keyring){.current = scene->served};
        return begin_rotation(arena, keyring, scene);
    }
    *keyring = (struct keyring){.current = issue(arena, keyring->current.certificate, scene)};
    return "made a certificate";
}

const char *keyring_advance(struct arena *arena, struct keyring *keyring,
                            const struct keyring_scene *scene)
{
    int64_t left = certificate_expiry(&keyring->current) - scene->now;

    if (left <= 0)
        return start_afresh(arena, keyring, scene);
    if ((keyring->next.certificate || keyring->retired) && !scene->settled)
        return NULL;
    if (keyring->next.certificate) {
        *keyring =
            (struct keyring){.current = keyring->next, .retired = keyring->current.authority};
        return "changed to the next certificate";
    }
    if (keyring->retired) {
        keyring->retired = NULL;
        return "ended a rotation";
    }
    if (left < KEYRING_RENEWAL || !certificate_covers(keyring->current.certificate, scene->host))
        return begin_rotation(arena, keyring, scene);
    return NULL;
}
