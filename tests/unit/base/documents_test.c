#include "support/unit.h"

#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/documents.h"
#include "base/error.h"
#include "base/json.h"
#include "support/stock.h"

#define HEAD "\"apiVersion\": \"v1\", \"kind\": \"Pod\""
#define A "{" HEAD ", \"id\": \"a\"}"
#define B "{" HEAD ", \"id\": \"b\"}"
#define BOM "\xEF\xBB\xBF"

/* Notes "KIND ID:LINE" for each object, where the line is that of its id. */
static int note_object(void *out, const struct document *document, struct error *err)
{
    const struct json *id = json_get(document->root, "id");

    (void)err;
    buffer_printf(out, "%s %s:%d;", document->kind, id ? json_string(id) : "",
                  document_line(document, id));
    return 0;
}

static const char *read_bytes(struct arena *arena, const char *text, size_t length)
{
    struct buffer out = {0};
    struct error err;

    if (documents_read(text, length, note_object, &out, &err) < 0)
        buffer_add(&out, err.message);
    return buffer_finish(&out, arena);
}

static void test_files(void **state)
{
    static const struct {
        const char *name, *text, *want;
    } cases[] = {
        {"nothing", "", ""},
        {"only separators", "---\n# c\n---\n...\n", ""},
        {"JSON with separators", "---\n" A "\n---\n# c\n---\n" B "\n", "Pod a:2;Pod b:6;"},
        {"JSON back to back", A B, "Pod a:1;Pod b:1;"},
        {"BOM and CRLF", BOM A "\r\n---\r\n" B "\r\n", "Pod a:1;Pod b:3;"},
        {"a comment that ends with CR", "# c\r" A, "Pod a:1;"},
        {"JSON, then YAML", A "\n---\napiVersion: v1\nkind: Node\nid: b\n", "Pod a:1;Node b:5;"},
        {"YAML, then JSON", BOM "apiVersion: v1\nkind: Node\nid: a\n---\n" B, "Node a:3;Pod b:5;"},
        {"YAML that begins like JSON", "{\"kind\": Pod, apiVersion: v1, id: a,}", "Pod a:1;"},
        {"an array", "[" A ",\n" B "]", "Pod a:1;Pod b:2;"},
        {"a List", "{\"items\": [" A ",\n" B "], \"kind\": \"List\"}", "Pod a:1;Pod b:2;"},
        {"a List in a List", "{\"items\": [{\"items\": [\n" A "]}]}", "Pod a:2;"},
        {"a typed list",
         "{\"apiVersion\": \"v1\", \"items\": [{\"x\": \"]\\\"\",\n\"id\": \"a\"}],"
         "\"kind\": \"NodeList\"}",
         "Node a:2;"},
        {"empty lists",
         "{\"items\": []}\n{\"apiVersion\": \"v1\", \"kind\": \"PodList\", \"items\": null}", ""},
        {"a dump",
         "apiVersion: v1\nitems:\n- &a {apiVersion: v1, kind: Pod, id: a}\n"
         "- {<<: *a, id: b}\nkind: List\n",
         "Pod a:3;Pod b:4;"},
        {"a typed dump", "apiVersion: v1\nitems:\n- id: a\nkind: NodeList\n", "Node a:3;"},
        {"no kind", "\napiVersion: v1\n", "line 2: the object has no kind"},
        {"no apiVersion", A "\n{\"kind\": \"Pod\"}",
         "Pod a:1;line 2: the object has no apiVersion"},
        {"a comment of another language", "// hello",
         "line 1: a comment begins with #, not with //"},
        {"an object cut short", "{" HEAD ",\n\"a\": [1",
         "line 2: not valid JSON: the file ends too soon"},
        {"prose", "hello", "line 1: expected a Kubernetes object, with apiVersion and kind"},
        {"a repeated key", "{" HEAD ", \"a\": [{\"x\": 1,\n\"x\": 2}]}",
         "line 2: the key \"x\" is given twice"},
        {"a missing comma", "{" HEAD ",\n\"a\": \"x\"\n\"b\": 2}",
         "line 3: not valid JSON near '\"b\": 2}'"},
        {"cut short", "{\"items\": [" A ",\n" B,
         "Pod a:1;Pod b:2;line 2: not valid JSON: the file ends too soon"},
        {"a comma too many in a list", "{\"items\": [" A ",\n" B ",\n]}",
         "Pod a:1;Pod b:2;line 3: not valid JSON: a comma comes before ']'"},
    };
    struct arena *arena = arena_create();

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++)
        expect_text(cases[i].name, read_bytes(arena, cases[i].text, strlen(cases[i].text)),
                    cases[i].want);
    arena_destroy(arena);
}

static void test_utf16_as_powershell_writes_it(void **state)
{
    struct arena *arena = arena_create();
    struct buffer wide = {0};

    (void)state;
    buffer_add(&wide, "\xFF\xFE");
    for (const char *at = A; *at; at++)
        buffer_add_bytes(&wide, (char[]){*at, 0}, 2);
    assert_string_equal(read_bytes(arena, wide.bytes, wide.length), "Pod a:1;");
    buffer_free(&wide);
    arena_destroy(arena);
}

static const char *read_padded(struct arena *arena, const char *head, const char *filler,
                               size_t times, const char *tail)
{
    struct buffer text = {0};

    buffer_add(&text, head);
    for (size_t i = 0; i < times; i++)
        buffer_add(&text, filler);
    buffer_add(&text, tail);

    const char *result = read_bytes(arena, text.bytes, text.length);

    buffer_free(&text);
    return result;
}

static void test_limits_are_on_objects_and_not_on_lists(void **state)
{
    struct arena *arena = arena_create();
    char *blanks = memset(arena_alloc(arena, 1025, 1), ' ', 1024);
    size_t too_many = OBJECT_SIZE_MAX / 1024 + 1;

    (void)state;
    expect_text("large object", read_padded(arena, "{" HEAD ", \"a\": \"", blanks, too_many, "\"}"),
                "line 1: the object is larger than 8 MiB");
    expect_text("large list", read_padded(arena, "{\"items\": [" A ",", blanks, too_many, B "]}"),
                "Pod a:1;Pod b:1;");
    expect_text("deep", read_padded(arena, "{" HEAD ", \"a\": ", "[", 100000, ""),
                "line 1: values are nested more than 1000 deep");
    expect_part("aliases across items",
                read_padded(arena,
                            "items:\n- &a [~, ~, ~, ~, ~, ~, ~, ~, ~, ~]\n- &b [*a, *a, *a, *a, "
                            "*a, *a, *a, *a, *a, *a]\n"
                            "- &c [*b, *b, *b, *b, *b, *b, *b, *b, *b, *b]\n",
                            "- *c\n", 2000, ""),
                "aliases stand for more than");
    expect_part("template", read_padded(arena, "{" HEAD ",\n\"a\": {{ n }}}", "", 0, ""),
                "line 2: this looks like an unrendered template");
    arena_destroy(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_files),
        cmocka_unit_test(test_utf16_as_powershell_writes_it),
        cmocka_unit_test(test_limits_are_on_objects_and_not_on_lists),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
