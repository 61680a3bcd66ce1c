#include "cli/install/webhooks.h"

#include "admission/admission.h"
#include "api/kinds.h"
#include "base/alloc.h"
#include "base/escape.h"

#define NAMESPACE "muster-system"

static void write_rule(struct buffer *out, const struct hook_rule *rule)
{
    static const char *const operations[] = {"CREATE", "UPDATE", "DELETE"};
    const char *separator = "";

    buffer_printf(out, "      - apiGroups: [\"%s\"]\n", rule->group);
    buffer_printf(out, "        apiVersions: [\"%s\"]\n", rule->version ? rule->version : "*");
    buffer_printf(out, "        resources: [\"%s\"]\n", rule->resource);
    /* Without the default, a server-side apply after a client-side one would conflict. */
    buffer_add(out, "        scope: \"*\"\n");
    buffer_add(out, "        operations: [");
    for (size_t i = 0; i < ARRAY_LEN(operations); i++) {
        if (rule->operations & 1U << i) {
            buffer_printf(out, "%s%s", separator, operations[i]);
            separator = ", ";
        }
    }
    buffer_add(out, "]\n");
}

static void write_condition(struct buffer *out, const char *name, const char *expression)
{
    buffer_printf(out, "      - name: %s\n        expression: ", name);
    escape_json(out, expression);
    buffer_add(out, "\n");
}

static void write_selection(struct buffer *out, const struct hook *hook)
{
    buffer_add(out, "    rules:\n");
    for (const struct hook_rule *rule = hook->rules; rule && rule->group; rule++)
        write_rule(out, rule);
    for (const struct kind *kind = kinds; hook->covers && kind < kinds + KIND_COUNT; kind++) {
        if (hook->covers(kind))
            write_rule(out, &(struct hook_rule){kind->group, kind->plural, hook->operations, NULL});
    }
    buffer_add(out, "    namespaceSelector:\n"
                    "      matchExpressions:\n"
                    "        - key: kubernetes.io/metadata.name\n"
                    "          operator: NotIn\n"
                    "          values: [" NAMESPACE ", kube-system]\n");
    if (hook->label)
        buffer_printf(out,
                      "    objectSelector:\n"
                      "      matchExpressions: [{key: \"%s\", operator: Exists}]\n",
                      hook->label);
    buffer_add(out, "    matchConditions:\n");
    write_condition(out, "not-by-muster",
                    "request.userInfo.username != 'system:serviceaccount:" NAMESPACE ":muster'");
    if (hook->condition)
        write_condition(out, "concerns-muster", hook->condition);
}

static void write_hook(struct buffer *out, const struct hook *hook)
{
    buffer_printf(out, "  - name: %s.muster.dev\n", hook->name);
    /* The null takes out the address that a replica outside the cluster has left. */
    buffer_printf(out,
                  "    clientConfig:\n"
                  "      url: null\n"
                  "      service: {namespace: " NAMESPACE ", name: " WEBHOOK_SERVICE
                  ", path: /%s}\n",
                  hook->name);
    buffer_add(out, "    admissionReviewVersions: [v1]\n    sideEffects: None\n");
    buffer_printf(out, "    failurePolicy: %s\n", hook->strict ? "Fail" : "Ignore");
    buffer_printf(out, "    timeoutSeconds: %d\n", hook->strict ? 10 : 3);
    write_selection(out, hook);
}

static void write_configuration(struct buffer *out, bool mutating, unsigned take_over)
{
    size_t written = 0;

    for (const struct hook *const *hook = hooks; *hook; hook++) {
        if ((*hook)->mutates != mutating ||
            ((*hook)->take_over && !((*hook)->take_over & take_over)))
            continue;
        if (written++ == 0)
            buffer_printf(out,
                          "---\n"
                          "apiVersion: admissionregistration.k8s.io/v1\n"
                          "kind: %sWebhookConfiguration\n"
                          "metadata:\n"
                          "  name: " WEBHOOK_CONFIGURATION "\n"
                          "  labels: {app.kubernetes.io/name: muster}\n"
                          "webhooks:\n",
                          mutating ? "Mutating" : "Validating");
        write_hook(out, *hook);
    }
}

void webhooks_write(struct buffer *out, unsigned take_over)
{
    write_configuration(out, true, take_over);
    write_configuration(out, false, take_over);
}
