/* The input is read as a container's log, by the usual pattern and by one that marks steps. */
#include <assert.h>
#include <math.h>
#include <stdint.h>

#include "ab/steps.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/error.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const texts[] = {NULL, "step"};
    struct arena *arena = arena_create();
    struct error err;

    for (size_t i = 0; i < ARRAY_LEN(texts); i++) {
        const struct step_pattern *pattern =
            step_pattern_compile(arena, texts[i], STEP_SECONDS, &err);
        struct steps steps = steps_read(arena, pattern, (const char *)data, size);

        for (size_t at = 0; at < steps.count; at++)
            assert(isfinite(steps.seconds[at]) && steps.seconds[at] > 0);
    }
    arena_destroy(arena);
    return 0;
}
