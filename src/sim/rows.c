#include "sim/rows.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/number.h"
#include "sim/site.h"

static bool has(const struct row_reader *reader, enum field field)
{
    return reader->header.fields[field].index >= 0;
}

static const char *cell_of(const struct row_reader *reader, enum field field)
{
    return row_cell(reader->row, reader->header.fields[field].index);
}

static const char *name_of(const struct row_reader *reader, enum field field)
{
    return row_cell(&reader->header.names, reader->header.fields[field].index);
}

/* Returns the fate of a row whose `field` has this verdict; `if_absent` where it says nothing. */
static enum row_fate judge(struct row_reader *reader, enum field field, enum verdict verdict,
                           enum row_fate if_absent)
{
    struct error *remark = &reader->remark;
    const char *column = name_of(reader, field);
    enum row_fate fate = verdict == CELL_ABSENT ? if_absent : ROW_UNREADABLE;

    if (verdict == CELL_READ || fate == ROW_USED)
        return ROW_USED;
    error_set(remark, "%.80s is \"%.80s\"", column, cell_of(reader, field));
    if (verdict == CELL_NEEDS_DATE_ORDER)
        error_set(remark, "%s, an ambiguous date; give --date-order dmy or --date-order mdy",
                  remark->message);
    else if (verdict == CELL_NEEDS_DECIMAL)
        error_set(remark, "%s, an ambiguous number; give --decimal point or --decimal comma",
                  remark->message);
    else if (verdict == CELL_NEEDS_UNIT)
        error_set(remark,
                  "%s, whose unit is not clear; give --column '%s=%s:UNIT', where UNIT is "
                  "ns, us, ms, s, min, h or d",
                  remark->message, field_name(field), column);
    else
        return fate;
    return ROW_AMBIGUOUS;
}

static enum row_fate read_time(struct row_reader *reader, enum field field, enum row_fate if_absent,
                               int64_t *time)
{
    const char *text = cell_of(reader, field);
    double unit = reader->header.fields[field].unit;

    return judge(reader, field,
                 field_is_duration(field) ? cell_duration(text, &reader->notation, unit, time)
                                          : cell_time(text, &reader->notation, unit, time),
                 if_absent);
}

/* Returns whether the cell says outright that there is no such time, as Slurm's "Unknown" does. */
static bool denies(const struct row_reader *reader, enum field field)
{
    const char *text = cell_of(reader, field);
    double number;

    return *text && cell_number(text, &reader->notation, &number) == CELL_ABSENT;
}

static enum row_fate read_duration(struct row_reader *reader, int64_t *duration)
{
    int64_t start = 0;
    int64_t end = 0;
    enum row_fate fate;

    if (!has(reader, FIELD_DURATION) || denies(reader, FIELD_START) || denies(reader, FIELD_END)) {
        fate = read_time(reader, FIELD_START,
                         has(reader, FIELD_START) ? ROW_NEVER_STARTED : ROW_USED, &start);
        if (fate == ROW_USED)
            fate = read_time(reader, FIELD_END, ROW_UNFINISHED, &end);
        *duration = end - start;
    } else {
        bool unstarted = has(reader, FIELD_START) && !*cell_of(reader, FIELD_START);

        fate = read_time(reader, FIELD_DURATION, unstarted ? ROW_NEVER_STARTED : ROW_NO_RUN_TIME,
                         duration);
    }
    return fate == ROW_USED && *duration <= 0 ? ROW_NO_RUN_TIME : fate;
}

static enum row_fate read_size(struct row_reader *reader, struct job *job)
{
    const struct site *site = reader->options->site;
    enum field field = has(reader, FIELD_GPUS)        ? FIELD_GPUS
                       : has(reader, FIELD_RESOURCES) ? FIELD_RESOURCES
                                                      : FIELD_NODES;
    const char *text = cell_of(reader, field);
    double gpus = 0;

    if (reader->header.is_swf && denies(reader, field))
        text = row_cell(reader->row, SWF_ALLOCATED);

    enum verdict verdict = field == FIELD_RESOURCES ? cell_resources(text, &gpus)
                                                    : cell_number(text, &reader->notation, &gpus);
    enum row_fate fate = judge(reader, field, verdict, ROW_NO_GPUS);

    if (fate != ROW_USED)
        return fate;
    gpus = ceil(gpus) * (field == FIELD_NODES ? site->node_gpus : 1);
    if (gpus == 0)
        return ROW_NO_GPUS;
    if (gpus <= (double)site->gpus) {
        job->gpus = (int)gpus;
        job->pod_gpus = (int)min64(job->gpus, site->node_gpus);
        job->pods = (job->gpus + job->pod_gpus - 1) / job->pod_gpus;
        if (job->pods <= GANG_SIZE_MAX && site_holds(site, job->pods, job->pod_gpus))
            return ROW_USED;
    }
    error_set(&reader->remark, "%.15g GPUs", gpus);
    return ROW_TOO_LARGE;
}

