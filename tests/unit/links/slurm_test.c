#include "support/unit.h"

#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "links/patch.h"
#include "links/slurm.h"

struct sample {
    const char *name;
    const char *text;
    const char *want;
};

/* Appends "NODE:RACK/SPINE" for each node, or the error. Returns whether the text was read. */
static bool import(struct buffer *out, const char *text)
{
    struct patch patch = {.arena = arena_create()};
    struct error err;
    bool read = slurm_import(&patch, text, strlen(text), &err) == 0;

    if (!read)
        buffer_add(out, err.message);
    for (size_t i = 0; read && i < patch.nodes.count; i++) {
        const struct node_patch *node = patch.nodes.items[i];

        buffer_printf(out, "%s%s", i ? " " : "", node->name);
        for (int tier = 0; tier < PATCH_TIERS_MAX && node->tiers[tier]; tier++)
            buffer_printf(out, "%c%s", tier ? '/' : ':', node->tiers[tier]);
    }
    patch_free(&patch);
    arena_destroy(patch.arena);
    return read;
}

static void test_gives_each_node_its_place(void **state)
{
    static const struct sample samples[] = {
        {"ranges keep their zeros", "SwitchName=s Nodes=n[08-10,3],m",
         "n08:s n09:s n10:s n3:s m:s"},
        {"two ranges and a suffix", "SwitchName=s Nodes=r[1-2]n[9-10].ib",
         "r1n9.ib:s r1n10.ib:s r2n9.ib:s r2n10.ib:s"},
        {"as people type it",
         "\xEF\xBB\xBF# leaves\r\n\r\n\tswitchname = S1\tNODES=\"N1\" LinkSpeed=9 # old\r\n"
         "SwitchName=s2 \\\n Nodes=n2,\\\n   n3",
         "n1:S1 n2:s2 n3:s2"},
        {"a root above the spines is left out",
         "SwitchName=top Switches=p[1-2]\nSwitchName=p1 Switches=a\nSwitchName=p2 Switches=b\n"
         "SwitchName=a Nodes=n1\nSwitchName=b Nodes=n2",
         "n1:a/p1 n2:b/p2"},
        {"a third tier that parts nodes is kept",
         "SwitchName=a Nodes=n1\nSwitchName=b Nodes=n2\nSwitchName=p1 Switches=a\n"
         "SwitchName=p2 Switches=b\nSwitchName=c1 Switches=p1\nSwitchName=c2 Switches=p2",
         "n1:a/p1/c1 n2:b/p2/c2"},
        {"a fat tree",
         "SwitchName=a Nodes=n1\nSwitchName=b Nodes=n2\nSwitchName=p1 Switches=a,b\n"
         "SwitchName=p2 Switches=b,a",
         "n1:a/p1 n2:b/p1"},
        {"rails", "SwitchName=a Nodes=n[1-2]\nSwitchName=b Nodes=n2,n1", "n1:a n2:a"},
        {"scontrol", "SwitchName=a Level=0 Nodes=n1\nSwitchName=p Level=1 Nodes=n1 Switches=a",
         "n1:a/p"},
        {"scontrol's blocks",
         "BlockName=a BlockIndex=0 Nodes=n1 BlockSize=18\nBlockName=b Nodes=n2 BlockSize=18\n"
         "BlockName=c Nodes=n3 BlockSize=18\nBlockName=d Nodes=n4 BlockSize=18\n"
         "AggregatedBlock=a,b BlockIndex=4 Nodes=n[1-2] BlockSize=36\n"
         "AggregatedBlock=c,d Nodes=n[3-4] BlockSize=36\n"
         "AggregatedBlock=a,b,c,d Nodes=n[1-4] BlockSize=72",
         "n1:a/a-b n2:b/a-b n3:c/c-d n4:d/c-d"},
        {"blocks", "BlockName=a Nodes=n1\nBlockName=b Nodes=n2", "n1:a n2:b"},
        {"larger blocks, with an empty one",
         "BlockSizes=18,36\nBlockName=a Nodes=n1\nBlockName=b\nBlockName=c Nodes=n3\n"
         "BlockName=d Nodes=n4\nBlockName=e Nodes=n5",
         "n1:a/a-b n3:c/c-d n4:d/c-d n5:e/e"},
    };
    struct buffer got = {0};

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(samples); i++) {
        buffer_clear(&got);
        if (!import(&got, samples[i].text) || strcmp(buffer_text(&got), samples[i].want) != 0)
            fail_msg("%s: got %s, want %s", samples[i].name, buffer_text(&got), samples[i].want);
    }
    buffer_free(&got);
}

static void test_says_why_it_refuses(void **state)
{
    static const struct sample samples[] = {
        {"a slip", "\nSwitchName=a Node=n1", "line 2: \"Node\" is not"},
        {"a space in a list", "SwitchName=a Nodes=n1, n2", "\"n2\" is not"},
        {"an include", "include more.conf", "Include is not followed"},
        {"an open bracket", "SwitchName=a Nodes=n[1-4", "brackets do not pair"},
        {"nested brackets", "SwitchName=a Nodes=n[1[2]]", "brackets do not pair"},
        {"letters in a range", "SwitchName=a Nodes=n[a-c]", "brackets hold numbers"},
        {"a range backwards", "SwitchName=a Nodes=n[4-1]", "4-1 runs backwards"},
        {"a vast range", "SwitchName=a Nodes=n[0-999999][0-999999999999]", "than 200000 names"},
        {"an underscore", "SwitchName=a Nodes=n_1", "\"n_1\" cannot be a node's name"},
        {"a colon", "SwitchName=a:1 Nodes=n1", "\"a:1\" cannot be a label's value"},
        {"no children", "SwitchName=a", "either Nodes or Switches"},
        {"both kinds of child", "SwitchName=a Nodes=n1 Switches=b", "either Nodes or Switches"},
        {"an unknown child", "SwitchName=a Switches=b", "no line declares the switch \"b\""},
        {"a name twice", "SwitchName=a Nodes=n1\nSwitchName=a Nodes=n2", "on line 1 too"},
        {"a circle", "SwitchName=a Switches=b\nSwitchName=b Switches=a", "run in a circle"},
        {"an overlap", "SwitchName=a Nodes=n[1-2]\nSwitchName=b Nodes=n[2-3]",
         "line 2: the node n2 is in b, and in a on line 1"},
        {"a part of another", "SwitchName=a Nodes=n[1-2]\nSwitchName=b Nodes=n2", "the node n2"},
        {"a tree and blocks", "SwitchName=a Nodes=n1\nBlockName=b Nodes=n2", "not both"},
        {"odd sizes", "BlockName=a Nodes=n1\nBlockSizes=4,6", "line 2: BlockSizes: \"4,6\""},
        {"no nodes", "BlockName=a", "it lists no nodes"},
    };
    struct buffer got = {0};

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(samples); i++) {
        buffer_clear(&got);
        if (import(&got, samples[i].text) || !strstr(buffer_text(&got), samples[i].want))
            fail_msg("%s: got %s, want %s", samples[i].name, buffer_text(&got), samples[i].want);
    }
    buffer_free(&got);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_gives_each_node_its_place),
        cmocka_unit_test(test_says_why_it_refuses),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
