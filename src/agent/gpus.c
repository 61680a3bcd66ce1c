#include "agent/gpus.h"

#include <stdlib.h>

#include "agent/nvml.h"
#include "base/alloc.h"
#include "base/buffer.h"
#include "base/error.h"
#include "links/mesh.h"

enum {
    LINKS_MAX = 64 /* More than any GPU has; the driver refuses those that are not there. */
};

struct address {
    unsigned domain;
    unsigned bus;
    unsigned device;
};

/* What NVML itself reports for a switch that has no address in this machine. It stands for every
 * NVSwitch here, since those of one machine are one fabric. */
static const struct address fabric = {0xFFFFFFFF, 0xFF, 0xFF};

struct end {
    struct address address;
    bool is_gpu; /* The driver says so; an old one says nothing. */
};

struct gpu {
    char uuid[NVML_UUID_SIZE];
    struct address address;
    struct end ends[LINKS_MAX]; /* Where its working links lead. */
    int end_count;
};

static struct address address_of(const struct nvml_pci *pci)
{
    return (struct address){pci->domain, pci->bus, pci->device};
}

static bool is_absent(int result)
{
    return result == NVML_NOT_SUPPORTED || result == NVML_INVALID_ARGUMENT;
}

/* Returns an enum nvml_result, as read_links() and read_gpu() do. */
static int read_link(const struct nvml *nvml, struct nvml_device *device, unsigned link,
                     struct gpu *gpu)
{
    unsigned state = 0;
    unsigned peer = NVML_PEER_UNKNOWN;
    struct nvml_pci pci = {0};
    int result = nvml->link_state(device, link, &state);

    if (result != NVML_SUCCESS || !state)
        return is_absent(result) ? NVML_SUCCESS : result;
    if (nvml->link_peer && nvml->link_peer(device, link, &peer) != NVML_SUCCESS)
        peer = NVML_PEER_UNKNOWN;
    if (peer == NVML_PEER_IBM_NPU)
        return NVML_SUCCESS;
    result = peer == NVML_PEER_SWITCH ? NVML_NOT_SUPPORTED : nvml->link_pci(device, link, &pci);
    if (result == NVML_SUCCESS)
        gpu->ends[gpu->end_count++] = (struct end){address_of(&pci), peer == NVML_PEER_GPU};
    else if (is_absent(result) && peer != NVML_PEER_GPU)
        gpu->ends[gpu->end_count++] = (struct end){fabric, false};
    return is_absent(result) ? NVML_SUCCESS : result;
}

static bool is_partitioned(const struct nvml *nvml, struct nvml_device *device)
{
    unsigned current = 0;
    unsigned pending = 0;

    return nvml->mig_mode && nvml->mig_mode(device, &current, &pending) == NVML_SUCCESS && current;
}

/* The parts of a GPU under MIG cannot use its links. */
static int read_links(const struct nvml *nvml, struct nvml_device *device, struct gpu *gpu)
{
    struct nvml_pci pci = {0};
    int result = nvml->pci(device, &pci);

    if (result != NVML_SUCCESS || is_partitioned(nvml, device))
        return is_absent(result) ? NVML_SUCCESS : result;
    gpu->address = address_of(&pci);
    for (unsigned link = 0; link < LINKS_MAX && result == NVML_SUCCESS; link++)
        result = read_link(nvml, device, link, gpu);
    if (result != NVML_SUCCESS)
        gpu->end_count = 0;
    return result;
}

static int read_gpu(const struct nvml *nvml, unsigned index, struct mesh *mesh, struct gpu *gpus)
{
    struct gpu *gpu = &gpus[mesh->count];
    struct nvml_device *device = NULL;
    int result = nvml->device(index, &device);

    if (result == NVML_SUCCESS)
        result = nvml->uuid(device, gpu->uuid, sizeof(gpu->uuid) - 1);
    if (result != NVML_SUCCESS)
        return result;
    mesh_add(mesh, gpu->uuid);
    return read_links(nvml, device, gpu);
}

static bool reaches(const struct gpu *gpu, struct address address)
{
    for (int i = 0; i < gpu->end_count; i++) {
        const struct address *end = &gpu->ends[i].address;

        if (end->domain == address.domain && end->bus == address.bus &&
            end->device == address.device)
            return true;
    }
    return false;
}

/* A direct link counts if both GPUs report it. Any other end that they share is a switch. */
static bool are_linked(const struct gpu *a, const struct gpu *b)
{
    if (reaches(a, b->address) && reaches(b, a->address))
        return true;
    for (int i = 0; i < a->end_count; i++) {
        if (!a->ends[i].is_gpu && reaches(b, a->ends[i].address))
            return true;
    }
    return false;
}

static int survey(const struct nvml *nvml, struct gpu *gpus, struct buffer *groups,
                  struct buffer *faults, struct error *err)
{
    struct mesh mesh = {0};
    unsigned count = 0;
    int result = nvml->count(&count);

    if (result != NVML_SUCCESS)
        return error_set(err, "cannot count the GPUs: %s", nvml->error_text(result));
    if (count == 0 || count > MESH_GPUS_MAX)
        return error_set(err, "the driver shows %u GPUs", count);
    for (unsigned index = 0; index < count; index++) {
        result = read_gpu(nvml, index, &mesh, gpus);
        if (result != NVML_SUCCESS)
            buffer_printf(faults, "%sGPU %u: %s", faults->length ? "; " : "", index,
                          nvml->error_text(result));
    }
    if (mesh.count == 0)
        return error_set(err, "no GPU answers: %s", buffer_text(faults));
    for (int a = 0; a < mesh.count; a++) {
        for (int b = 0; b < a; b++) {
            if (are_linked(&gpus[a], &gpus[b]))
                mesh_link(&mesh, a, b);
        }
    }
    mesh_write(groups, &mesh);
    return 0;
}

int gpus_find_groups(const struct nvml *nvml, struct buffer *groups, struct buffer *faults,
                     struct error *err)
{
    int result = nvml->init();

    if (result != NVML_SUCCESS)
        return error_set(err, "NVML does not start: %s", nvml->error_text(result));

    struct gpu *gpus = xcalloc(MESH_GPUS_MAX, sizeof(*gpus));
    int rc = survey(nvml, gpus, groups, faults, err);

    free(gpus);
    (void)nvml->shut_down();
    return rc;
}
