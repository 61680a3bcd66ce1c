#include "links/matrix.h"

#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/fields.h"
#include "base/pasted.h"

#define DIGITS "0123456789"
#define SEPARATORS " |`"
#define NOT_NVIDIA "only the output of NVIDIA's nvidia-smi topo -m can be read"

enum {
    WORDS_MAX = MATRIX_DEVICES_MAX + 32, /* Room for a prefix and the affinities. */
    NUMBER_DIGITS_MAX = 4,
    UUID_DIGITS = 36,
};

struct reader {
    struct arena *arena;
    struct pasted lines;
    const char *words[WORDS_MAX + 1]; /* Of the current line. NULL follows the last. */
    const char *devices[MATRIX_DEVICES_MAX];
    const char **cells[MATRIX_DEVICES_MAX];
    int device_count;
    bool is_pcie_only; /* The prompt or the legend so far is that of topo -mp. */
};

/* Moves to the next line that is not blank or a rule. Returns false at the end. */
static bool next_line(struct reader *reader)
{
    char *line;
    char *rest = NULL;
    int count = 0;

    do {
        line = pasted_line(&reader->lines, reader->arena);
    } while (line && !line[strspn(line, SEPARATORS "-=+:>")]);
    for (char *word = line ? strtok_r(line, SEPARATORS, &rest) : NULL; word && count < WORDS_MAX;
         word = strtok_r(NULL, SEPARATORS, &rest))
        reader->words[count++] = word;
    reader->words[count] = NULL;
    return line != NULL;
}

/* Returns N if `word`, which may be NULL, is `prefix` and then N; or -1. */
static int number_after(const char *word, const char *prefix)
{
    if (!word || strncmp(word, prefix, strlen(prefix)) != 0)
        return -1;

    const char *digits = word + strlen(prefix);
    size_t count = strspn(digits, DIGITS);

    return count && count <= NUMBER_DIGITS_MAX && !digits[count] ? (int)strtol(digits, NULL, 10)
                                                                 : -1;
}

static bool is_word(const char *word, const char *text)
{
    return word && strcmp(word, text) == 0;
}

static bool is_nvlink(const char *cell)
{
    return number_after(cell, "NV") > 0;
}

static bool is_path(const char *cell)
{
    static const char *const paths[] = {"PIX", "PXB", "PHB", "NODE", "SYS", "SOC", "C2C", NULL};

    return cell && (is_nvlink(cell) || word_index(cell, paths) >= 0);
}

static bool is_cell(const char *word)
{
    return is_word(word, "X") || is_path(word);
}

/* Returns the line's words from the first that names a GPU, or NULL. */
static const char *const *from_first_gpu(const struct reader *reader)
{
    for (const char *const *word = reader->words; *word; word++) {
        if (number_after(*word, "GPU") >= 0)
            return word;
    }
    return NULL;
}

static bool is_header(const char *const *words)
{
    return words && (number_after(words[1], "GPU") >= 0 || number_after(words[1], "NIC") >= 0 ||
                     is_word(words[1], "CPU") || (words[1] && strncmp(words[1], "mlx", 3) == 0));
}

static bool is_row(const char *const *words)
{
    return words && is_cell(words[1]);
}

static int find_header(struct reader *reader, struct error *err)
{
    while (next_line(reader)) {
        const char *const *words = from_first_gpu(reader);
        int line = reader->lines.number;

        if (is_header(words))
            return 0;
        if (word_index("topo", reader->words) >= 0)
            reader->is_pcie_only = word_index("-mp", reader->words) >= 0 ||
                                   word_index("--matrix_pci", reader->words) >= 0;
        if (is_row(words))
            return error_set(err, "line %d: the matrix is cut short: it has no header", line);
        if (reader->words[0] && is_word(reader->words[1], "X") && strpbrk(reader->words[0], DIGITS))
            return error_set(err,
                             "line %d: \"%.40s\" is not a GPU, so this is another maker's "
                             "dump; " NOT_NVIDIA,
                             line, reader->words[0]);
    }
    return error_set(err, "it holds neither the matrix of nvidia-smi topo -m, nor the SwitchName= "
                          "or BlockName= lines of Slurm's topology.conf");
}

