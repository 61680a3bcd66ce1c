#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/json.h"
#include "base/json_writer.h"
#include "cli/world/scrub.h"
#include "support/unit.h"

/* Single quotes stand for double ones. */
static char *as_json(struct arena *arena, const char *text)
{
    char *json = arena_strdup(arena, text);

    for (char *quote = strchr(json, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    return json;
}

static void test_keeps_what_a_round_reads_and_no_secret(void **state)
{
    static const struct {
        const char *name, *given, *want;
    } cases[] = {
        {"a container, at any depth",
         "{'a':[{'containers':[{'name':'c','env':[],'args':['s'],'resources':{'limits':{'x':1}}}]}]"
         "}",
         "{'a':[{'containers':[{'name':'c','resources':{'limits':{'x':1}}}]}]}"},
        {"a label called env", "{'labels':{'env':'prod'},'env':[]}", "{'labels':{'env':'prod'}}"},
        {"annotations",
         "{'annotations':{'muster.dev/pin':'p','a.volcano.sh/b':'v','notk8s.io/t':'s','token':'s',"
         "'kubectl.kubernetes.io/last-applied-configuration':'s'}}",
         "{'annotations':{'muster.dev/pin':'p','a.volcano.sh/b':'v'}}"},
        {"a pod's volumes",
         "{'volumes':[{'name':'a','gitRepo':{}},{'persistentVolumeClaim':{'claimName':'c'}}]}",
         "{'volumes':[{'name':'a'},{'persistentVolumeClaim':{'claimName':'c'}}]}"},
        {"a Volcano Job",
         "{'volumes':[{'mountPath':'/"
         "d','volumeClaimName':'c'}],'plugins':{'ssh':['s'],'mpi':['m']}}",
         "{'volumes':[{'mountPath':'/d','volumeClaimName':'c'}],'plugins':{'mpi':['m']}}"},
        {"a RayCluster's Redis",
         "{'gcsFaultToleranceOptions':{'redisUsername':{'value':'s'},'redisPassword':{'value':'s'}}"
         "}",
         "{'gcsFaultToleranceOptions':{}}"},
        {"a class's parameters", "{'provisioner':'p','parameters':{'a':'s'}}",
         "{'provisioner':'p'}"},
    };
    struct arena *arena = arena_create();

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        const char *given = as_json(arena, cases[i].given);
        struct buffer out = {0};
        struct json_writer json = {.out = &out};
        struct error err;

        json_open_object(&json, NULL);
        scrub_write_members(&json, json_parse(arena, given, strlen(given), &err));
        json_close_object(&json);

        const char *got = buffer_finish(&out, arena);

        if (strcmp(got, as_json(arena, cases[i].want)) != 0)
            fail_msg("%s: got %s", cases[i].name, got);
    }
    arena_destroy(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_keeps_what_a_round_reads_and_no_secret),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
