/* Manifests of machines with DRA devices and of gangs that claim them, for tests and benchmarks. */
#pragma once

#include <stdbool.h>

struct buffer;

/* The start of a document in flow style. Its fields and the closing brace follow. */
#define DRA(kind) "\n--- {apiVersion: resource.k8s.io/v1, kind: " kind ", "

#define SELECT(expression) "selectors: [{cel: {expression: \"" expression "\"}}]"

#define DEVICE_CLASS(name, expression)                                                             \
    DRA("DeviceClass") "metadata: {name: " name "}, spec: {" SELECT(expression) "}}"

/* The classes gpu, mig and nic. */
#define DEVICE_CLASSES                                                                             \
    DEVICE_CLASS("gpu", OF_TYPE("gpu"))                                                            \
    DEVICE_CLASS("mig", OF_TYPE("mig"))                                                            \
    DEVICE_CLASS("nic", "device.driver == 'dra.net'")
#define OF_TYPE(type)                                                                              \
    "device.driver == 'gpu.nvidia.com' && device.attributes['gpu.nvidia.com'].type == '" type "'"

/* Selects the GPUs that are `large`. */
#define LARGE SELECT("device.capacity['gpu.nvidia.com'].memory.isGreaterThan(quantity('64Gi'))")

/* The texts have a character for each device, gpu-0 or nic-0 first. Equal ones are one domain, and
 * a dash is none. All but `name` and `roots` may be NULL. */
struct machine {
    const char *name;
    const char *roots;
    const char *groups;
    const char *large; /* An L for a GPU with 80Gi, where others have 40Gi. */
    const char *taken; /* An x for a GPU that a claim without a pod has. */
    const char *nics;  /* Their roots. */
    const char *rack;
    bool plugin; /* It has no slices, and offers nvidia.com/gpu. */
};

/* Appends the Node and its ResourceSlices. */
void machine_write(struct buffer *out, struct machine machine);

struct claimant {
    const char *name;
    int pods;                /* NAME-0, NAME-1 and so on. */
    const char *devices;     /* The fields of their claim's `devices`; NULL for no claim. */
    int plugin_gpus;         /* Of each pod. */
    const char *annotations; /* Fields; may be NULL. */
    const char *gang;        /* NULL for a gang of just these pods, under their name. */
    int minimum;             /* Of that other gang. */
};

/* Appends the pods and their ResourceClaimTemplate. */
void claimant_write(struct buffer *out, struct claimant claimant);
