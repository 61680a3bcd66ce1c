/* The input is read as YAML. The tree must have no repeated key, and must print as valid JSON. */
#include <assert.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/json.h"
#include "base/yaml.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_create();
    struct buffer printed = {0};
    struct error err;
    const struct json *root = yaml_parse(arena, (const char *)data, size, &err);

    if (root) {
        assert(!json_find_duplicate(root));
        json_print(&printed, root);

        const struct json *again = json_parse(arena, printed.bytes, printed.length, &err);

        assert(again && json_count(again) == json_count(root));
    }
    buffer_free(&printed);
    arena_destroy(arena);
    return 0;
}
