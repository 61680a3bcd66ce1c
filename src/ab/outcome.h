/* What `muster ab` found, as text or as JSON. */
#pragma once

#include "ab/arrange.h"
#include "ab/footprint.h"
#include "ab/verdict.h"

struct buffer;

enum side_id {
    SIDE_NEAR,
    SIDE_FAR,
    SIDE_COUNT,
};

struct side {
    struct arrangement arrangement;
    struct footprint footprint; /* As planned, and after a run as it was. */
    struct timing timing;
};

struct outcome {
    const struct job_manifest *manifest;
    struct side sides[SIDE_COUNT];
    bool has_run; /* Else there are only the placements. */
    int warmup;
    struct judgement judgement;
};

/* Returns "near" or "far". */
const char *side_name(enum side_id side);

/* Appends the outcome for a person to read. */
void outcome_write_text(struct buffer *out, const struct outcome *outcome);

/* Appends it as JSON, with the objects of each side as they are created. */
void outcome_write_json(struct buffer *out, const struct outcome *outcome);
