/* The input is read as a dump of nvidia-smi, and as the list of its GPUs' UUIDs. Whatever is
 * accepted must give groups that hold each GPU once. */
#include <assert.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/json.h"
#include "links/matrix.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static size_t count_members(struct arena *arena, const struct mesh *mesh)
{
    struct buffer out = {0};
    struct error err;
    size_t members = 0;

    mesh_write(&out, mesh);
    for (const struct json *group = json_first(json_parse(arena, out.bytes, out.length, &err));
         group; group = json_next(group))
        members += json_count(group);
    buffer_free(&out);
    return members;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_create();
    struct matrix matrix = {0};
    struct error err = {{0}};

    if (matrix_read(arena, (const char *)data, size, &matrix, &err) == 0) {
        (void)matrix_read_uuids(arena, (const char *)data, size, &matrix, &err);
        assert(matrix.mesh.count > 0);
        assert(count_members(arena, &matrix.mesh) == (size_t)matrix.mesh.count);
    } else {
        assert(err.message[0] != '\0');
    }
    arena_destroy(arena);
    return 0;
}
