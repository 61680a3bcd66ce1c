#include "sim/trace.h"

#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/timestamp.h"
#include "sim/site.h"
#include "support/unit.h"

#define PLAIN "id,submit,duration,gpus,limit\n"
#define TWO_JOBS "1 at 0 for 60 of 120 on 1x4, 2 at 30 for 3600 of 0 on 2x8"

struct example {
    const char *name;
    const char *text;
    const char *want; /* All that read_trace() tells, or a part of an error. */
    const char *mapping;
};

/* Tells the jobs, with times from the first, and then the omissions; or the error. */
static const char *read_trace(struct arena *arena, const struct example *example)
{
    struct site site = site_make(arena, &(struct site_layout){.nodes = 4, .node_gpus = 8});
    struct trace_options options = {.site = &site};
    struct buffer out = {0};
    struct trace trace;
    struct error err;

    if ((example->mapping && mapping_parse(arena, example->mapping, options.mappings, &err) < 0) ||
        trace_parse(arena, example->text, strlen(example->text), &options, &trace, &err) < 0)
        return arena_printf(arena, "error: %s", err.message);
    for (const struct job *job = trace.jobs; job < trace.jobs + trace.job_count; job++)
        buffer_printf(&out, "%s%s at %g for %g of %g on %dx%d", out.length ? ", " : "", job->id,
                      (double)(job->submit - trace.jobs[0].submit) / SECOND,
                      (double)job->duration / SECOND, (double)job->limit / SECOND, job->pods,
                      job->pod_gpus);
    for (size_t i = 0; i < trace.omission_count; i++)
        buffer_printf(&out, "; %d %s (%s)", (int)trace.omissions[i].count, trace.omissions[i].key,
                      trace.omissions[i].first);
    return buffer_finish(&out, arena);
}

static void check(const struct example *examples, size_t count, bool refused)
{
    struct arena *arena = arena_create();

    for (const struct example *one = examples; one < examples + count; one++) {
        const char *got = read_trace(arena, one);

        if (refused ? strncmp(got, "error", 5) != 0 || !strstr(got, one->want)
                    : strcmp(got, one->want) != 0)
            fail_msg("%s: got \"%s\", want \"%s\"", one->name, got, one->want);
    }
    arena_destroy(arena);
}

static void test_every_form_gives_the_same_jobs(void **state)
{
    static const struct example examples[] = {
        {"plain", PLAIN "1,0,60,4,120\n2,30,3600,12,\n", .want = TWO_JOBS},
        {"unsorted, with a short row", PLAIN "2,30,3600,12\n1,0,60,4,120", .want = TWO_JOBS},
        {"from a spreadsheet",
         "\xEF\xBB\xBFJobs of May;;\r\n\r\n\"ID\";\"Submit\"; GPUs ;Duration (min);LIMIT;\r\n"
         "\"1\";0;4;1,0;120;\r\n;;;;;\r\n2;30;12;60;0;\r\n",
         .want = TWO_JOBS},
        {"tabs and old line ends",
         "job_id\tlimit\tsubmission_time\tduration_s\tnum_gpu\r1\t120\t0\t60\t4\r"
         "\"2\"\t\t30\t3600\t12\r",
         .want = TWO_JOBS},
        {"words", "id submit  duration gpus limit\n 1 0 60 4 120\n 2 30 3600 12 -\n",
         .want = TWO_JOBS},
        {"a comment lists the columns",
         "# gpus,duration,submit,id,limit,name\n" PLAIN "1,0,60,4,120\n2,30,3600,12,\n",
         .want = TWO_JOBS},
        {"a line break in quotes",
         "id,name,submit,duration,gpus,limit\n1,\"a,\nb\",0,60,4,120\n2,c,30,3600,12,\n",
         .want = TWO_JOBS},
        {"sacct -P, with quotes in names",
         "JobID|JobName|Submit|Elapsed|Timelimit|NNodes|AllocTRES\n"
         "1|\"a|2026-01-15T12:00:00|00:01:00|00:02:00|1|cpu=2,gres/gpu=4\n"
         "2|\"b|2026-01-15T12:00:30|01:00:00|UNLIMITED|2|cpu=2,gres/gpu=12\n",
         .want = TWO_JOBS},
        {"sacct's aligned columns",
         "JobID JobName              Submit  Elapsed TimelimitR     ReqTRES \n"
         "----- ------- ------------------- -------- ---------- ----------- \n"
         "1         a b 2026-01-15T12:00:00 00:01:00          2  gres/gpu=4 \n"
         "2             2026-01-15T12:00:30 01:00:00            gres/gpu=12 \n",
         .want = TWO_JOBS},
        {"aligned names over rows with tabs",
         "JobID Submit Start End TimelimitR NNodes\n----- ------ ----- --- ---------- ------\n"
         "2\t30\t40\t3640\t\t2\n",
         .want = "2 at 0 for 3600 of 0 on 2x8"},
        {"SWF",
         "; Version: 2.2\n 1 0 5 60 3 -1 -1 4 120 -1 1 1 1 -1 -1 -1 -1 -1\n; Note\n"
         " 2 30 5 3600 12 -1 -1 -1 -1 -1 1 1 1 -1 -1 -1 -1 -1\n",
         .want = TWO_JOBS},
        {"one date settles the others",
         PLAIN "1,12/01/2026 23:59:30,60,4,120\n2,13/01/2026 00:00:00,3600,12,\n",
         .want = TWO_JOBS},
        {"a mapped column with a unit",
         "id,Born At,duration,gpus,limit\n1,1768478400000,60,4,120\n2,1768478430000,3600,12,\n",
         TWO_JOBS, "submit=born_at:ms"},
        {"a mapping chooses between rivals",
         "id,submit,duration,gpus,num_gpu,limit\n1,0,60,1,4,120\n2,30,3600,1,12,\n", TWO_JOBS,
         "gpus=num_gpu"},
        {"ties go by id", PLAIN "10,0,1,1,\n9,0,1,1,\n",
         .want = "9 at 0 for 1 of 0 on 1x1, 10 at 0 for 1 of 0 on 1x1"},
        {"a limit that was overrun is raised", PLAIN "1,0,60,0.5,30\n",
         .want = "1 at 0 for 60 of 60 on 1x1"},
    };

    (void)state;
    check(examples, ARRAY_LEN(examples), false);
}

