#include "sim/trace.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/number.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "sim/classes.h"
#include "sim/rows.h"

enum {
    TRACE_MAX_MIB = 1024,
    /* Spreadsheets count days from 1900. These are the years 2000 and 2050. */
    SERIAL_DAY_LOW = 36526,
    SERIAL_DAY_HIGH = 54789,
};

static const struct omission causes[ROW_CAUSE_COUNT] = {
    [ROW_NOT_A_JOB] = {.key = "notAJob", .cause = "a comment, a total or a header"},
    [ROW_MISSHAPEN] = {.key = "tooManyCells", .cause = "more cells than columns"},
    [ROW_UNSELECTED] = {.key = "notSelected", .cause = "not selected by --where"},
    [ROW_STEP] = {.key = "jobStep", .cause = "a step of another job"},
    [ROW_UNREADABLE] = {.key = "unreadable", .cause = "a value that cannot be read"},
    [ROW_NEVER_STARTED] = {.key = "neverStarted", .cause = "never started"},
    [ROW_UNFINISHED] = {.key = "stillRunning", .cause = "still running"},
    [ROW_NO_RUN_TIME] = {.key = "noRunTime", .cause = "no run time"},
    [ROW_NO_GPUS] = {.key = "noGpus", .cause = "no GPUs"},
    [ROW_TOO_LARGE] = {.key = "tooLarge", .cause = "larger than the cluster"},
};

struct reading {
    struct arena *arena;
    struct table table;
    struct row row;
    struct row_reader reader;
    struct job *jobs;
    size_t job_count;
    size_t job_capacity;
    struct omission omissions[ROW_CAUSE_COUNT];
};

/* A date such as 31/01/2026 settles all the others, unless one such as 01/31/2026 is there too. */
static enum date_order find_date_order(struct reading *reading)
{
    const struct column_use *fields = reading->reader.header.fields;
    struct table table = reading->table;
    enum date_order found = DATES_UNSAID;

    while (table_next(&table, &reading->row)) {
        for (enum field field = FIELD_SUBMIT; field <= FIELD_END; field++) {
            enum date_order order = cell_date_order(row_cell(&reading->row, fields[field].index));

            if (order && found && order != found)
                return DATES_UNSAID;
            found = order ? order : found;
        }
    }
    return found;
}

static int prepare(struct reading *reading, struct error *err)
{
    struct row_reader *reader = &reading->reader;
    const struct trace_options *options = reader->options;
    size_t length = reading->table.end - reading->table.at;

    if (length == 0)
        return error_set(err, "the file is empty");
    if (header_find(&reader->header, &reading->table, options->mappings, err) < 0) {
        if (memchr(reading->table.at, '\0', reading->table.end - reading->table.at))
            error_set(err, "this is not UTF-8 text; save it as CSV in UTF-8");
        return -1;
    }
    if (options->where_column)
        reader->where_index = column_find(&reader->header.names, options->where_column);
    if (reader->where_index < 0)
        return error_set(err, "--where names the column \"%s\", which is not there",
                         options->where_column);
    reader->notation = options->notation;
    reader->notation.separator = reading->table.separator;
    if (reader->notation.date_order == DATES_UNSAID)
        reader->notation.date_order = find_date_order(reading);
    return 0;
}

static void omit(struct reading *reading, enum row_fate fate)
{
    struct omission *omission = &reading->omissions[fate];
    const char *remark = reading->reader.remark.message;

    if (omission->count++ == 0)
        omission->first = arena_printf(reading->arena, "line %d%s%s", reading->row.line,
                                       *remark ? ": " : "", remark);
}

static void keep(struct reading *reading, struct job job)
{
    job.id = arena_strdup(reading->arena, job.id);
    job.name = arena_strdup(reading->arena, job.name);
    job.queue = arena_strdup(reading->arena, job.queue);
    reading->jobs =
        array_grow(reading->jobs, &reading->job_capacity, reading->job_count + 1, sizeof(job));
    reading->jobs[reading->job_count++] = job;
}

static int read_rows(struct reading *reading, struct error *err)
{
    while (table_next(&reading->table, &reading->row)) {
        struct job job;
        enum row_fate fate = row_read(&reading->reader, &job);

        if (fate == ROW_AMBIGUOUS)
            return error_set(err, "line %d: %s", reading->row.line, reading->reader.remark.message);
        if (fate == ROW_USED)
            keep(reading, job);
        else if (fate != ROW_NOT_A_JOB || !reading->reader.header.is_swf)
            omit(reading, fate);
    }
    return 0;
}

static int refuse_empty(const struct reading *reading, struct error *err)
{
    error_set(err, "it has no job that can be replayed");
    for (size_t i = 0; i < ROW_CAUSE_COUNT; i++) {
        const struct omission *omission = &reading->omissions[i];

        if (omission->count > 0)
            error_set(err, "%s; %" PRId64 " row%s: %s (%s)", err->message, omission->count,
                      plural(omission->count), omission->cause, omission->first);
    }
    return -1;
}

