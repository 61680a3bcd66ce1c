/* The input is compiled as a selector and run on a device. Its negation must give the opposite. */
#include <assert.h>
#include <stdint.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/error.h"
#include "model/cel/cel.h"
#include "model/devices/device.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int run(struct arena *arena, const char *text)
{
    static const struct trait attributes[] = {
        {"d/s", "text", 0, TRAIT_STRING},
        {"d/i", "7", 7, TRAIT_INT},
        {"d/b", "true", 1, TRAIT_BOOL},
        {"d/v", "1.2.3-rc.1", 0, TRAIT_VERSION},
    };
    static const struct trait memory = {"d/q", "80Gi", 0, TRAIT_QUANTITY};
    static const struct device device = {
        .driver = "d",
        .attributes = {attributes, ARRAY_LEN(attributes)},
        .capacity = {&memory, 1},
    };
    struct error err = {""};
    const struct cel *cel = cel_compile(arena, text, &err);
    int answer = cel ? cel_selects(cel, &device, &err) : -1;

    assert(answer == 0 || answer == 1 || (answer == -1 && err.message[0]));
    return answer;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_create();
    const char *text = arena_strndup(arena, (const char *)data, size);
    int answer = run(arena, text);

    /* The negation may just pass a limit, and so have no answer. */
    assert(answer < 0 || run(arena, arena_printf(arena, "!(%s\n)", text)) != answer);
    arena_destroy(arena);
    return 0;
}