/* Elsewhere -1 stands for nothing, but here it is a value. */
static enum verdict cell_priority(const char *text, const struct notation *notation, int *priority)
{
    bool is_negative = *text == '-';
    double value = 0;
    enum verdict verdict = cell_number(text + is_negative, notation, &value);

    if (verdict == CELL_READ && (value != floor(value) || value > INT_MAX))
        return CELL_UNREADABLE;
    if (verdict == CELL_READ)
        *priority = (int)(is_negative ? -value : value);
    return verdict;
}

static enum verdict cell_switch(const char *text, bool *on)
{
    static const char *const words[] = {"false", "true", "no", "yes", "0", "1", "0.0", "1.0"};

    for (size_t i = 0; i < ARRAY_LEN(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *on = i % 2;
            return CELL_READ;
        }
    }
    return *text ? CELL_UNREADABLE : CELL_ABSENT;
}

/* Where a cell is empty, or its column was not asked for, the premises hold. */
static enum row_fate read_standing(struct row_reader *reader, struct job *job)
{
    const struct premises *premises = &reader->options->premises;
    enum row_fate fate =
        judge(reader, FIELD_PRIORITY,
              cell_priority(cell_of(reader, FIELD_PRIORITY), &reader->notation, &job->priority),
              ROW_USED);

    if (has(reader, FIELD_QUEUE))
        job->queue = *cell_of(reader, FIELD_QUEUE) ? cell_of(reader, FIELD_QUEUE) : QUEUE_DEFAULT;
    job->movable = job->gpus <= premises->movable_gpus;
    if (fate == ROW_USED)
        fate = judge(reader, FIELD_MOVABLE,
                     cell_switch(cell_of(reader, FIELD_MOVABLE), &job->movable), ROW_USED);
    if (!*cell_of(reader, FIELD_CHECKPOINT))
        job->checkpoint_interval = premises->checkpoint_interval;
    else if (fate == ROW_USED)
        fate = read_time(reader, FIELD_CHECKPOINT, ROW_USED, &job->checkpoint_interval);
    return fate;
}

/* A comment, a line of totals, or the header again where two exports were joined. */
static bool is_no_job(const struct row_reader *reader)
{
    const char *first = row_cell(reader->row, 0);

    return first[0] == '#' || first[0] == ';' || strcasecmp(first, "total") == 0 ||
           strcasecmp(first, "totals") == 0 ||
           strcmp(cell_of(reader, FIELD_SUBMIT), name_of(reader, FIELD_SUBMIT)) == 0;
}

/* Empty cells at the end may be left off. One too many has pushed the others out of place. */
static bool is_misshapen(struct row_reader *reader)
{
    size_t wanted = reader->header.names.cells.count;
    size_t count = reader->row->cells.count;

    while (count > wanted && !*row_cell(reader->row, (int)count - 1))
        count--;
    if (count > wanted)
        error_set(&reader->remark, "%zu cells for %zu columns", count, wanted);
    return count > wanted;
}

/* sacct lists the steps of job 17 as 17.batch, 17.0 and so on. Elsewhere an id may have a dot. */
static bool is_step(const struct row_reader *reader)
{
    bool is_slurms = has(reader, FIELD_RESOURCES) ||
                     strncasecmp(name_of(reader, FIELD_ID), "JobID", strlen("JobID")) == 0;

    return is_slurms && strchr(cell_of(reader, FIELD_ID), '.');
}

enum row_fate row_read(struct row_reader *reader, struct job *job)
{
    const struct trace_options *options = reader->options;

    reader->remark.message[0] = '\0';
    *job = (struct job){.id = cell_of(reader, FIELD_ID), .name = cell_of(reader, FIELD_NAME)};
    if (is_no_job(reader))
        return ROW_NOT_A_JOB;
    if (is_misshapen(reader))
        return ROW_MISSHAPEN;
    if (is_step(reader))
        return ROW_STEP;
    if (options->where_column &&
        strcmp(row_cell(reader->row, reader->where_index), options->where_value) != 0)
        return ROW_UNSELECTED;

    enum row_fate fate = read_time(reader, FIELD_SUBMIT, ROW_UNREADABLE, &job->submit);

    if (fate == ROW_USED)
        fate = read_duration(reader, &job->duration);
    if (fate == ROW_USED)
        fate = read_size(reader, job);
    if (fate == ROW_USED && options->limits == LIMITS_TRACE)
        fate = read_time(reader, FIELD_LIMIT, ROW_USED, &job->limit);
    return fate == ROW_USED ? read_standing(reader, job) : fate;
}
