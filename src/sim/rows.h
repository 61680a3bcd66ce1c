/* One row of a trace: the job that it describes, or why it describes none. */
#pragma once

#include "base/error.h"
#include "sim/header.h"
#include "sim/trace.h"

enum row_fate {
    ROW_NOT_A_JOB,
    ROW_MISSHAPEN,
    ROW_UNSELECTED,
    ROW_STEP,
    ROW_UNREADABLE,
    ROW_NEVER_STARTED,
    ROW_UNFINISHED,
    ROW_NO_RUN_TIME,
    ROW_NO_GPUS,
    ROW_TOO_LARGE,
    ROW_CAUSE_COUNT, /* Those above leave the row out. */
    ROW_USED,
    ROW_AMBIGUOUS,
};

struct row_reader {
    const struct trace_options *options;
    struct header header;
    struct notation notation;
    int where_index; /* Of the options' `where_column`. */
    const struct row *row;
    struct error remark; /* What is wrong with the row, where its fate does not say it all. */
};

/* Reads the reader's row. The job's texts are borrowed from it, and its limit is as written. */
enum row_fate row_read(struct row_reader *reader, struct job *job);
