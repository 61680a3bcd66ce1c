#include "links/slurm_conf.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/pasted.h"
#include "links/hostlist.h"
#include "links/patch.h"

enum key {
    KEY_SWITCH_NAME,
    KEY_BLOCK_NAME,
    KEY_BLOCK_SIZES,
    KEY_NODES,
    KEY_SWITCHES,
    KEY_LINK_SPEED, /* Slurm makes no use of it either. */
    KEY_LEVEL,      /* This and the rest are scontrol's. */
    KEY_BLOCK_INDEX,
    KEY_BLOCK_SIZE,
    KEY_AGGREGATE,
    KEY_COUNT,
};

static const char *const key_names[KEY_COUNT] = {
    "SwitchName", "BlockName", "BlockSizes", "Nodes",     "Switches",
    "LinkSpeed",  "Level",     "BlockIndex", "BlockSize", "AggregatedBlock",
};

struct reader {
    struct arena *arena;
    struct slurm_conf *conf;
    struct pasted lines;
    int line;          /* On which the current statement begins. */
    size_t names_used; /* For hostlist_expand(). */
    const char *values[KEY_COUNT];
    const char *latest_size; /* The BlockSize of the latest line that had one. */
};

/* Returns the key with which `text` begins, or KEY_COUNT. */
static enum key key_at(const char *text)
{
    size_t length = strcspn(text, " =");
    enum key key = 0;

    while (key < KEY_COUNT &&
           (strlen(key_names[key]) != length || strncasecmp(text, key_names[key], length) != 0))
        key++;
    return key;
}

bool slurm_conf_recognize(const char *text, size_t length)
{
    struct arena *scratch = arena_create();
    struct pasted lines = {.next = text, .end = text + length};
    bool found = false;

    for (const char *line; !found && (line = pasted_line(&lines, scratch)); arena_reset(scratch))
        found = key_at(line + strspn(line, " ")) <= KEY_BLOCK_SIZES;
    arena_destroy(scratch);
    return found;
}

/* Returns the next line without its comment, joined to those that continue it; or NULL. */
static char *next_statement(struct reader *reader)
{
    struct buffer joined = {0};
    bool continues = true;

    if (reader->lines.next == reader->lines.end)
        return NULL;
    reader->line = reader->lines.number + 1;
    for (const char *line; continues && (line = pasted_line(&reader->lines, reader->arena));) {
        size_t length = strcspn(line, "#");

        while (length > 0 && line[length - 1] == ' ')
            length--;
        continues = length > 0 && line[length - 1] == '\\';
        if (joined.length > 0 && joined.bytes[joined.length - 1] == ',') {
            size_t indent = length ? strspn(line, " ") : 0;

            line += indent;
            length -= indent;
        }
        buffer_add_bytes(&joined, line, length - continues);
    }
    return buffer_finish(&joined, reader->arena);
}

/* Reads one KEY=VALUE, and returns the text after it, or NULL. */
static const char *read_pair(struct reader *reader, const char *text, struct error *err)
{
    enum key key = key_at(text);
    size_t length = strcspn(text, " =");
    const char *value = text + length + strspn(text + length, " ");

    if (strncasecmp(text, "Include ", strlen("Include ")) == 0) {
        error_set(err, "Include is not followed; put that file's lines in its place");
        return NULL;
    }
    if (key == KEY_COUNT || *value != '=') {
        error_set(err,
                  "\"%.*s\" is not SwitchName=, Switches=, Nodes=, LinkSpeed=, BlockName= or "
                  "BlockSizes=",
                  length < 60 ? (int)length : 60, text);
        return NULL;
    }
    if (reader->values[key]) {
        error_set(err, "%s is given twice", key_names[key]);
        return NULL;
    }
    value += 1 + strspn(value + 1, " ");

    bool quoted = *value == '"' && strchr(value + 1, '"');

    length = strcspn(value + quoted, quoted ? "\"" : " ");
    reader->values[key] = arena_strndup(reader->arena, value + quoted, length);
    return value + length + (quoted ? 2 : 0);
}

