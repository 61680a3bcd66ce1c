/* The hooks of api/guards/guards.h. Neither is strict, since the store holds gangs to the same
 * rules. */
#pragma once

#include "admission/admission.h"

/* Refuses a pod, group or job that breaks a guard of its namespace, or breaks it further. */
extern const struct hook gang_guard_hook;

/* Refuses to give a Namespace a limit that cannot be read, which would stop all of its gangs. */
extern const struct hook namespace_guard_hook;
