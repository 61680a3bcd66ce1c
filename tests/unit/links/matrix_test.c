#include "support/unit.h"

#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "links/matrix.h"

#define HEADER "\tGPU0\tGPU1\tGPU2\tNIC0\tCPU Affinity\tNUMA Affinity\tGPU NUMA ID\n"
#define ROW_0 "GPU0\t X \tSYS\tNV4\tPIX\t0-7\t0\t\tN/A\n"
#define ROW_1 "GPU1\tSYS\t X \tSYS\tSYS\t8-15\t1\t\tN/A\n"
#define ROW_2 "GPU2\tNV4\tSYS\t X \tPXB\t0-7\t0\t\tN/A\n"
#define ROW_NIC "NIC0\tPIX\tSYS\tPXB\t X \t\t\n"
#define ROWS ROW_0 ROW_1 ROW_2 ROW_NIC
#define LEGEND "\nLegend:\n\n  X    = Self\n  NV#  = NVLinks\n\nNIC Legend:\n\n  NIC0: mlx5_0\n"
#define UNLINKED "GPU0 GPU1\nGPU0 X SYS\nGPU1 SYS X\n"
#define PCIE_LEGEND "Legend:\n  PIX  = Connection through one bridge\n"
#define PAIR_AND_ONE "[[\"gpu-0\",\"gpu-2\"],[\"gpu-1\"]]"
#define PAIR "[[\"gpu-0\",\"gpu-1\"]]"
#define UUID "GPU-01234567-89ab-cdef-0123-456789abcde"

struct sample {
    const char *name;
    const char *text;
    const char *want; /* The groups, or a part of the error. */
};

static void check(const struct sample *sample, const char *dump, const char *uuids)
{
    struct arena *arena = arena_create();
    struct matrix matrix = {0};
    struct buffer got = {0};
    struct error err;

    if (matrix_read(arena, dump, strlen(dump), &matrix, &err) < 0 ||
        (uuids && matrix_read_uuids(arena, uuids, strlen(uuids), &matrix, &err) < 0))
        buffer_add(&got, err.message);
    else
        mesh_write(&got, &matrix.mesh);
    if (!strstr(buffer_text(&got), sample->want))
        fail_msg("%s: got %s, want %s", sample->name, buffer_text(&got), sample->want);
    buffer_free(&got);
    arena_destroy(arena);
}

static void test_reads_dumps_as_people_paste_them(void **state)
{
    static const struct sample samples[] = {
        {"plain", HEADER ROWS, PAIR_AND_ONE},
        {"a prompt and the legend", "$ nvidia-smi topo -m\n" HEADER ROWS LEGEND "$ ", PAIR_AND_ONE},
        {"colours", "\t\x1B[4mGPU0\tGPU1\x1B[0m\nGPU0\t X \tNV1\nGPU1\tNV1\t X ", PAIR},
        {"colours without their escapes", "[4mGPU0 GPU1[0m\nGPU0 X NV1\nGPU1 NV1 X", PAIR},
        {"a mark and CRLF", "\xEF\xBB\xBFGPU0 GPU1\r\n\r\nGPU0 X NV1\r\nGPU1 NV1 X\r\n", PAIR},
        {"no-break spaces", "GPU0\xC2\xA0GPU1\nGPU0\xC2\xA0X NV18\nGPU1 NV18 X", PAIR},
        {"a prefix", "n1: GPU0 GPU1\nn1: GPU0 X NV1\nn1: GPU1 NV1 X\n", PAIR},
        {"a table", "| |GPU0|GPU1|\n|--|--|--|\n|GPU0|X|NV1|\n|GPU1|NV1|X|\n", PAIR},
        {"no NVLink", UNLINKED PCIE_LEGEND "  NV#  = NVLinks\n", "[[\"gpu-0\"],[\"gpu-1\"]]"},
        {"NVLink, and a legend that is cut short", HEADER ROWS PCIE_LEGEND, PAIR_AND_ONE},
        {"one GPU", "GPU0 CPU Affinity\nGPU0 X 0-15\n", "[[\"gpu-0\"]]"},
        {"an old NIC name", "GPU0 mlx5_0\nGPU0 X SOC\nmlx5_0 SOC X\n", "[[\"gpu-0\"]]"},
        {"some of the GPUs", "GPU4 GPU10\nGPU4 X NV2\nGPU10 NV2 X", "[[\"gpu-4\",\"gpu-10\"]]"},
        {"links through a third", "GPU0 GPU1 GPU2\nGPU0 X SYS NV1\nGPU1 SYS X NV2\nGPU2 NV1 NV2 X",
         "[[\"gpu-0\",\"gpu-1\",\"gpu-2\"]]"},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(samples); i++)
        check(&samples[i], samples[i].text, NULL);
}

