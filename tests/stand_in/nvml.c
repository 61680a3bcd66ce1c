/* A stand-in for NVIDIA's management library, which tests/stand_in/machines.py builds. Each
 * nvmlInit_v2() reads the machine from the file that $STAND_IN_MACHINE names, a line for each GPU:
 *
 *     ok 1 1 s -      its state, and where each link leads
 *
 * A state is ok, mig, lost (it has no handle), failing (its links cannot be read) or plain (it has
 * no NVLink). A link leads to the GPU of that number, to an NVSwitch with an address (s) or without
 * one (f), to a POWER processor (p), or is down (-). With OLD_DRIVER it lacks the newer calls.
 *
 * It shares no declaration with Muster, so that a slip in one of them shows. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SUCCESS = 0,
    UNINITIALIZED = 1,
    INVALID_ARGUMENT = 2,
    NOT_SUPPORTED = 3,
    INSUFFICIENT_SIZE = 7,
    DRIVER_NOT_LOADED = 9,
    GPU_IS_LOST = 15,
};

enum {
    GPUS_MAX = 16,
    LINKS_MAX = 18,
    WORD_SIZE = 16,
    SWITCHES = 6,
};

struct gpu {
    char state[WORD_SIZE];
    char links[LINKS_MAX][WORD_SIZE];
    unsigned link_count;
};

struct pci_info {
    char legacy_bus_id[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char bus_id[32];
};

/* NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's. */
const char *nvmlErrorString(int result);
int nvmlInit_v2(void);
int nvmlShutdown(void);
int nvmlDeviceGetCount_v2(unsigned *count);
int nvmlDeviceGetHandleByIndex_v2(unsigned index, struct gpu **gpu);
int nvmlDeviceGetUUID(struct gpu *gpu, char *uuid, unsigned size);
int nvmlDeviceGetPciInfo_v3(struct gpu *gpu, struct pci_info *pci);
int nvmlDeviceGetNvLinkState(struct gpu *gpu, unsigned link, unsigned *active);
int nvmlDeviceGetNvLinkRemotePciInfo_v2(struct gpu *gpu, unsigned link, struct pci_info *pci);
int nvmlDeviceGetNvLinkRemoteDeviceType(struct gpu *gpu, unsigned link, unsigned *type);
int nvmlDeviceGetMigMode(struct gpu *gpu, unsigned *current, unsigned *pending);
/* NOLINTEND(readability-identifier-naming) */

static struct gpu gpus[GPUS_MAX];
static unsigned gpu_count;
static bool started;

const char *nvmlErrorString(int result)
{
    if (result == DRIVER_NOT_LOADED)
        return "Driver Not Loaded";
    return result == GPU_IS_LOST ? "GPU is lost" : "Unknown Error";
}

static void read_gpu(char *line, struct gpu *gpu)
{
    char *rest = NULL;

    *gpu = (struct gpu){0};
    (void)snprintf(gpu->state, WORD_SIZE, "%s", strtok_r(line, " \n", &rest));
    for (char *word; gpu->link_count < LINKS_MAX && (word = strtok_r(NULL, " \n", &rest));)
        (void)snprintf(gpu->links[gpu->link_count++], WORD_SIZE, "%s", word);
}

int nvmlInit_v2(void)
{
    const char *path = getenv("STAND_IN_MACHINE");
    FILE *file = path ? fopen(path, "r") : NULL;
    char line[256];

    if (started)
        abort(); /* The last look has kept the GPUs open. */
    if (!file)
        return DRIVER_NOT_LOADED;
    for (gpu_count = 0; gpu_count < GPUS_MAX && fgets(line, sizeof(line), file); gpu_count++)
        read_gpu(line, &gpus[gpu_count]);
    (void)fclose(file);
    started = true;
    return SUCCESS;
}

int nvmlShutdown(void)
{
    started = false;
    return SUCCESS;
}

static bool is(const struct gpu *gpu, const char *state)
{
    return strcmp(gpu->state, state) == 0;
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    *count = gpu_count;
    return started ? SUCCESS : UNINITIALIZED;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, struct gpu **gpu)
{
    if (index >= gpu_count)
        return INVALID_ARGUMENT;
    if (is(&gpus[index], "lost"))
        return GPU_IS_LOST;
    *gpu = &gpus[index];
    return SUCCESS;
}

int nvmlDeviceGetUUID(struct gpu *gpu, char *uuid, unsigned size)
{
    int length = snprintf(uuid, size, "GPU-00000000-0000-0000-0000-%012d", (int)(gpu - gpus));

    return (unsigned)length < size ? SUCCESS : INSUFFICIENT_SIZE;
}

/* GPUs differ in domain or in bus, as in a virtual machine and on bare metal. */
static struct pci_info place_of(unsigned index)
{
    return (struct pci_info){.domain = index / 4, .bus = 0x10 + index % 4};
}

int nvmlDeviceGetPciInfo_v3(struct gpu *gpu, struct pci_info *pci)
{
    *pci = place_of((unsigned)(gpu - gpus));
    return SUCCESS;
}

int nvmlDeviceGetNvLinkState(struct gpu *gpu, unsigned link, unsigned *active)
{
    if (is(gpu, "failing"))
        return GPU_IS_LOST;
    if (is(gpu, "plain"))
        return NOT_SUPPORTED;
    if (link >= gpu->link_count)
        return INVALID_ARGUMENT;
    *active = gpu->links[link][0] != '-';
    return SUCCESS;
}

int nvmlDeviceGetNvLinkRemotePciInfo_v2(struct gpu *gpu, unsigned link, struct pci_info *pci)
{
    const char *end = gpu->links[link];

    if (*end == 's')
        *pci = (struct pci_info){.bus = 0xC0 + link % SWITCHES};
    else if (*end == 'f')
        *pci = (struct pci_info){.domain = 0xFFFFFFFF, .bus = 0xFF, .device = 0xFF};
    else if (*end == 'p')
        *pci = (struct pci_info){.domain = 6};
    else
        *pci = place_of((unsigned)strtoul(end, NULL, 10));
    return SUCCESS;
}

#ifndef OLD_DRIVER
int nvmlDeviceGetNvLinkRemoteDeviceType(struct gpu *gpu, unsigned link, unsigned *type)
{
    char end = gpu->links[link][0];

    *type = end == 's' || end == 'f' ? 2 : end == 'p';
    return SUCCESS;
}

int nvmlDeviceGetMigMode(struct gpu *gpu, unsigned *current, unsigned *pending)
{
    *current = is(gpu, "mig");
    *pending = *current;
    return is(gpu, "plain") ? NOT_SUPPORTED : SUCCESS;
}
#endif
