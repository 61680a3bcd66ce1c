#include "agent/nvml.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

#include "base/alloc.h"
#include "base/error.h"

int nvml_load(struct nvml *nvml, const char *path, struct error *err)
{
    const struct {
        const char *name;
        void *call;
        bool optional;
    } symbols[] = {
        {"nvmlErrorString", &nvml->error_text, false},
        {"nvmlInit_v2", &nvml->init, false},
        {"nvmlShutdown", &nvml->shut_down, false},
        {"nvmlDeviceGetCount_v2", &nvml->count, false},
        {"nvmlDeviceGetHandleByIndex_v2", &nvml->device, false},
        {"nvmlDeviceGetUUID", &nvml->uuid, false},
        {"nvmlDeviceGetPciInfo_v3", &nvml->pci, false},
        {"nvmlDeviceGetNvLinkState", &nvml->link_state, false},
        {"nvmlDeviceGetNvLinkRemotePciInfo_v2", &nvml->link_pci, false},
        {"nvmlDeviceGetNvLinkRemoteDeviceType", &nvml->link_peer, true},
        {"nvmlDeviceGetMigMode", &nvml->mig_mode, true},
    };

    if (nvml->library)
        return 0;

    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);

    if (!library)
        return error_set(err, "%s", dlerror());
    for (size_t i = 0; i < ARRAY_LEN(symbols); i++) {
        void *address = dlsym(library, symbols[i].name);

        if (!address && !symbols[i].optional) {
            (void)dlclose(library);
            return error_set(err, "%s has no %s", path, symbols[i].name);
        }
        /* ISO C has no cast from an object's pointer to a function's. */
        memcpy(symbols[i].call, &address, sizeof(address));
    }
    nvml->library = library;
    return 0;
}
