#include "support/machines.h"

#include <string.h>

#include "base/buffer.h"

static void write_groups(struct buffer *out, const char *groups)
{
    const char *gap = "";

    buffer_add(out, "muster.dev/nvlink-groups: [");
    for (const char *first = groups; *first; first++) {
        if (*first == '-' || strchr(groups, *first) != first)
            continue;
        buffer_printf(out, "%s[", gap);
        for (const char *mate = first; mate; mate = strchr(mate + 1, *first))
            buffer_printf(out, "%sgpu-%d", mate == first ? "" : ", ", (int)(mate - groups));
        buffer_add(out, "]");
        gap = ", ";
    }
    buffer_add(out, "]");
}

static void write_slice(struct buffer *out, const struct machine *machine, bool of_gpus)
{
    const char *kind = of_gpus ? "gpu" : "nic";
    const char *roots = of_gpus ? machine->roots : machine->nics;

    buffer_printf(
        out,
        DRA("ResourceSlice") "metadata: {name: %s-%s}, spec: {driver: %s, nodeName: %s, "
                             "pool: {name: %s, generation: 1, resourceSliceCount: 1}, devices: [",
        machine->name, kind, of_gpus ? "gpu.nvidia.com" : "dra.net", machine->name, machine->name);
    for (int i = 0; roots[i]; i++) {
        bool is_large = of_gpus && machine->large && machine->large[i] == 'L';

        buffer_printf(
            out, "{name: %s-%d, capacity: {memory: {value: %s}}, attributes: {type: {string: %s}",
            kind, i, is_large ? "80Gi" : "40Gi", kind);
        if (roots[i] != '-')
            buffer_printf(out, ", resource.kubernetes.io/pcieRoot: {string: pci%c}", roots[i]);
        buffer_add(out, "}}, ");
    }
    buffer_add(out, "]}}");
}

static void write_taken(struct buffer *out, const struct machine *machine)
{
    buffer_printf(
        out,
        DRA("ResourceClaim") "metadata: {name: on-%s}, status: {allocation: {devices: {results: [",
        machine->name);
    for (int i = 0; machine->taken[i]; i++) {
        if (machine->taken[i] == 'x')
            buffer_printf(out, "{driver: gpu.nvidia.com, pool: %s, device: gpu-%d}, ",
                          machine->name, i);
    }
    buffer_add(out, "]}}}}");
}

void machine_write(struct buffer *out, struct machine machine)
{
    buffer_printf(out, "\n--- {apiVersion: v1, kind: Node, metadata: {name: %s, labels: {",
                  machine.name);
    if (machine.rack)
        buffer_printf(out, "muster.dev/rack: %s", machine.rack);
    buffer_add(out, "}, annotations: {");
    if (machine.groups)
        write_groups(out, machine.groups);
    buffer_printf(out, "}}, status: {allocatable: {cpu: 64, nvidia.com/gpu: %zu}}}",
                  machine.plugin ? strlen(machine.roots) : 0);
    if (!machine.plugin)
        write_slice(out, &machine, true);
    if (machine.nics)
        write_slice(out, &machine, false);
    if (machine.taken)
        write_taken(out, &machine);
}

void claimant_write(struct buffer *out, struct claimant claimant)
{
    if (claimant.devices) {
        buffer_printf(
            out,
            DRA("ResourceClaimTemplate") "metadata: {name: %s}, spec: {spec: {devices: {%s}}}}",
            claimant.name, claimant.devices);
    }
    for (int i = 0; i < claimant.pods; i++) {
        buffer_printf(
            out,
            "\n--- {apiVersion: v1, kind: Pod, metadata: {name: %s-%d, labels: "
            "{muster.dev/gang: %s}, annotations: {muster.dev/min-members: '%d', %s}}, spec: "
            "{containers: [{resources: {limits: {cpu: 1, nvidia.com/gpu: %d}}}]",
            claimant.name, i, claimant.gang ? claimant.gang : claimant.name,
            claimant.gang ? claimant.minimum : claimant.pods,
            claimant.annotations ? claimant.annotations : "", claimant.plugin_gpus);
        if (claimant.devices)
            buffer_printf(out, ", resourceClaims: [{name: c, resourceClaimTemplateName: %s}]",
                          claimant.name);
        buffer_add(out, "}}");
    }
}
