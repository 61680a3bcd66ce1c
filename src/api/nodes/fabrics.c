#include "api/nodes/fabrics.h"

#include <string.h>

#include "api/nodes/nodes.h"
#include "base/alloc.h"
#include "base/buffer.h"
#include "base/intern.h"

#define TOPOGRAPH "fabric.topograph.run/tier-"
#define NVIDIA "network.topology.nvidia.com/"
#define AWS "topology.k8s.aws/network-node-layer-"
#define GKE "cloud.google.com/gce-topology-"
#define OCI "oci.oraclecloud.com/"

enum {
    TIERS_MAX = 6
};

/* Each row is one fabric's labels, from the rack outward. */
static const char *const fabrics[][TIERS_MAX + 1] = {
    {TOPOGRAPH "0", TOPOGRAPH "1", TOPOGRAPH "2", TOPOGRAPH "3", TOPOGRAPH "4", TOPOGRAPH "5"},
    {NVIDIA "leaf", NVIDIA "spine", NVIDIA "core"},
    {NVIDIA "block", NVIDIA "spine", NVIDIA "datacenter"},
    {AWS "4", AWS "3", AWS "2", AWS "1"},
    {AWS "3", AWS "2", AWS "1"},
    {GKE "subblock", GKE "block"},
    {OCI "rdma.local_block_id", OCI "rdma.network_block_id", OCI "rdma.hpc_island_id"},
    {OCI "host.rack_id", OCI "host.network_block_id"},
    {"ib.coreweave.cloud/leafgroup", "ib.coreweave.cloud/superpod", "ib.coreweave.cloud/fabric"},
    {"backend.coreweave.cloud/leafgroup", "backend.coreweave.cloud/superpod",
     "backend.coreweave.cloud/fabric"},
    {"node.coreweave.cloud/rack"},
    {"topology.nebius.com/tier-1", "topology.nebius.com/tier-2",
     "topology.nebius.com/gpu-cluster-id"},
};

static const char *const clique_labels[] = {
    "nvidia.com/gpu.clique",
    "accelerator.topograph.run/domain",
    "network.topology.nvidia.com/accelerator",
    "topology.k8s.aws/ultraserver-id",
    "ds.coreweave.com/nvlink.domain",
};

const char *fabric_label(const struct labels *labels, const char *key)
{
    const char *value = labels_find(labels, key);

    /* The second is what OCI writes on a node of which it knows nothing. */
    return value && *value && strcmp(value, "no-imds-data") != 0 ? value : NULL;
}

struct place fabric_zone(const struct labels *labels)
{
    const char *zone = fabric_label(labels, ZONE_LABEL);

    if (zone)
        return (struct place){.name = zone, .scope = fabric_label(labels, REGION_LABEL)};
    return (struct place){0};
}

const char *fabric_clique(const struct labels *labels)
{
    const char *clique = NULL;

    for (size_t i = 0; i < ARRAY_LEN(clique_labels) && !clique; i++)
        clique = fabric_label(labels, clique_labels[i]);
    return clique;
}

/* Returns the fabric that tells of the tier nearest to the node, or NULL. */
static const char *const *find_fabric(const struct labels *labels)
{
    for (size_t tier = 0; tier < TIERS_MAX; tier++) {
        for (size_t i = 0; i < ARRAY_LEN(fabrics); i++) {
            if (fabrics[i][tier] && fabric_label(labels, fabrics[i][tier]))
                return fabrics[i];
        }
    }
    return NULL;
}

const char *fabric_rack_key(const struct labels *labels)
{
    const char *const *fabric = find_fabric(labels);

    return fabric && fabric_label(labels, fabric[0]) ? fabric[0] : NULL;
}

static const char *join_tiers(struct store *store, struct node_record *node,
                              const char *const *keys)
{
    struct buffer path = {0};
    const char *scope = NULL;

    for (; *keys; keys++) {
        const char *value = fabric_label(&node->facts.labels, *keys);

        if (value)
            buffer_printf(&path, "%s%s", path.length ? "/" : "", value);
    }
    if (path.length)
        scope = intern(store->strings, record_renew(store, &node->record), buffer_text(&path));
    buffer_free(&path);
    return scope;
}

void fabric_detect(struct store *store, struct node_record *node, struct place *spine,
                   struct place *rack)
{
    const struct labels *labels = &node->facts.labels;

    rack->name = fabric_label(labels, NOTE_PREFIX "rack");
    spine->name = fabric_label(labels, NOTE_PREFIX "spine");

    const char *const *fabric = rack->name && spine->name ? NULL : find_fabric(labels);

    if (fabric && !rack->name)
        rack->name = fabric_label(labels, fabric[0]);
    if (fabric && !spine->name && fabric[1]) {
        spine->name = fabric_label(labels, fabric[1]);
        spine->scope = join_tiers(store, node, fabric + 2);
    }
}
