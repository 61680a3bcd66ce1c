/* What installs Muster in a cluster: the files under deploy/, with each {{blank}} filled in. */
#pragma once

#include <stdbool.h>

#include "base/list.h"

struct arguments;
struct buffer;
struct document;
struct error;
struct json;

struct installation {
    const char *image;
    const char *agent_runtime_class; /* May be NULL. */
    struct list scheduler_names;     /* Muster's own, "muster" first. */
    unsigned take_over;              /* A mask of enum take_over. */
    bool with_crds;                  /* Those of the systems that are taken over. */
    bool only_crds;                  /* Those, and nothing else. */
};

/* Fails if --muster-namespace names another namespace than the manifests do. */
int manifests_check_namespace(const struct arguments *arguments, struct error *err);

/* Appends YAML documents, in an order in which they can be applied. */
void manifests_write(struct buffer *out, const struct installation *installation);

/* Is given one of those objects, which lasts until it returns. */
typedef void manifest_visit(void *context, const struct document *document);

/* Visits them in that order. */
void manifests_visit(const struct installation *installation, manifest_visit *visit, void *context);

/* Returns whether an object in a cluster has the label that all of those have. */
bool object_is_musters(const struct json *object);
