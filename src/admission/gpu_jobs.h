/* The hook of `gangs.allGpuJobs`. While no replica answers, jobs go to the default scheduler. */
#pragma once

#include "admission/admission.h"

/* Has each template of a new job name Muster, if job_is_routed() says so. */
extern const struct hook gpu_jobs_hook;
