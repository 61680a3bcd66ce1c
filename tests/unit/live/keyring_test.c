/* The webhook's certificates, through a year and through damage to their Secret. */
#include "support/unit.h"

#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/json.h"
#include "base/json_writer.h"
#include "live/webhook/keyring.h"

#define START INT64_C(1768478400000)
#define HOST "muster-webhook.muster-system.svc"

static int read_data(struct arena *arena, const char *text, struct keyring *keyring,
                     struct error *err)
{
    return keyring_read(arena, json_get(json_parse(arena, text, strlen(text), err), "data"),
                        keyring, err);
}

/* Returns the keyring as another replica reads it from the Secret. */
static struct keyring shared(struct arena *arena, const struct keyring *keyring)
{
    struct buffer text = {0};
    struct json_writer json = {.out = &text};
    struct keyring copy = {0};
    struct error err;

    json_open_object(&json, NULL);
    keyring_write(&json, keyring);
    json_close_object(&json);
    assert_int_equal(read_data(arena, buffer_finish(&text, arena), &copy, &err), 0);
    return copy;
}

static struct keyring fresh(struct arena *arena)
{
    struct keyring keyring = {0};

    assert_non_null(
        keyring_advance(arena, &keyring, &(struct keyring_scene){.host = HOST, .now = START}));
    return shared(arena, &keyring);
}

/* Replicas and API servers may each be a step behind, so trust must reach a step both ways. */
static int rotate(struct arena *arena, struct keyring *keyring, struct keyring_scene scene)
{
    int steps = 0;

    for (struct keyring before = *keyring; keyring_advance(arena, keyring, &scene);
         before = *keyring) {
        *keyring = shared(arena, keyring);
        assert_non_null(strstr(keyring_bundle(arena, &before), keyring->current.authority));
        assert_non_null(strstr(keyring_bundle(arena, keyring), before.current.authority));
        scene.settled = false;
        assert_null(keyring_advance(arena, keyring, &scene));
        scene.settled = true;
        steps++;
    }
    return steps;
}

static void test_it_is_renewed_without_a_gap(void **state)
{
    struct arena *arena = arena_create();
    struct keyring keyring = fresh(arena);
    int64_t due = START + KEYRING_VALIDITY - KEYRING_RENEWAL;

    (void)state;
    assert_int_equal(rotate(arena, &keyring, (struct keyring_scene){.host = HOST, .now = due}), 0);
    assert_int_equal(
        rotate(arena, &keyring, (struct keyring_scene){.host = HOST, .now = due + SECOND}), 3);
    assert_int_equal(certificate_expiry(&keyring.current), due + SECOND + KEYRING_VALIDITY);
    assert_string_equal(keyring_bundle(arena, &keyring), keyring.current.authority);
    arena_destroy(arena);
}

static void test_a_new_address_is_added_to_the_others(void **state)
{
    struct arena *arena = arena_create();
    struct keyring keyring = fresh(arena);

    (void)state;
    assert_false(certificate_covers(keyring.current.certificate, "::1"));
    assert_int_equal(rotate(arena, &keyring, (struct keyring_scene){.host = "::1", .now = START}),
                     3);
    assert_true(certificate_covers(keyring.current.certificate, "::1"));
    assert_true(certificate_covers(keyring.current.certificate, HOST));
    arena_destroy(arena);
}

static void test_one_that_has_expired_is_replaced_at_once(void **state)
{
    struct arena *arena = arena_create();
    struct keyring keyring = fresh(arena);
    struct keyring_scene scene = {
        .host = HOST, .now = START + KEYRING_VALIDITY, .served = keyring.current};

    (void)state;
    assert_non_null(keyring_advance(arena, &keyring, &scene));
    assert_int_equal(certificate_expiry(&keyring.current), scene.now + KEYRING_VALIDITY);
    arena_destroy(arena);
}

static void test_a_damaged_secret_is_replaced_by_way_of_what_is_served(void **state)
{
    struct arena *arena = arena_create();
    struct keyring_scene scene = {.host = HOST, .now = START, .served = fresh(arena).current};
    struct keyring keyring = {.current = scene.served};

    (void)state;
    keyring.current.key = fresh(arena).current.key;
    keyring = shared(arena, &keyring);
    assert_null(keyring.current.certificate);
    assert_non_null(keyring_advance(arena, &keyring, &scene));
    assert_string_equal(keyring.current.key, scene.served.key);
    scene.settled = true;
    assert_int_equal(rotate(arena, &keyring, scene), 2);
    assert_string_not_equal(keyring.current.key, scene.served.key);
    arena_destroy(arena);
}

static void test_a_later_format_is_left_alone(void **state)
{
    struct arena *arena = arena_create();
    struct keyring keyring = {0};
    struct error err;

    (void)state;
    assert_int_equal(read_data(arena, "{\"data\":{\"format\":\"Mg==\"}}", &keyring, &err), -1);
    assert_string_equal(err.message, "its format is \"2\", and this version reads 1");
    arena_destroy(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_it_is_renewed_without_a_gap),
        cmocka_unit_test(test_a_new_address_is_added_to_the_others),
        cmocka_unit_test(test_one_that_has_expired_is_replaced_at_once),
        cmocka_unit_test(test_a_damaged_secret_is_replaced_by_way_of_what_is_served),
        cmocka_unit_test(test_a_later_format_is_left_alone),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
