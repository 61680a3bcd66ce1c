#include "base/documents.h"

#include <ctype.h>
#include <string.h>

#include "base/advice.h"
#include "base/arena.h"
#include "base/error.h"
#include "base/json.h"
#include "base/list.h"
#include "base/yaml.h"

struct reader {
    const char *text;
    const char *end;
    document_visit *visit;
    void *context;
    struct arena *arena; /* Holds the JSON object that is being visited. */
    size_t visited;
    bool broken; /* The fault is in JSON's syntax. */
};

/* What a list says of items that do not say what they are. */
struct item_type {
    const char *api_version;
    const char *kind;
};

static const char *locate(const struct document *document, const struct json *value)
{
    struct json_scan scan = json_scan_start(document->source.text, document->source.length);
    const struct json *parent = document->tree;
    struct list steps = {0};
    struct json_span key;

    json_trace(parent, value, &steps);
    for (size_t i = 0; i < steps.count; i++) {
        bool in_array = json_type(parent) == JSON_ARRAY;
        size_t before = json_index(parent, steps.items[i]);

        json_scan_enter(&scan, in_array ? '[' : '{');
        while ((in_array ? json_scan_item(&scan) : json_scan_member(&scan, &key)) && before-- > 0)
            json_scan_skip(&scan);
        parent = steps.items[i];
    }
    list_free(&steps);
    return scan.at;
}

int document_line(const struct document *document, const struct json *value)
{
    if (!value)
        value = document->root;
    if (!document->source.text)
        return json_line(value);
    return 1 + count_lines(document->file_start, locate(document, value));
}

static struct item_type type_of_items(struct arena *arena, const char *api_version,
                                      const char *list_kind)
{
    size_t length = list_kind ? strlen(list_kind) : 0;
    size_t suffix = strlen("List");

    if (length <= suffix || strcmp(list_kind + length - suffix, "List") != 0)
        return (struct item_type){0};
    return (struct item_type){api_version, arena_strndup(arena, list_kind, length - suffix)};
}

static int report_untyped(const struct reader *reader, const struct document *document,
                          struct error *err)
{
    int line = document_line(document, NULL);
    const char *advice =
        advice_for_line(reader->text, (size_t)(reader->end - reader->text), line - 1);

    if (json_type(document->root) == JSON_OBJECT && (document->source.text || !advice))
        return error_set(err, "line %d: the object has no %s", line,
                         document->kind ? "apiVersion" : "kind");
    return error_set(err, "line %d: %s", line,
                     advice ? advice : "expected a Kubernetes object, with apiVersion and kind");
}

static int visit_tree(struct reader *reader, struct document document, struct item_type type,
                      struct error *err);

static int visit_items(struct reader *reader, struct document document, const struct json *items,
                       struct error *err)
{
    struct item_type type = type_of_items(reader->arena, document.api_version, document.kind);

    for (document.root = json_first(items); document.root;
         document.root = json_next(document.root)) {
        if (visit_tree(reader, document, type, err) < 0)
            return -1;
    }
    return 0;
}

/* Visits `document.root`, or the items in it. */
static int visit_tree(struct reader *reader, struct document document, struct item_type type,
                      struct error *err)
{
    const struct json *root = document.root;
    const struct json *items = json_type(root) == JSON_ARRAY ? root : json_get(root, "items");
    const char *api_version = json_string(json_get(root, "apiVersion"));
    const char *kind = json_string(json_get(root, "kind"));

    document.api_version = api_version ? api_version : type.api_version;
    document.kind = kind ? kind : type.kind;
    if (json_type(items) == JSON_ARRAY)
        return visit_items(reader, document, items, err);
    if (json_type(root) == JSON_NULL)
        return 0;
    if (!document.kind || !document.api_version || json_type(root) != JSON_OBJECT)
        return report_untyped(reader, &document, err);
    if (strcmp(document.kind, "List") == 0 && items)
        return error_set(err, "line %d: items: expected a list", document_line(&document, items));
    if (!json_at(root, "metadata.name") && type_of_items(reader->arena, "", kind).kind)
        return 0; /* An empty PodList or the like, whose items are null. */
    if (strcmp(document.kind, "List") == 0)
        return 0;
    reader->visited++;
    return reader->visit(reader->context, &document, err);
}