static void test_says_why_it_refuses(void **state)
{
    static const struct sample samples[] = {
        {"empty", "", "neither the matrix"},
        {"no header", ROWS, "line 1: the matrix is cut short: it has no header"},
        {"no last row", HEADER ROW_0 ROW_1 ROW_2, "it ends after 3 of its 4 rows"},
        {"a row left out", HEADER ROW_0 ROW_2, "line 3: the matrix is cut short: the row of GPU1"},
        {"half a row", HEADER ROW_0 "GPU1 SYS X", "it has 2 of 4 cells"},
        {"a cell left out", HEADER "GPU0 X SYS NV4 0-7 0", "it has 3 of 4 cells"},
        {"a column left out", "GPU0 GPU1\n" ROWS, "more cells than the header"},
        {"not symmetric", "GPU0 GPU1\nGPU0 X NV2\nGPU1 NV1 X",
         "line 3: the matrix is not symmetric: GPU1 to GPU0 is NV1, but the way back is NV2"},
        {"no diagonal", "GPU0 GPU1\nGPU0 NV1 X", "X belongs on the diagonal"},
        {"two machines", HEADER ROWS HEADER ROWS, "line 7: more rows follow"},
        {"a column twice", "GPU0 GPU0\n", "repeated"},
        {"other devices", "XPU0 XPU1\nXPU0 X XL\nXPU1 XL X", "\"XPU0\" is not a GPU"},
        {"other links", "GPU0 GPU1\nGPU0 X XGMI\n", "\"XGMI\", which is none of NVIDIA's"},
        {"weights", "GPU0 GPU1\nGPU0 0 15\n", "another maker's"},
        {"peer access", "GPU0 GPU1\nGPU0 X OK\n", "topo -p2p"},
        {"PCIe only, by the prompt", "$ nvidia-smi topo -mp\n" UNLINKED, "topo -mp"},
        {"PCIe only, by the legend", UNLINKED PCIE_LEGEND, "topo -mp"},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(samples); i++)
        check(&samples[i], samples[i].text, NULL);
}

static void test_refuses_more_gpus_than_a_mesh_holds(void **state)
{
    struct buffer header = {0};

    (void)state;
    for (int gpu = 0; gpu <= MESH_GPUS_MAX; gpu++)
        buffer_printf(&header, " GPU%d", gpu);
    check(&(struct sample){"129 GPUs", NULL, "may have 128 GPUs"}, buffer_text(&header), NULL);
    buffer_free(&header);
}

static void test_names_gpus_by_uuid(void **state)
{
    static const struct sample samples[] = {
        {"a query", "index, uuid\n1, " UUID "1\n0, " UUID "0, 00000000:07:00.0\n",
         "[[\"" UUID "0\",\"" UUID "1\"]]"},
        {"a listing",
         "GPU 0: A100 (UUID: " UUID "a)\n  MIG 1g.5gb Device 1: (UUID: MIG-" UUID "c/7/0)\n"
         "GPU 1: A100 (UUID: " UUID "b)\n",
         "[[\"" UUID "a\",\"" UUID "b\"]]"},
        {"one missing", "0, " UUID "0\n", "no UUID for GPU 1"},
        {"one cut short", "0, " UUID "0\n1, " UUID, "no UUID for GPU 1"},
        {"one twice", "0, " UUID "0\n0, " UUID "1\n", "line 2: GPU 0 is listed twice"},
        {"two alike", "0, " UUID "0\n1, " UUID "0\n", "two GPUs have the UUID"},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(samples); i++)
        check(&samples[i], "GPU0 GPU1\nGPU0 X NV1\nGPU1 NV1 X", samples[i].text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_reads_dumps_as_people_paste_them),
        cmocka_unit_test(test_says_why_it_refuses),
        cmocka_unit_test(test_refuses_more_gpus_than_a_mesh_holds),
        cmocka_unit_test(test_names_gpus_by_uuid),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
