/* The input is read as a trace. Whatever is accepted must be fit to replay. */
#include <assert.h>

#include "base/arena.h"
#include "base/error.h"
#include "sim/site.h"
#include "sim/trace.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_create();
    struct site site = site_make(arena, &(struct site_layout){.nodes = 4, .node_gpus = 8});
    struct trace_options options = {.site = &site};
    struct trace trace = {0};
    struct error err = {{0}};
    int rc = trace_parse(arena, (const char *)data, size, &options, &trace, &err);

    assert(rc == 0 ? trace.job_count > 0 : err.message[0] != '\0');
    for (size_t i = 0; i < trace.job_count; i++) {
        const struct job *job = &trace.jobs[i];

        assert(job->submit >= (i ? trace.jobs[i - 1].submit : 0) && job->duration > 0);
        assert(job->limit == 0 || job->limit >= job->duration);
        assert(job->gpus > 0 && job->gpus <= job->pods * job->pod_gpus);
        assert(site_holds(&site, job->pods, job->pod_gpus));
    }
    arena_destroy(arena);
    return 0;
}
