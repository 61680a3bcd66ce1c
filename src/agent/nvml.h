/* The few calls of NVIDIA's management library that the agent makes. The library is loaded at run
 * time, so Muster builds and runs without NVIDIA's software. */
#pragma once

struct error;
struct nvml_device;

#define NVML_LIBRARY "libnvidia-ml.so.1"
#define NVML_UUID_SIZE 96

/* Those of nvmlReturn_t that are told apart. */
enum nvml_result {
    NVML_SUCCESS = 0,
    NVML_INVALID_ARGUMENT = 2,
    NVML_NOT_SUPPORTED = 3,
};

/* nvmlIntNvLinkDeviceType_t */
enum nvml_peer {
    NVML_PEER_GPU = 0,
    NVML_PEER_IBM_NPU = 1,
    NVML_PEER_SWITCH = 2,
    NVML_PEER_UNKNOWN = 0xFF,
};

/* nvmlPciInfo_t */
struct nvml_pci {
    char legacy_bus_id[16];
    unsigned domain;
    unsigned bus;
    unsigned device;
    unsigned device_id;
    unsigned subsystem_id;
    char bus_id[32];
};

/* Each call but `error_text` returns an enum nvml_result. A zeroed struct is not loaded. */
struct nvml {
    void *library;
    const char *(*error_text)(int result);
    int (*init)(void);
    int (*shut_down)(void);
    int (*count)(unsigned *count);
    int (*device)(unsigned index, struct nvml_device **device);
    int (*uuid)(struct nvml_device *device, char *uuid, unsigned size);
    int (*pci)(struct nvml_device *device, struct nvml_pci *pci);
    int (*link_state)(struct nvml_device *device, unsigned link, unsigned *state);
    int (*link_pci)(struct nvml_device *device, unsigned link, struct nvml_pci *pci);

    /* Older drivers lack these, which are then NULL. */
    int (*link_peer)(struct nvml_device *device, unsigned link, unsigned *peer);
    int (*mig_mode)(struct nvml_device *device, unsigned *current, unsigned *pending);
};

/* Loads the library at `path`, which is searched for as dlopen() does, unless it is loaded. It
 * stays for the life of the process. */
int nvml_load(struct nvml *nvml, const char *path, struct error *err);
