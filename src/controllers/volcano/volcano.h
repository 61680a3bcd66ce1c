/* The controllers that stand in for Volcano's. docs/volcano.md says what users see of them. */
#pragma once

#include "controllers/controller.h"

/* Runs Jobs, and obeys the Commands for them. Its keys are Jobs; pass.h shows its parts. */
extern const struct controller_type volcano_job_controller;

/* Makes the groups of api/volcano/implied.h. Its keys are pods. */
extern const struct controller_type volcano_group_controller;

/* Deletes them once their controllers are scaled to zero. Its keys are PodGroups. */
extern const struct controller_type volcano_idle_group_controller;

/* Obeys the Commands that open and close Queues. Its keys are Queues. */
extern const struct controller_type volcano_queue_command_controller;
