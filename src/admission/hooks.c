/* The tables of what the webhook server answers. */
#include "admission/admission.h"
#include "admission/gpu_jobs.h"
#include "admission/guards.h"

const struct hook *const hooks[] = {
    &gpu_jobs_hook,
    &gang_guard_hook,
    &namespace_guard_hook,
    NULL,
};

const struct endpoint *const endpoints[] = {
    NULL,
};
