/* What installs Muster in a cluster: the files under deploy/, with each {{blank}} filled in. */
#pragma once

#include <stdbool.h>

struct buffer;

struct installation {
    const char *image;
    const char *agent_runtime_class; /* May be NULL. */
    unsigned take_over;              /* A mask of enum take_over. */
    bool with_crds;                  /* Those of the systems that are taken over. */
};

/* Appends YAML documents, in an order in which they can be applied. */
void manifests_write(struct buffer *out, const struct installation *installation);