static int read_header(struct reader *reader, struct matrix *matrix, struct error *err)
{
    static const char *const affinities[] = {"CPU", "NUMA", "GPU", NULL};

    for (const char *const *word = from_first_gpu(reader);
         *word && word_index(*word, affinities) < 0; word++) {
        int number = number_after(*word, "GPU");

        if (reader->device_count == MATRIX_DEVICES_MAX ||
            (number >= 0 && matrix->mesh.count == MESH_GPUS_MAX))
            return error_set(err, "a matrix may have %d GPUs, and %d devices in all", MESH_GPUS_MAX,
                             MATRIX_DEVICES_MAX);
        if (number >= 0 && reader->device_count > 0 &&
            (matrix->mesh.count < reader->device_count ||
             number <= matrix->numbers[matrix->mesh.count - 1]))
            return error_set(err, "the column %s is repeated or out of order", *word);
        if (number >= 0) {
            int gpu = mesh_add(&matrix->mesh, arena_printf(reader->arena, "gpu-%d", number));

            matrix->numbers[gpu] = number;
        }
        reader->devices[reader->device_count++] = *word;
    }
    return 0;
}

static int refuse_cell(const struct reader *reader, int row, int column, const char *cell,
                       struct error *err)
{
    static const char *const peer_states[] = {"OK", "CNS", "GNS", "TNS", "NS", NULL};
    const char *name = reader->devices[row];

    if (!cell || (column > 0 && strchr(DIGITS, *cell)))
        return error_set(err, "the row of %.40s is cut short or wrapped: it has %d of %d cells",
                         name, column, reader->device_count);
    if (word_index(cell, peer_states) >= 0)
        return error_set(err, "this is the matrix of nvidia-smi topo -p2p; give that of topo -m");
    if (is_cell(cell))
        return error_set(err, "%.40s to %.40s is %s, but X belongs on the diagonal and only there",
                         name, reader->devices[column], cell);
    return error_set(err,
                     "%.40s to %.40s is \"%.40s\", which is none of NVIDIA's paths: the dump "
                     "is cut short or another maker's; " NOT_NVIDIA,
                     name, reader->devices[column], cell);
}

static int read_row(struct reader *reader, int row, struct error *err)
{
    const char *name = reader->devices[row];
    int position = word_index(name, reader->words);

    if (position < 0)
        return error_set(err, "the matrix is cut short: the row of %.40s should come here", name);

    const char *const *cells = reader->words + position + 1;

    for (int column = 0; column < reader->device_count; column++) {
        if (column == row ? !is_word(cells[column], "X") : !is_path(cells[column]))
            return refuse_cell(reader, row, column, cells[column], err);
    }
    if (is_cell(cells[reader->device_count]))
        return error_set(err, "the row of %.40s has more cells than the header has devices", name);
    for (int column = 0; column < row; column++) {
        if (strcmp(cells[column], reader->cells[column][row]) != 0)
            return error_set(err,
                             "the matrix is not symmetric: %.40s to %.40s is %s, but the way "
                             "back is %s",
                             name, reader->devices[column], cells[column],
                             reader->cells[column][row]);
    }
    reader->cells[row] = arena_copy(reader->arena, cells, reader->device_count, sizeof(*cells));
    return 0;
}

/* Of the legend's lines, topo -mp leaves out the last, that of NV#. */
static int read_legend(struct reader *reader, struct error *err)
{
    bool explains_nvlink = false;

    while (next_line(reader)) {
        int pix = word_index("PIX", reader->words);

        if (is_row(from_first_gpu(reader)))
            return error_set(err, "more rows follow the matrix; give one machine's dump at a time");
        explains_nvlink |= word_index("NV#", reader->words) >= 0;
        reader->is_pcie_only |= pix >= 0 && is_word(reader->words[pix + 1], "=") &&
                                is_word(reader->words[pix + 2], "Connection");
    }
    reader->is_pcie_only &= !explains_nvlink;
    return 0;
}