static void test_rows_left_out_are_counted(void **state)
{
    static const struct example examples[] = {
        {"plain",
         PLAIN "1,0,60,4,\n2,0,0,4,\n3,0,60,0,\n4,0,60,33,\n5,soon,60,4,\n6,0,60,4,1,1\n"
               "7,0,60,1e9,\n" PLAIN "Total,0,180,41,\n",
         .want = "1 at 0 for 60 of 0 on 1x4; 2 notAJob (line 9); "
                 "1 tooManyCells (line 7: 6 cells for 5 columns); "
                 "1 unreadable (line 6: submit is \"soon\"); 1 noRunTime (line 3); "
                 "1 noGpus (line 4); 2 tooLarge (line 5: 33 GPUs)"},
        {"sacct with its columns renamed",
         "job_id,submit,elapsed,alloc_tres\n1,0,60,gres/gpu=8\n1.batch,0,60,gres/gpu=8\n",
         .want = "1 at 0 for 60 of 0 on 1x8; 1 jobStep (line 3)"},
        {"sacct",
         "JobID|Submit|Start|End|Elapsed|NNodes\n1|0|5|65|01:00|1\n1.batch|5|5|65|01:00|1\n"
         "1.0|5|5|65|01:00|1\n2|0|None|9|00:00|1\n3|0|5|Unknown|10:00|1\n",
         .want = "1 at 0 for 60 of 0 on 1x8; 2 jobStep (line 3); "
                 "1 neverStarted (line 5: Start is \"None\"); "
                 "1 stillRunning (line 6: End is \"Unknown\")"},
    };

    (void)state;
    check(examples, ARRAY_LEN(examples), false);
}

static void test_what_is_ambiguous_is_named(void **state)
{
    static const struct example examples[] = {
        {"empty", "", .want = "the file is empty"},
        {"no header", "1,0,60,4\n", .want = "no header"},
        {"no rows", PLAIN, .want = "no job that can be replayed"},
        {"no usable row", PLAIN "1,0,60,64,\n", .want = "1 row: larger than the cluster (line 2"},
        {"a missing column", "\nid,submit,duration,cards\n",
         .want = "line 2: no column is known to be \"gpus\""},
        {"rivals", "submit,duration,runtime,gpus\n", .want = "both \"duration\" and \"runtime\""},
        {"a date", PLAIN "1,01/02/2026,60,4,\n",
         .want = "line 2: submit is \"01/02/2026\", an ambiguous date"},
        {"dates in both orders", PLAIN "1,13/02/2026,60,4,\n2,02/13/2026,60,4,\n3,1/2/2026,60,4,\n",
         .want = "line 4: submit is \"1/2/2026\", an ambiguous date"},
        {"a number", PLAIN "1,0,\"1,200\",4,\n", .want = "duration is \"1,200\", an ambiguous"},
        {"minutes or seconds", "submit,duration,gpus,Timelimit\n0,60,4,30\n",
         .want = "--column 'limit=Timelimit:UNIT'"},
        {"microseconds", PLAIN "1,5835000000,60,4,\n", .want = "--column 'submit=submit:UNIT'"},
        {"serial dates", PLAIN "1,46037.5,60,4,\n", .want = "serial numbers"},
        {"a mapping of nothing", PLAIN, "\"cards\", which is not there", "gpus=cards"},
        {"a mapping to nothing", PLAIN, "the fields are", "cards=gpus"},
        {"an unknown unit", PLAIN, "the units are", "limit=limit:weeks"},
    };

    (void)state;
    check(examples, ARRAY_LEN(examples), true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_form_gives_the_same_jobs),
        cmocka_unit_test(test_rows_left_out_are_counted),
        cmocka_unit_test(test_what_is_ambiguous_is_named),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