/* Days taken for seconds would put a year's jobs into six minutes, and nothing would look amiss. */
static int check_serial_days(const struct reading *reading, struct error *err)
{
    const struct header *header = &reading->reader.header;
    const struct column_use *use = &header->fields[FIELD_SUBMIT];
    const char *column = row_cell(&header->names, use->index);
    bool has_fraction = false;

    for (size_t i = 0; i < reading->job_count; i++) {
        int64_t submit = reading->jobs[i].submit;

        if (use->unit > 0 || submit < SERIAL_DAY_LOW * SECOND || submit > SERIAL_DAY_HIGH * SECOND)
            return 0;
        has_fraction |= submit % SECOND != 0;
    }
    if (!has_fraction)
        return 0;
    return error_set(err,
                     "%s could be seconds, or dates as a spreadsheet's serial numbers; give "
                     "--column 'submit=%s:s', or save the dates as text",
                     column, column);
}

static int compare_jobs(const void *a, const void *b)
{
    const struct job *first = a;
    const struct job *second = b;
    int order = compare64(first->submit, second->submit);

    order = order ? order : text_compare(first->id, second->id);
    order = order ? order : compare64(first->gpus, second->gpus);
    order = order ? order : compare64(first->duration, second->duration);
    order = order ? order : compare64(first->limit, second->limit);
    order = order ? order : compare64(first->priority, second->priority);
    order = order ? order : compare64(first->checkpoint_interval, second->checkpoint_interval);
    order = order ? order : compare64(first->movable, second->movable);
    order = order ? order : text_compare(first->queue, second->queue);
    return order ? order : text_compare(first->name, second->name);
}

static int finish(struct reading *reading, struct trace *result, struct error *err)
{
    struct job *jobs = arena_copy(reading->arena, reading->jobs, reading->job_count, sizeof(*jobs));
    struct omission *omissions = arena_alloc(reading->arena, ROW_CAUSE_COUNT, sizeof(*omissions));
    struct trace trace = {
        .file = "",
        .columns = header_describe(&reading->reader.header, reading->arena),
        .jobs = jobs,
        .job_count = reading->job_count,
        .omissions = omissions,
        .premises = reading->reader.options->premises,
    };

    qsort(jobs, trace.job_count, sizeof(*jobs), compare_jobs);
    for (struct job *job = jobs; job < jobs + trace.job_count; job++) {
        bool overran = job->limit > 0 && job->limit < job->duration;

        if (!*job->id)
            job->id = *job->name ? job->name : arena_printf(reading->arena, "%td", job - jobs + 1);
        if (overran || reading->reader.options->limits == LIMITS_EXACT)
            job->limit = job->duration;
        trace.limited += job->limit > 0;
        trace.limits_raised += overran;
    }
    for (size_t i = 0; i < ROW_CAUSE_COUNT; i++) {
        if (reading->omissions[i].count > 0)
            omissions[trace.omission_count++] = reading->omissions[i];
    }
    *result = trace;
    return classes_find(reading->arena, result, jobs, err);
}

int trace_parse(struct arena *arena, const char *text, size_t length,
                const struct trace_options *options, struct trace *trace, struct error *err)
{
    struct reading reading = {.arena = arena, .table = table_open(text, length)};
    int rc = -1;

    reading.reader = (struct row_reader){.options = options, .row = &reading.row};
    memcpy(reading.omissions, causes, sizeof(causes));
    if (prepare(&reading, err) < 0 || read_rows(&reading, err) < 0)
        goto out;
    rc = reading.job_count ? check_serial_days(&reading, err) : refuse_empty(&reading, err);
    if (rc == 0)
        rc = finish(&reading, trace, err);
out:
    row_free(&reading.reader.header.names);
    row_free(&reading.row);
    free(reading.jobs);
    return rc;
}

static int read_file(const char *path, struct buffer *text, struct error *err)
{
    gzFile file = strcmp(path, "-") == 0 ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path, "rb");
    char piece[1 << 16];
    int code = Z_OK;
    int rc = 0;

    if (!file)
        return error_set(err, "%s", strerror(errno));
    for (int length; rc == 0 && (length = gzread(file, piece, sizeof(piece))) > 0;) {
        if ((text->length + length) >> 20 >= TRACE_MAX_MIB)
            rc = error_set(err, "it holds more than %d MiB of text", TRACE_MAX_MIB);
        else
            buffer_add_bytes(text, piece, length);
    }
    gzerror(file, &code);
    if (code != Z_OK)
        rc = error_set(err, "%s",
                       code == Z_ERRNO ? strerror(errno) : "the gzip data is damaged or cut short");
    gzclose(file);
    return rc;
}

int trace_load(struct arena *arena, const char *path, const struct trace_options *options,
               struct trace *trace, struct error *err)
{
    const char *name = strcmp(path, "-") == 0 ? "standard input" : path;
    struct buffer text = {0};
    int rc = read_file(path, &text, err);

    if (rc == 0)
        rc = trace_parse(arena, buffer_text(&text), text.length, options, trace, err);
    buffer_free(&text);
    if (rc < 0)
        return error_wrap(err, "%s", name);
    trace->file = arena_strdup(arena, name);
    return 0;
}