static int read_table(struct reader *reader, struct matrix *matrix, struct error *err)
{
    if (read_header(reader, matrix, err) < 0)
        return -1;
    for (int row = 0; row < reader->device_count; row++) {
        if (!next_line(reader))
            return error_set(err, "the matrix is cut short: it ends after %d of its %d rows", row,
                             reader->device_count);
        if (read_row(reader, row, err) < 0)
            return -1;
    }
    return read_legend(reader, err);
}

/* Returns whether any two GPUs are linked. */
static bool join_gpus(const struct reader *reader, struct matrix *matrix)
{
    struct mesh *mesh = &matrix->mesh;
    bool any = false;

    for (int a = 0; a < mesh->count; a++) {
        for (int b = 0; b < a; b++) {
            if (is_nvlink(reader->cells[a][b])) {
                mesh_link(mesh, a, b);
                any = true;
            }
        }
    }
    for (int a = 0; a < mesh->count; a++) {
        for (int b = 0; b < a; b++)
            matrix->indirect_pairs += mesh_joins(mesh, a, b) && !is_nvlink(reader->cells[a][b]);
    }
    return any;
}

int matrix_read(struct arena *arena, const char *text, size_t length, struct matrix *matrix,
                struct error *err)
{
    struct reader *reader = arena_alloc(arena, 1, sizeof(*reader));

    reader->arena = arena;
    reader->lines = (struct pasted){.next = text, .end = text + length};
    if (find_header(reader, err) < 0)
        return -1;
    if (read_table(reader, matrix, err) < 0)
        return error_wrap(err, "line %d", reader->lines.number);
    if (!join_gpus(reader, matrix) && reader->is_pcie_only && matrix->mesh.count > 1)
        return error_set(err, "by its prompt or legend this is the matrix of nvidia-smi topo -mp, "
                              "which leaves out NVLink; give that of topo -m");
    return 0;
}

/* Returns the UUID on a line such as "GPU 3: A100 (UUID: GPU-...)" or "3, GPU-...", or NULL. */
static const char *uuid_of(struct arena *arena, const char *line, int number)
{
    const char *uuid = strstr(line, "GPU-");
    const char *digits = line + strspn(line, "GPU \"");
    char *end = NULL;

    if (!uuid || strtol(digits, &end, 10) != number || end == digits || end > uuid)
        return NULL;
    if (strspn(uuid + strlen("GPU-"), DIGITS "abcdef-") != UUID_DIGITS)
        return NULL;
    return arena_strndup(arena, uuid, strlen("GPU-") + UUID_DIGITS);
}

int matrix_read_uuids(struct arena *arena, const char *text, size_t length, struct matrix *matrix,
                      struct error *err)
{
    struct pasted lines = {.next = text, .end = text + length};
    const char *uuids[MESH_GPUS_MAX + 1] = {0};

    for (const char *line; (line = pasted_line(&lines, arena));) {
        for (int gpu = 0; gpu < matrix->mesh.count; gpu++) {
            const char *uuid = uuid_of(arena, line, matrix->numbers[gpu]);

            if (uuid && uuids[gpu])
                return error_set(err, "line %d: GPU %d is listed twice", lines.number,
                                 matrix->numbers[gpu]);
            if (uuid)
                uuids[gpu] = uuid;
        }
    }
    for (int gpu = 0; gpu < matrix->mesh.count; gpu++) {
        if (!uuids[gpu])
            return error_set(err, "it has no UUID for GPU %d; give the output of nvidia-smi -L",
                             matrix->numbers[gpu]);
        if (word_index(uuids[gpu], uuids) != gpu)
            return error_set(err, "two GPUs have the UUID %s", uuids[gpu]);
        matrix->mesh.names[gpu] = uuids[gpu];
    }
    return 0;
}
