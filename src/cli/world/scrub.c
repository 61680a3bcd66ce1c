#include "cli/world/scrub.h"

#include <string.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/fields.h"
#include "base/json.h"
#include "base/json_writer.h"

/* Stands for the key of the object itself. */
#define ROOT "."

/* What stays of an object with this key, or of each in an array with it, at any depth. */
struct rule {
    const char *const *keys;
    const char *const *members;
    bool keeps; /* Only those members; else all but those. */
};

static const char *const containers[] = {"containers", "initContainers", "ephemeralContainers",
                                         NULL};
static const char *const of_container[] = {"name",  "image",         "resources",
                                           "ports", "restartPolicy", NULL};
static const char *const statuses[] = {"containerStatuses", "initContainerStatuses",
                                       "ephemeralContainerStatuses", NULL};
static const char *const of_status[] = {"name",  "resources", "allocatedResources", "state",
                                        "ready", "started",   "restartCount",       NULL};
static const char *const states[] = {"waiting", "terminated", NULL};
static const char *const of_state[] = {"message", NULL};
static const char *const volumes[] = {"volumes", NULL};
static const char *const of_volume[] = {"name",      "persistentVolumeClaim", "ephemeral",
                                        "mountPath", "volumeClaimName",       "volumeClaim",
                                        NULL};
static const char *const drivers[] = {"csi", "flexVolume", "opaque", NULL};
static const char *const of_driver[] = {"driver", "volumeHandle", NULL};
static const char *const root[] = {ROOT, NULL};
static const char *const of_root[] = {"apiVersion", "kind", "parameters", "mountOptions", NULL};

static const struct rule rules[] = {
    {containers, of_container, true}, {statuses, of_status, true}, {states, of_state, false},
    {volumes, of_volume, true},       {drivers, of_driver, true},  {root, of_root, false},
};

/* Jobs of some kinds have these outside their containers. */
static const char *const never_kept[] = {
    "env",
    "envFrom",
    "envVars",
    "command",
    "args",
    "arguments",
    "entrypoint",
    "runtimeEnvYAML",
    "runtimeEnv",
    "rayStartParams",
    "redisUsername",
    "redisPassword",
    "sparkConf",
    "hadoopConf",
    "managedFields",
    "images",
    "mountOptions",
    "imagePullSecrets",
    "exec",
    "livenessProbe",
    "readinessProbe",
    "startupProbe",
    "ssh",
    NULL,
};

/* The keys in these are users' own, so that a label may be called "env". */
static const char *const maps[] = {
    "labels",   "matchLabels", "nodeSelector", "nodeLabels", "selector", "attributes",
    "capacity", "counters",    "requests",     "limits",     "data",     NULL,
};

static const char *const annotation_domains[] = {
    "muster.dev", "volcano.sh", "k8s.io", "x-k8s.io", "kubernetes.io", "kubeflow.org", "nvidia.com",
};

/* Each holds a copy of a manifest, or a command line. */
static const char *const telltale_annotations[] = {
    "kubectl.kubernetes.io/last-applied-configuration", "kubernetes.io/change-cause", NULL};

static bool is_in_domain(const char *key, const char *domain)
{
    size_t prefix = strcspn(key, "/");
    size_t length = strlen(domain);

    if (prefix < length || strncmp(key + prefix - length, domain, length) != 0)
        return false;
    return prefix == length || key[prefix - length - 1] == '.';
}

static bool keeps_annotation(const char *key)
{
    for (size_t i = 0; i < ARRAY_LEN(annotation_domains); i++) {
        if (is_in_domain(key, annotation_domains[i]))
            return word_index(key, telltale_annotations) < 0;
    }
    return false;
}

static bool keeps(const char *parent, const char *key)
{
    if (strcmp(parent, "annotations") == 0)
        return keeps_annotation(key);
    if (word_index(parent, maps) >= 0)
        return true;
    for (size_t i = 0; i < ARRAY_LEN(rules); i++) {
        if (word_index(parent, rules[i].keys) >= 0 &&
            (word_index(key, rules[i].members) >= 0) != rules[i].keeps)
            return false;
    }
    return word_index(key, never_kept) < 0;
}

static void write_members(struct json_writer *json, const char *name, const struct json *object);

/* `name` is the value's key, or that of the array that it is in. */
static void write_value(struct json_writer *json, const char *key, const char *name,
                        const struct json *value)
{
    struct buffer text = {0};

    switch (json_type(value)) {
    case JSON_OBJECT:
        json_open_object(json, key);
        write_members(json, name, value);
        json_close_object(json);
        break;
    case JSON_ARRAY:
        json_open_array(json, key);
        for (const struct json *item = json_first(value); item; item = json_next(item))
            write_value(json, NULL, name, item);
        json_close_array(json);
        break;
    case JSON_STRING:
        json_write_string(json, key, json_string(value));
        break;
    default:
        json_print(&text, value);
        json_write_raw(json, key, buffer_text(&text));
        buffer_free(&text);
        break;
    }
}

static void write_members(struct json_writer *json, const char *name, const struct json *object)
{
    for (const struct json *member = json_first(object); member; member = json_next(member)) {
        const char *key = json_key(member);

        if (keeps(name, key))
            write_value(json, key, key, member);
    }
}

void scrub_write_members(struct json_writer *json, const struct json *object)
{
    write_members(json, ROOT, object);
}
