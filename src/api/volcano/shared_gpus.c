#include "api/volcano/shared_gpus.h"

#include <string.h>

#include "api/gangs/findings.h"
#include "base/alloc.h"
#include "model/shape.h"

#define ROW(resource)                                                                              \
    {                                                                                              \
        resource, "it asks for " resource ", for which only Volcano's scheduler can choose a GPU"  \
    }

static const struct {
    const char *resource;
    const char *refusal;
} rows[] = {
    ROW("volcano.sh/vgpu-number"),
    ROW("volcano.sh/gpu-number"),
    ROW("volcano.sh/gpu-memory"),
};

void shared_gpus_refuse(const struct shape *shape, struct findings *findings)
{
    for (size_t i = 0; i < shape->requests.count; i++) {
        for (size_t row = 0; row < ARRAY_LEN(rows) && !findings->invalid; row++) {
            if (strcmp(shape->requests.items[i].resource, rows[row].resource) == 0)
                findings->invalid = rows[row].refusal;
        }
    }
}
