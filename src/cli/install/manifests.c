#include "cli/install/manifests.h"

#include <assert.h>
#include <string.h>

#include "api/take_over.h"
#include "base/alloc.h"
#include "base/buffer.h"
#include "base/documents.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/json.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/embedded.h"
#include "cli/install/rbac.h"
#include "cli/install/webhooks.h"

static void fill_image(struct buffer *out, const struct installation *installation)
{
    escape_json(out, installation->image);
    buffer_add(out, "\n");
}

static void fill_agent_runtime_class(struct buffer *out, const struct installation *installation)
{
    if (!installation->agent_runtime_class)
        return;
    buffer_add(out, "      runtimeClassName: ");
    escape_json(out, installation->agent_runtime_class);
    buffer_add(out, "\n");
}

static void fill_take_over(struct buffer *out, const struct installation *installation)
{
    const struct list *names = &installation->scheduler_names;

    for (size_t i = 0; i < SYSTEM_COUNT; i++) {
        if (installation->take_over & systems[i].bit)
            buffer_printf(out, "            - --take-over=%s\n", systems[i].name);
    }
    for (size_t i = 0; names->count > 1 && i < names->count; i++)
        buffer_printf(out, "            - --scheduler-name=%s\n", (const char *)names->items[i]);
}

static void fill_cluster_rules(struct buffer *out, const struct installation *installation)
{
    rbac_write_cluster_rules(out, installation->take_over);
}

static void fill_namespace_rules(struct buffer *out, const struct installation *installation)
{
    rbac_write_namespace_rules(out, installation->take_over);
}

static void fill_operator_rules(struct buffer *out, const struct installation *installation)
{
    (void)installation;
    rbac_write_operator_rules(out);
}

/* A blank ends its line, and stands for the newline too, so that it can be any number of lines. */
static const struct blank {
    const char *mark;
    void (*fill)(struct buffer *out, const struct installation *installation);
} blanks[] = {
    {"{{image}}\n", fill_image},
    {"{{agentRuntimeClass}}\n", fill_agent_runtime_class},
    {"{{takeOverArguments}}\n", fill_take_over},
    {"{{clusterRules}}\n", fill_cluster_rules},
    {"{{operatorRules}}\n", fill_operator_rules},
    {"{{namespaceRules}}\n", fill_namespace_rules},
};

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static const struct blank *blank_at(const char *text)
{
    const struct blank *blank = blanks;

    while (!starts_with(text, blank->mark)) {
        blank++;
        assert(blank < blanks + ARRAY_LEN(blanks));
    }
    return blank;
}

static void write_filled(struct buffer *out, const char *text,
                         const struct installation *installation)
{
    for (const char *mark = strstr(text, "{{"); mark; mark = strstr(text, "{{")) {
        const struct blank *blank = blank_at(mark);

        buffer_add_bytes(out, text, (size_t)(mark - text));
        blank->fill(out, installation);
        text = mark + strlen(blank->mark);
    }
    buffer_add(out, text);
}

/* Writes the file at `path`, or every file of that folder. */
static void write_files(struct buffer *out, const char *path,
                        const struct installation *installation)
{
    for (const struct embedded_file *file = embedded_files; file->path; file++) {
        if (starts_with(file->path, path)) {
            buffer_add(out, "---\n");
            write_filled(out, file->text, installation);
        }
    }
}

static void write_crds(struct buffer *out, const struct system *system,
                       const struct installation *installation)
{
    struct buffer folder = {0};

    buffer_printf(&folder, "deploy/crds/%s/", system->name);
    write_files(out, buffer_text(&folder), installation);
    buffer_free(&folder);
}

int manifests_check_namespace(const struct arguments *arguments, struct error *err)
{
    static const char own[] = "muster-system";

    if (strcmp(argument_value(arguments, "muster-namespace", own), own) != 0)
        return error_set(err, "--muster-namespace: the manifests are for %s only", own);
    return 0;
}

void manifests_write(struct buffer *out, const struct installation *installation)
{
    static const char *const in_order[] = {
        "deploy/crds/muster/",  "deploy/namespace.yaml",  "deploy/rbac.yaml",
        "deploy/operator.yaml", "deploy/flowschema.yaml", "deploy/config.yaml",
        "deploy/service.yaml",  "deploy/deployment.yaml", "deploy/agent.yaml",
    };

    for (size_t i = 0; i < SYSTEM_COUNT; i++) {
        if ((installation->with_crds || installation->only_crds) &&
            installation->take_over & systems[i].bit)
            write_crds(out, &systems[i], installation);
    }
    if (installation->only_crds)
        return;
    for (size_t i = 0; i < ARRAY_LEN(in_order); i++)
        write_files(out, in_order[i], installation);
    webhooks_write(out, installation->take_over);
}

struct visitor {
    manifest_visit *visit;
    void *context;
};

static int pass_on(void *context, const struct document *document, struct error *err)
{
    const struct visitor *visitor = context;

    (void)err;
    visitor->visit(visitor->context, document);
    return 0;
}

void manifests_visit(const struct installation *installation, manifest_visit *visit, void *context)
{
    struct visitor visitor = {visit, context};
    struct buffer text = {0};
    struct error err;

    manifests_write(&text, installation);

    int rc = documents_read(buffer_text(&text), text.length, pass_on, &visitor, &err);

    assert(rc == 0);
    buffer_free(&text);
}

bool object_is_musters(const struct json *object)
{
    const struct json *name =
        json_get(json_at(object, "metadata.labels"), "app.kubernetes.io/name");

    return text_compare(json_string(name), "muster") == 0;
}
