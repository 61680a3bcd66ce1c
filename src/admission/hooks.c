/* The table of hooks. */
#include "admission/admission.h"
#include "admission/gpu_jobs.h"
#include "admission/guards.h"
#include "admission/kueue.h"
#include "admission/volcano.h"

const struct hook *const hooks[] = {
    &kueue_job_hook,
    &kueue_default_hook,
    &kueue_apps_hook,
    &kueue_pod_hook,
    &kueue_cohort_hook,
    &kueue_job_rules_hook,
    &kueue_object_rules_hook,
    &volcano_job_defaults_hook,
    &volcano_job_rules_hook,
    &volcano_group_rules_hook,
    &volcano_queue_defaults_hook,
    &volcano_queue_rules_hook,
    &gpu_jobs_hook,
    &gang_guard_hook,
    &namespace_guard_hook,
    NULL,
};