static int read_names(struct reader *reader, enum key key, struct list *names, struct error *err)
{
    const char *value = reader->values[key];

    list_free_with(names, reader->arena);
    if (value && strcmp(value, "(null)") != 0 &&
        hostlist_expand(reader->arena, value, names, &reader->names_used, err) < 0)
        return error_wrap(err, "%s", key_names[key]);
    return 0;
}

static int read_children(struct reader *reader, struct slurm_unit *unit, struct error *err)
{
    if (read_names(reader, KEY_SWITCHES, &unit->switches, err) < 0)
        return -1;
    /* scontrol lists the nodes under an upper switch too. */
    if (unit->switches.count > 0 && reader->values[KEY_LEVEL])
        return 0;
    if (read_names(reader, KEY_NODES, &unit->nodes, err) < 0)
        return -1;
    for (size_t i = 0; i < unit->nodes.count; i++) {
        /* As the kubelet does with its host's name. */
        for (char *letter = unit->nodes.items[i]; *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
        if (patch_check_node(unit->nodes.items[i], err) < 0)
            return error_wrap(err, "Nodes");
    }
    return 0;
}

static int read_unit(struct reader *reader, struct error *err)
{
    struct slurm_conf *conf = reader->conf;
    struct slurm_unit *unit = arena_alloc(reader->arena, 1, sizeof(*unit));
    bool is_block = reader->values[KEY_BLOCK_NAME];

    unit->name = reader->values[is_block ? KEY_BLOCK_NAME : KEY_SWITCH_NAME];
    unit->line = reader->line;
    if (!unit->name)
        return error_set(err, "the line has no SwitchName or BlockName");
    if (conf->units.count > 0 && conf->of_blocks != is_block)
        return error_set(err, "a file has switches or blocks, not both");
    if (is_block && (reader->values[KEY_SWITCH_NAME] || reader->values[KEY_SWITCHES]))
        return error_set(err, "a block has Nodes, not switches");
    if (patch_check_label(unit->name, err) < 0 || read_children(reader, unit, err) < 0)
        return -1;
    if (!is_block && (unit->nodes.count > 0) == (unit->switches.count > 0))
        return error_set(err, "the switch %s needs either Nodes or Switches", unit->name);
    conf->of_blocks = is_block;
    list_add(&conf->units, unit);
    return 0;
}

/* scontrol has no line of BlockSizes. It lists the blocks, and then their runs by rising size. */
static void note_block_size(struct reader *reader)
{
    struct slurm_conf *conf = reader->conf;
    const char *size = reader->values[KEY_BLOCK_SIZE];
    const char *before = reader->latest_size;

    reader->latest_size = size;
    if (!reader->values[KEY_AGGREGATE] || !before || strcmp(size, before) == 0)
        return;
    conf->block_sizes = arena_printf(reader->arena, "%.200s,%s",
                                     conf->block_sizes ? conf->block_sizes : before, size);
    conf->block_sizes_line = reader->line;
}

static int read_statement(struct reader *reader, const char *text, struct error *err)
{
    int pairs = 0;

    memset(reader->values, 0, sizeof(reader->values));
    for (text += strspn(text, " "); *text; text += strspn(text, " ")) {
        text = read_pair(reader, text, err);
        if (!text)
            return -1;
        pairs++;
    }
    if (reader->values[KEY_BLOCK_SIZES]) {
        if (reader->conf->block_sizes)
            return error_set(err, "BlockSizes is given twice");
        reader->conf->block_sizes = reader->values[KEY_BLOCK_SIZES];
        reader->conf->block_sizes_line = reader->line;
        pairs--;
    }
    if (reader->values[KEY_BLOCK_SIZE])
        note_block_size(reader);
    return pairs > 0 && !reader->values[KEY_AGGREGATE] ? read_unit(reader, err) : 0;
}

const struct slurm_conf *slurm_conf_read(struct arena *arena, const char *text, size_t length,
                                         struct error *err)
{
    struct reader reader = {
        .arena = arena,
        .conf = arena_alloc(arena, 1, sizeof(*reader.conf)),
        .lines = {.next = text, .end = text + length},
    };

    list_free_with(&reader.conf->units, arena);
    for (const char *statement; (statement = next_statement(&reader));) {
        if (read_statement(&reader, statement, err) < 0) {
            error_wrap(err, "line %d", reader.line);
            return NULL;
        }
    }
    return reader.conf;
}