static int visit_yaml(void *context, const struct json *root, struct error *err)
{
    struct reader *reader = context;

    arena_reset(reader->arena);
    return visit_tree(reader, (struct document){.root = root}, (struct item_type){0}, err);
}

/* An item that does not say what it is stays in its list, whose kind may come after it. */
static int visit_yaml_item(void *context, const struct json *item, struct error *err)
{
    if (!json_get(item, "kind") || !json_get(item, "apiVersion"))
        return 0;
    return visit_yaml(context, item, err) < 0 ? -1 : 1;
}

static int read_yaml(struct reader *reader, const char *from, struct error *err)
{
    struct yaml_handler handler = {visit_yaml, visit_yaml_item, reader};

    return yaml_read(from, (size_t)(reader->end - from), 1 + count_lines(reader->text, from),
                     &handler, err);
}

static bool follows_comma(const struct reader *reader, const char *at)
{
    while (at > reader->text && isspace((unsigned char)at[-1]))
        at--;
    return at > reader->text && at[-1] == ',';
}

static int report_broken(struct reader *reader, const struct json_scan *scan, struct error *err)
{
    int before = count_lines(reader->text, scan->at);
    size_t left = (size_t)(reader->end - scan->at);
    const char *feed = memchr(scan->at, '\n', left);
    size_t shown = feed ? (size_t)(feed - scan->at) : left;

    reader->broken = true;
    if (left == 0)
        return error_set(err, "line %d: not valid JSON: the file ends too soon", before + 1);
    /* The fault is seen a little way into the mark. */
    if (scan->at - reader->text >= 2 && template_marks(scan->at - 2, left < 3 ? left + 2 : 5))
        return error_set(err, "line %d: " TEMPLATE_ADVICE, before + 1);
    if ((*scan->at == ']' || *scan->at == '}') && follows_comma(reader, scan->at))
        return error_set(err, "line %d: not valid JSON: a comma comes before '%c'", before + 1,
                         *scan->at);
    return error_set(err, "line %d: not valid JSON near '%.*s'", before + 1,
                     shown < 30 ? (int)shown : 30, scan->at);
}

static int report_unparsed(struct reader *reader, const char *start, const struct json_scan *scan,
                           struct error *err)
{
    struct json_scan again = json_scan_start(start, (size_t)(reader->end - start));
    size_t length = json_scan_skip(&again).length;
    int line = 1 + count_lines(reader->text, start);

    if (!again.failed && length > OBJECT_SIZE_MAX)
        return error_set(err, "line %d: the object is larger than %zu MiB", line,
                         OBJECT_SIZE_MAX >> 20);
    if (again.deepest > JSON_DEPTH_MAX)
        return error_set(err, "line %d: values are nested more than %d deep", line, JSON_DEPTH_MAX);

    /* The parser never points past the last byte. */
    bool cut_short = again.failed && reader->end - scan->at <= 1;

    return report_broken(reader, cut_short ? &again : scan, err);
}

static int read_json_object(struct reader *reader, struct json_scan *scan, struct item_type type,
                            struct error *err)
{
    const char *start = scan->at;

    arena_reset(reader->arena);

    const struct json *root = json_scan_parse(scan, reader->arena);

    if (!root)
        return report_unparsed(reader, start, scan, err);

    const struct json *repeated = json_find_duplicate(root);
    struct document document = {
        .root = root,
        .file_start = reader->text,
        .tree = root,
        .source = {start, (size_t)(scan->at - start)},
    };

    if (repeated)
        return error_set(err, "line %d: the key \"%s\" is given twice",
                         document_line(&document, repeated), json_key(repeated));
    return visit_tree(reader, document, type, err);
}

/* Reads the items of the array that `scan` has entered. */
static int read_json_items(struct reader *reader, struct json_scan *scan, struct item_type type,
                           struct error *err)
{
    while (json_scan_item(scan)) {
        if (read_json_object(reader, scan, type, err) < 0)
            return -1;
    }
    return scan->failed ? report_broken(reader, scan, err) : 0;
}

