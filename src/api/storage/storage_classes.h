/* What storage.k8s.io tells of volumes that do not exist yet, and of attaching those that do:
 * StorageClass, CSIDriver, CSIStorageCapacity and CSINode. */
#pragma once

#include "api/record.h"
#include "model/storage.h"

struct storage_class {
    struct record record;
    const char *name;   /* Interned. */
    const char *driver; /* Interned; NULL if it has no provisioner. */
    const struct node_rules *topologies;
    bool waits; /* Its claims bind only once a pod is given a node. */
    bool is_default;
};

extern const struct record_type storage_class_type;
extern const struct record_type csi_driver_type;
extern const struct record_type csi_capacity_type;
extern const struct record_type csi_node_type;

/* Returns the class that a claim gets if it names none, or NULL. */
const struct storage_class *storage_class_default(const struct store *store);

/* Adds to `need` its class, and where that can make a volume. */
void storage_class_apply(const struct store *store, const struct storage_class *class,
                         struct volume_need *need);

/* Returns the CSI driver that has replaced the built-in plugin in a volume's spec, or NULL. */
const char *driver_of_source(const struct json *spec);