/* Finds a list's apiVersion and kind, which may stand before or after its items. */
static struct item_type scan_item_type(struct arena *arena, struct json_scan scan)
{
    const char *api_version = NULL;
    const char *kind = NULL;
    struct json_span key;

    json_scan_enter(&scan, '{');
    while (!(api_version && kind) && json_scan_member(&scan, &key)) {
        if (json_span_is(key, "apiVersion"))
            api_version = json_string(json_scan_parse(&scan, arena));
        else if (json_span_is(key, "kind"))
            kind = json_string(json_scan_parse(&scan, arena));
        else
            json_scan_skip(&scan);
    }
    return type_of_items(arena, api_version, kind);
}

/* Moves into the array `items` of the object at `scan`. Returns false if it has none. */
static bool enter_items(struct json_scan *scan)
{
    struct json_span key;

    json_scan_enter(scan, '{');
    while (json_scan_member(scan, &key)) {
        if (json_span_is(key, "items") && json_scan_enter(scan, '['))
            return true;
        json_scan_skip(scan);
    }
    return false;
}

static int read_json_document(struct reader *reader, struct json_scan *scan, struct error *err)
{
    struct json_scan start = *scan;
    struct json_span key;

    if (json_scan_enter(scan, '['))
        return read_json_items(reader, scan, (struct item_type){0}, err);
    if (!enter_items(scan)) {
        *scan = start;
        return read_json_object(reader, scan, (struct item_type){0}, err);
    }

    struct arena *head = arena_create();
    int rc = read_json_items(reader, scan, scan_item_type(head, start), err);

    arena_destroy(head);
    while (rc == 0 && json_scan_member(scan, &key))
        json_scan_skip(scan);
    return rc == 0 && scan->failed ? report_broken(reader, scan, err) : rc;
}

static bool starts_with(const struct json_scan *scan, const char *prefix)
{
    size_t length = strlen(prefix);

    return (size_t)(scan->end - scan->at) >= length && memcmp(scan->at, prefix, length) == 0;
}

static void skip_comment(struct json_scan *scan)
{
    while (scan->at < scan->end && *scan->at != '\n' && *scan->at != '\r')
        scan->at++;
}

/* Passes what may stand between two documents, and returns whether JSON comes next. */
static bool reach_json(struct json_scan *scan)
{
    while (json_scan_peek(scan) >= 0) {
        if (starts_with(scan, "---") || starts_with(scan, "...") ||
            starts_with(scan, "\xEF\xBB\xBF"))
            scan->at += 3;
        else if (*scan->at == '#')
            skip_comment(scan);
        else
            break;
    }

    struct json_scan ahead = *scan;

    json_scan_enter(&ahead, '[');
    return json_scan_enter(&ahead, '{') && json_scan_peek(&ahead) == '"';
}

/* What begins as JSON and is not may still be YAML, as it may for kubectl. If it is neither, the
 * JSON error is the one that its author wants. */
static int retry_as_yaml(struct reader *reader, const char *from, struct error *err)
{
    size_t visited = reader->visited;
    struct error as_yaml;

    if (read_yaml(reader, from, &as_yaml) == 0)
        return 0;
    if (reader->visited > visited)
        *err = as_yaml;
    return -1;
}

static int read_all(struct reader *reader, struct error *err)
{
    struct json_scan scan = json_scan_start(reader->text, (size_t)(reader->end - reader->text));

    for (;;) {
        const char *from = scan.at;
        size_t visited = reader->visited;

        if (!reach_json(&scan))
            return scan.at == scan.end ? 0 : read_yaml(reader, from, err);
        if (read_json_document(reader, &scan, err) == 0)
            continue;
        return reader->broken && reader->visited == visited ? retry_as_yaml(reader, from, err) : -1;
    }
}

int documents_read(const char *text, size_t length, document_visit *visit, void *context,
                   struct error *err)
{
    struct reader reader = {
        .text = text,
        .end = text + length,
        .visit = visit,
        .context = context,
        .arena = arena_create(),
    };
    int rc = read_all(&reader, err);

    arena_destroy(reader.arena);
    return rc;
}
